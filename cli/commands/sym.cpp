#include "cli/commands/table.hpp"
#include "cli/output/json.hpp"
#include "cli/output/location_text.hpp"
#include "core/resolve/symbol_query.hpp"
#include "core/resolve/symbol_search.hpp"

namespace symres::cli {
namespace {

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

size_t print_matches(const SymbolQuery& query, const OutputStyle& style, Console& console) {
  const LocationText text(console.has_color(), style.verbose);
  size_t count = 0;
  for (const PlacedModule* module : query.modules) {
    const PlacedModule::Opening& opened = module->open();
    if (!opened) continue;
    for (const ModuleOffset start : find_symbols(*opened->module, query.pattern)) {
      const Location location =
          module->locate(FrameAddress::program_counter(module->address_of(start)), style.name_style());
      if (!location.symbol || (!location.has_name() && location.symbol->ordinal.empty())) continue;
      ++count;
      console.print(style.json ? JsonObject::line([&](JsonObject& json) { write_location(json, location); })
                               : listing_line(location, text));
    }
  }
  return count;
}

class SymCommand final : public Command {
 public:
  void declare_options(OptionList& options, SharedOptions& shared) override { shared.declare_usual(options); }

  int run(const Invocation& call) override {
    const auto target = call.open_target();
    if (!target) return call.bad_usage(target.error().message);
    if (target->failure && target->space.modules().empty()) return kUnusableInput;
    for (const std::string& operand : call.operands) {
      const auto query = parse_symbol_query(operand, target->space);
      // A search of a whole process is no reason to download all its symbols.
      if (query && query->modules.size() > 1 && target->process)
        call.workspace.downloader().limit_to(DownloadPolicy::on_request);
      if (!query) {
        call.console.note(query.error().message);
      } else if (print_matches(*query, call.options.output, call.console) == 0) {
        call.console.note(fmt::format("no symbol matches '{}'", operand));
      }
    }
    return target->failure ? kUnusableInput : kSuccess;
  }
};

}  // namespace

CommandInfo sym_command() {
  return {.name = "sym",
          .summary = "Where a name is, with its size, kind and binding",
          .operands = {.usage = "PATTERN...", .min = 1, .takes_expressions = true},
          .details = R"(A pattern is a name (mangled, demangled, or without its signature) or a glob, with an
optional module! before it. Matches are listed in address order.

Examples:
  symres sym -e eng.dll eng::sum
  symres sym -e eng.dll '*'
  symres sym -p 4242 'ntdll!Nt*File')",
          .make = make_command<SymCommand>};
}

}  // namespace symres::cli
