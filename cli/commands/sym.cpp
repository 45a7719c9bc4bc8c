#include "cli/command.hpp"
#include "cli/output/json.hpp"
#include "cli/output/location_text.hpp"
#include "cli/target.hpp"
#include "core/resolve/symbol_search.hpp"

namespace symres::cli {
namespace {

struct SymbolQuery {
  std::vector<const PlacedModule*> modules;
  std::string pattern;
};

Result<SymbolQuery> parse_query(const std::string& text, const AddressSpace& space) {
  const size_t bang = text.find('!');
  const bool is_operator =
      bang != std::string::npos && std::string_view(text).substr(0, bang).ends_with("operator");
  const bool in_glob = bang != std::string::npos && bang > 0 && text[bang - 1] == '[';
  const bool names_module = bang != std::string::npos && !is_operator && !in_glob;
  const std::string module = names_module ? text.substr(0, bang) : "*";
  SymbolQuery query{space.named(module), names_module ? text.substr(bang + 1) : text};
  if (query.modules.empty()) {
    for (const PlacedModule& candidate : space.modules()) {
      if (matches_glob(to_lower(module), to_lower(candidate.description().name)))
        query.modules.push_back(&candidate);
    }
  }
  if (query.modules.empty()) return fail("there is no module named {}", module);
  std::ranges::stable_sort(query.modules, {}, &PlacedModule::base);
  return query;
}

std::string listing_line(const Location& location, const LocationText& text) {
  const Symbol& symbol = *location.symbol;
  std::string line = fmt::format("{}  {:>7}  {:<8}  {:<6}  ", text.address(hex(location.address->value)),
                                 symbol.size ? hex(*symbol.size) : "?", word_for(symbol.kind),
                                 symbol.binding ? word_for(*symbol.binding) : "");
  text.add_qualified_name(line, location);
  if (!location.frames.empty()) text.add_position(line, location.frames.back());
  if (const std::string aliases = text.aliases(location); !aliases.empty()) line += "  " + aliases;
  return line + "\n";
}

size_t print_matches(const SymbolQuery& query, const Options& options, Console& console) {
  const LocationText text(console.has_color(), options.verbose);
  size_t count = 0;
  for (const PlacedModule* module : query.modules) {
    const PlacedModule::Opening& opened = module->open();
    if (!opened) continue;
    for (const ModuleOffset start : find_symbols(*opened->module, query.pattern)) {
      const Location location =
          module->locate(FrameAddress::program_counter(module->address_of(start)), options.name_style());
      if (!location.symbol || (!location.has_name() && location.symbol->ordinal.empty())) continue;
      ++count;
      console.print(options.json ? JsonObject::line([&](JsonObject& json) { write_location(json, location); })
                                 : listing_line(location, text));
    }
  }
  return count;
}

int run_sym(const Options& options, Session& session) {
  const auto target = open_target(options, session);
  if (!target) return bad_usage(session, "sym", target.error().message);
  if (target->failure && target->space.modules().empty()) return kUnusableInput;
  for (const std::string& operand : options.operands) {
    const auto query = parse_query(operand, target->space);
    // A search of a whole process is no reason to download all its symbols.
    if (query && query->modules.size() > 1 && target->process)
      session.downloader().limit_to(Downloader::Eagerness::on_request);
    if (!query) {
      session.console().note(query.error().message);
    } else if (print_matches(*query, options, session.console()) == 0) {
      session.console().note(fmt::format("no symbol matches '{}'", operand));
    }
  }
  return target->failure ? kUnusableInput : kSuccess;
}

}  // namespace

Command sym_command() {
  return {.name = "sym",
          .summary = "Where a name is, with its size, kind and binding",
          .operands = "PATTERN...",
          .min_operands = 1,
          .options = {OptionGroup::target, OptionGroup::search, OptionGroup::wine, OptionGroup::output},
          .details = R"(A pattern is a name (mangled, demangled, or without its signature) or a glob, with an
optional module! before it. Matches are listed in address order.

Examples:
  symres sym -e eng.dll eng::sum
  symres sym -e eng.dll '*'
  symres sym -p 4242 'ntdll!Nt*File')",
          .run = run_sym};
}

}  // namespace symres::cli
