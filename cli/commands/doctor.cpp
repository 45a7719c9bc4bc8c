#include "cli/commands/table.hpp"
#include "cli/output/json.hpp"
#include "cli/output/table.hpp"
#include "wine-support/doctor/checkup.hpp"

namespace symres::cli {
namespace {

class DoctorCommand final : public Command {
 public:
  void declare_options(OptionList& options, SharedOptions& shared) override {
    shared.declare_search(options);
    shared.declare_wine(options);
    shared.declare_output(options);
  }

  int run(const Invocation& call) override {
    using wine::Check;
    const std::vector<Check> checks = wine::check_machine(call.workspace);
    std::vector<std::vector<std::string>> rows;
    for (const Check& check : checks) {
      rows.push_back({std::string(word_for(check.status)), check.name, printable(check.detail)});
      if (!check.advice.empty()) rows.push_back({"", "", "Fix: " + printable(check.advice)});
      if (!call.options.output.json) continue;
      call.console.print(JsonObject::line([&](JsonObject& json) {
        json.text("check", check.name);
        json.text("status", word_for(check.status));
        json.text("detail", check.detail);
        json.text("advice", check.advice);
      }));
    }
    if (!call.options.output.json) call.console.print(format_table(rows));
    return std::ranges::count(checks, Check::Status::problem, &Check::status) == 0 ? kSuccess
                                                                                   : kUnusableInput;
  }
};

}  // namespace

CommandInfo doctor_command() {
  return {
      .name = "doctor",
      .summary = "Check Wine, the debuggers, ptrace and the symbol path, and say how to fix them",
      .operands = {.max = 0},
      .details =
          R"(It exits with 1 if it finds a problem. A note is something that you may not need. It asks no server.

Examples:
  symres doctor
  symres doctor --steam-app 12345)",
      .make = make_command<DoctorCommand>,
      .place = CommandInfo::Place::shell};
}

}  // namespace symres::cli
