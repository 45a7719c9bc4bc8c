#include "core/resolve/ranking.hpp"

#include <set>
#include <tuple>

#include "core/names/demangle.hpp"

namespace symres {
namespace {

auto standing_of(const RawSymbol& claim) {
  return std::tuple(
      // A stub that survived stub_explains() says more than the plain name beside it.
      claim.kind != SymbolKind::stub,
      // A label or an ordinal is a name of last resort.
      claim.ordinal, !claim.typed,
      // Exports can be renamed at will, so the compiler's own tables come first.
      claim.source, claim.kind == SymbolKind::data,
      // Prefers the version that programs link against today.
      claim.old_version,
      // Prefers a name that other modules can use.
      claim.binding == Binding::local);
}

auto spelling_rank_of(const RawSymbol& claim) {
  const std::string_view name = undecorated(claim.name);
  return std::tuple(
      // Prefers what programmers write: glibc's `puts` is a weak alias of `_IO_puts`.
      is_mangled(claim.name) ? 0 : name.find_first_not_of('_'), claim.binding,
      // The rest only makes the choice independent of the order of the file.
      name.size(), name, claim.version.empty(), claim.name.text);
}

// GCC names the copies that it specialises or splits f.isra.0, f.part.0, f.cold and so on.
RawName without_clone_suffix(RawName name) {
  if (!name.text.starts_with('?')) name.text = name.text.substr(0, name.text.find('.', 1));
  return name;
}

// Returns the claim that gives a function its linkage name, and so its signature. Returns null if several
// could.
const RawSymbol* linkage_claim(const FunctionName& function, std::span<const RawSymbol> claims) {
  std::vector<const RawSymbol*> agreeing;
  for (const RawSymbol& claim : claims) {
    if (names_same_function(function, claim)) agreeing.push_back(&claim);
  }
  const auto is_plain_copy = [&](const RawSymbol* claim) { return claim->name.text == function.qualified; };
  if (!std::ranges::all_of(agreeing, is_plain_copy)) std::erase_if(agreeing, is_plain_copy);
  const auto one_function = [&] {
    return std::ranges::all_of(agreeing, [&](const RawSymbol* claim) {
      return claim->name.text == agreeing.front()->name.text ||
             demangled(without_clone_suffix(claim->name)) ==
                 demangled(without_clone_suffix(agreeing.front()->name));
    });
  };
  if (!one_function()) {
    std::erase_if(agreeing, [&](const RawSymbol* claim) {
      return comparable_name(without_signature(claim->name)) != comparable_name(function.qualified);
    });
  }
  return !agreeing.empty() && one_function() ? agreeing.front() : nullptr;
}

void take_attributes(const RawSymbol& claim, Symbol& symbol) {
  symbol.linkage_name = spell(claim.name, NameStyle::linkage);
  symbol.binding = claim.binding;
  symbol.version = claim.version;
  symbol.old_version = claim.old_version;
}

void name_from_debug_info(const FunctionName& function, std::span<const RawSymbol> claims, NameStyle style,
                          Symbol& symbol) {
  const RawSymbol* claim = linkage_claim(function, claims);
  if (claim != nullptr) take_attributes(*claim, symbol);
  RawName linkage{function.linkage};
  if (!is_mangled(linkage) && claim != nullptr) linkage = without_clone_suffix(claim->name);
  symbol.linkage_name = linkage.text.empty() ? function.qualified : linkage.text;
  // A linkage name that is not mangled is an assembler label, such as glibc's __GI_ names.
  const bool use_linkage = is_mangled(linkage) || function.qualified.empty();
  if (style == NameStyle::linkage) {
    symbol.name = symbol.linkage_name;
  } else {
    symbol.name = use_linkage ? spell(linkage, style) : std::string(function.qualified);
  }
}

// Lists a symbol's other names. A PDB has both `ns::f` and its mangled public, which count as one name.
void list_aliases(std::span<const RawSymbol> claims, const FunctionName* function, NameStyle style,
                  Symbol& symbol) {
  const auto is_the_name = [&](const RawSymbol& c) {
    return c.name.text == symbol.linkage_name && c.name.suffix.empty() &&
           c.name.decoration == Decoration::none;
  };
  if (std::ranges::all_of(claims, is_the_name) &&
      (symbol.name == symbol.linkage_name || is_mangled({symbol.linkage_name})))
    return;
  std::set<std::string> seen = {symbol.name};
  if (function != nullptr) seen.emplace(function->qualified);
  const auto is_bare_procedure = [](const RawSymbol& c) {
    return c.source == Source::pdb && c.extent == Extent::sized;
  };
  std::set<std::string> spelled_in_full;
  if (std::ranges::any_of(claims, is_bare_procedure)) {
    for (const RawSymbol& claim : claims) {
      if (claim.name.text.starts_with('?'))
        spelled_in_full.insert(comparable_name(without_signature(claim.name)));
    }
  }
  for (const RawSymbol& claim : claims) {
    if (claim.ordinal ||
        (is_bare_procedure(claim) && spelled_in_full.contains(comparable_name(claim.name.text))))
      continue;
    std::string alias = spell(claim.name, style);
    if (seen.insert(alias).second) symbol.aliases.push_back(std::move(alias));
  }
}

}  // namespace

bool outranks(const RawSymbol& left, const RawSymbol& right) {
  const auto ours = standing_of(left);
  const auto theirs = standing_of(right);
  return ours != theirs ? ours < theirs : spelling_rank_of(left) < spelling_rank_of(right);
}

bool stub_explains(const RawSymbol& stub, std::span<RawSymbol* const> others) {
  const auto is_function = [](const RawSymbol* claim) {
    return claim->kind == SymbolKind::function && claim->typed;
  };
  const auto has_stub_name = [&](const RawSymbol* claim) {
    return claim->kind == SymbolKind::function && undecorated(claim->name) == undecorated(stub.name);
  };
  return std::ranges::none_of(others, is_function) || std::ranges::any_of(others, has_stub_name);
}

bool names_same_function(const FunctionName& function, const RawSymbol& claim) {
  const RawName name = without_clone_suffix(claim.name);
  const std::string_view plain = undecorated(name);
  if (plain == function.linkage || name.text == function.linkage || plain == function.qualified) return true;
  if (!is_mangled(name) || is_mangled({function.linkage})) return false;
  const std::string outline = comparable_outline(without_signature(name));
  // The debug information may not say which type a conversion operator converts to.
  return function.qualified.ends_with("::operator")
             ? outline.starts_with(comparable_outline(function.qualified))
             : outline == comparable_outline(function.qualified);
}

void name_symbol(const FunctionName* function, std::span<const RawSymbol> claims, NameStyle style,
                 Symbol& symbol) {
  if (function != nullptr) {
    name_from_debug_info(*function, claims, style, symbol);
  } else if (!claims.empty() && claims.front().ordinal) {
    symbol.ordinal = claims.front().name.text;
  } else if (!claims.empty()) {
    symbol.name = spell(claims.front().name, style);
    take_attributes(claims.front(), symbol);
  }
  if (style == NameStyle::demangled || style == NameStyle::linkage)
    list_aliases(claims, function, style, symbol);
}

std::string spell(const RawName& name, NameStyle style) {
  if (style == NameStyle::linkage) return std::string(name.text).append(name.suffix);
  if (style == NameStyle::undecorated) return std::string(undecorated(name)).append(name.suffix);
  return style == NameStyle::as_gnu ? demangled_as_gnu(name) : demangled(name);
}

std::string spell_inlined(const FunctionName& function, NameStyle style) {
  if (style == NameStyle::linkage)
    return std::string(function.linkage.empty() ? function.qualified : function.linkage);
  const bool use_linkage = is_mangled({function.linkage}) || function.qualified.empty();
  if (!use_linkage) return std::string(function.qualified);
  return style == NameStyle::demangled ? without_signature({function.linkage})
                                       : spell({function.linkage}, style);
}

}  // namespace symres
