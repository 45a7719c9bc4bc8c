#include "cli/commands/table.hpp"
#include "cli/output/json.hpp"
#include "core/resolve/address_syntax.hpp"
#include "wine-support/modules/dynamic_type.hpp"

namespace symres::cli {
namespace {

std::string object_line(RuntimeAddress address, const wine::DynamicType& type, bool as_json) {
  if (as_json) {
    return JsonObject::line([&](JsonObject& json) {
      json.hex("address", address);
      json.text("class", type.name);
      json.text("module", type.module);
      json.hex("start", type.start);
    });
  }
  if (type.start) return fmt::format("({} *) {}\n", printable(type.name), hex(type.start->value));
  return fmt::format("{} is part of a {}; cast the typed pointer to find its start\n", hex(address.value),
                     printable(type.name));
}

class ObjectCommand final : public Command {
 public:
  void declare_options(OptionList& options, SharedOptions& shared) override { shared.declare_usual(options); }

  int run(const Invocation& call) override {
    const auto target = call.open_target();
    if (!target) return call.bad_usage(target.error().message);
    if (!target->process)
      return target->failure ? kUnusableInput : call.bad_usage("it needs a process or a dump");
    EvaluateExpression evaluate;
    if (call.debugger() != nullptr)
      evaluate = [&](const std::string& text) { return call.debugger()->evaluate(text); };
    int status = kSuccess;
    for (const std::string& operand : call.operands) {
      const auto parsed = parse_address(operand, target->space, evaluate);
      const auto type = parsed ? wine::dynamic_type_at(parsed->address, *target->process, target->space)
                               : fail("bad address '{}': {}", operand, parsed.error().detail);
      if (type) {
        call.console.print(object_line(parsed->address, *type, call.options.output.json));
      } else {
        status = call.failure(type.error());
      }
    }
    return status;
  }
};

}  // namespace

CommandInfo object_command() {
  return {
      .name = "object",
      .summary = "Which class a C++ object of MSVC's ABI really has, from its vftable",
      .operands = {.usage = "ADDRESS...", .min = 1, .takes_expressions = true},
      .details = R"(Give a pointer to a base class that has virtual functions. The answer is a cast that you
can paste into an expression.

Examples:
  (lldb) symres object shape
  symres object -p 4242 0x7f3a10)",
      .make = make_command<ObjectCommand>};
}

}  // namespace symres::cli
