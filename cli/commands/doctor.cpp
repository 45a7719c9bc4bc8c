#include "cli/checkup.hpp"
#include "cli/command.hpp"
#include "cli/output/json.hpp"
#include "cli/output/location_text.hpp"

namespace symres::cli {
namespace {

int run_doctor(const Options& options, Session& session) {
  const std::vector<Check> checks = check_machine(options, session);
  std::vector<std::vector<std::string>> rows;
  for (const Check& check : checks) {
    rows.push_back({std::string(word_for(check.status)), check.name, printable(check.detail)});
    if (!check.advice.empty()) rows.push_back({"", "", "To mend it: " + printable(check.advice)});
    if (!options.json) continue;
    session.console().print(JsonObject::line([&](JsonObject& json) {
      json.text("check", check.name);
      json.text("status", word_for(check.status));
      json.text("detail", check.detail);
      json.text("advice", check.advice);
    }));
  }
  if (!options.json) session.console().print(format_table(rows));
  return std::ranges::count(checks, Check::Status::problem, &Check::status) == 0 ? kSuccess : kUnusableInput;
}

}  // namespace

Command doctor_command() {
  return {
      .name = "doctor",
      .summary = "Check Wine, the debuggers, ptrace and the symbol path, and say how to mend them",
      .max_operands = 0,
      .options = {OptionGroup::search, OptionGroup::wine, OptionGroup::output},
      .details =
          R"(It exits with 1 if it finds a problem. A note is something that you may not need. It asks no server.

Examples:
  symres doctor
  symres doctor --steam-app 12345)",
      .run = run_doctor,
      .place = Command::Place::shell};
}

}  // namespace symres::cli
