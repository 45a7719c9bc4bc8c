#include "core/resolve/address_syntax.hpp"

#include "core/resolve/symbol_search.hpp"

namespace symres {
namespace {

using Parsed = tl::expected<ParsedAddress, Miss>;

tl::unexpected<Miss> missed(Reason reason, std::string detail) {
  return tl::unexpected(Miss{reason, std::move(detail)});
}

struct Displaced {
  std::string_view base;
  std::optional<uint64_t> offset;
};

// Names hold plus signs too: libstdc++-6.dll, operator+.
Displaced split_offset(std::string_view text) {
  const size_t plus = text.rfind('+');
  const auto offset =
      plus == std::string_view::npos ? std::nullopt : parse_hex_address(trim(text.substr(plus + 1)));
  return {offset ? trim(text.substr(0, plus)) : text, offset};
}

tl::expected<const PlacedModule*, Miss> one_module(std::string_view name, const AddressSpace& space) {
  const std::vector<const PlacedModule*> found = space.named(name);
  if (found.empty()) return missed(Reason::no_module, fmt::format("there is no module named {}", name));
  if (found.size() == 1) return found.front();
  return missed(Reason::bad_address,
                fmt::format("{} modules are named {}; give its path instead", found.size(), name));
}

Parsed in_module(std::string_view name, uint64_t offset, const AddressSpace& space) {
  const auto module = one_module(name, space);
  if (!module) return tl::unexpected(module.error());
  const uint64_t size = (*module)->description().range.size();
  if (offset > size)
    return missed(Reason::no_module, fmt::format("{} is only {} bytes long", name, hex(size)));
  return ParsedAddress{(*module)->address_of({offset}), *module};
}

Parsed at_symbol(std::string_view module_name, const Displaced& symbol, const AddressSpace& space) {
  const auto module = one_module(module_name, space);
  if (!module) return tl::unexpected(module.error());
  const PlacedModule::Opening& opened = (*module)->open();
  if (!opened) return tl::unexpected(opened.error());
  std::vector<ModuleOffset> starts = find_symbols(*opened->module, std::string(symbol.base));
  // This is how unnamed functions are printed.
  if (const auto unnamed = symbol.base.starts_with("sub_") ? parse_hex(symbol.base.substr(4)) : std::nullopt;
      unnamed && starts.empty()) {
    starts.push_back({*unnamed});
  }
  if (starts.empty())
    return missed(Reason::no_symbol, fmt::format("{} has no symbol {}", module_name, symbol.base));
  if (starts.size() > 1) {
    return missed(Reason::bad_address, fmt::format("{} symbols match; `symres sym '{}!{}'` lists them",
                                                   starts.size(), module_name, symbol.base));
  }
  // A sum that would wrap round is past the end of any module.
  const uint64_t start = starts.front().value;
  return in_module(module_name, start + std::min(symbol.offset.value_or(0), UINT64_MAX - start), space);
}

Parsed parse_named(const std::string& text, const AddressSpace& space) {
  const Displaced whole = split_offset(text);
  const size_t bang = text.find('!');
  const bool looks_like_module =
      bang == std::string::npos && !whole.base.empty() && !parse_hex_address(whole.base);
  if (whole.offset && (looks_like_module || !space.named(whole.base).empty()))
    return in_module(whole.base, *whole.offset, space);
  if (bang != std::string::npos && bang != 0 && bang + 1 < text.size()) {
    return at_symbol(std::string_view(text).substr(0, bang),
                     split_offset(std::string_view(text).substr(bang + 1)), space);
  }
  return missed(Reason::bad_address,
                "expected a hexadecimal number of up to 64 bits, module+0xOFFSET or module!name");
}

}  // namespace

std::optional<uint64_t> parse_hex_address(std::string_view text) {
  constexpr size_t kLowDigits = 8;
  const size_t backtick = text.find('`');
  if (backtick == std::string_view::npos || text.size() - backtick - 1 != kLowDigits) return parse_hex(text);
  return parse_hex(std::string(text).erase(backtick, 1));
}

Parsed parse_address(const std::string& text, const AddressSpace& space, const EvaluateExpression& evaluate) {
  if (const auto number = parse_hex_address(text)) return ParsedAddress{{*number}};
  Parsed named = parse_named(text, space);
  const std::string_view first_name =
      contains(text, "!") ? std::string_view(text).substr(0, text.find('!')) : split_offset(text).base;
  if (named || !evaluate || (first_name != text && !space.named(first_name).empty())) return named;
  const auto value = evaluate(text);
  if (value) return ParsedAddress{*value};
  const bool meant_module = named.error().reason == Reason::no_module;
  return missed(Reason::bad_address, (meant_module ? named.error().detail + ", and as an expression: " : "") +
                                         value.error().message);
}

}  // namespace symres
