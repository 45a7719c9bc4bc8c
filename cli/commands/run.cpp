#include <unistd.h>

#include "cli/command.hpp"
#include "cli/log_setting.hpp"
#include "cli/output/annotation_text.hpp"
#include "wine-support/files/installation.hpp"
#include "wine-support/run/crash_dialog.hpp"
#include "wine-support/run/traced_run.hpp"

namespace symres::cli {
namespace {

// The program's output has gone out already, untouched.
class NoOutput final : public wine::AnnotatedOutput {
 public:
  void pass(std::string_view /*text*/) override {}
  void explain(const wine::Explanation& /*explanation*/) override {}
};

// Standard output is the program's, so this goes to standard error.
void print_summary(wine::Summary summary, const Options& options) {
  const LocationText text(options.uses_color(::isatty(STDERR_FILENO) != 0), options.verbose);
  summary.line = 0;  // It counts lines that the user never saw.
  write_all(STDERR_FILENO, options.json
                               ? JsonObject::line([&](JsonObject& json) { write_summary(json, summary); })
                               : "\n" + summary_lines(summary, text));
}

int run_program(const Options& options, Session& session) {
  const auto program = wine::require_wine_program(options.wine);
  if (!program) {
    session.console().error(program.error().message);
    return kUnusableInput;
  }
  wine::Launch launch{.words = {*program}};
  if (!options.prefix.empty()) launch.environment["WINEPREFIX"] = wine::Prefix(options.prefix).folder();

  LogSetting setting(options, session);
  setting.files().begin_own_run();
  NoOutput no_output;
  wine::Profile profile = setting.new_profile();
  wine::Annotator annotator(setting.files(), setting.explainer(), profile, no_output, false);
  const wine::CrashDialogOff no_dialog(launch);
  if (!no_dialog.has_worked()) session.console().warn("Wine's crash dialog could not be turned off");
  const auto status = wine::run_traced(launch, options.operands, annotator);
  if (!status) {
    session.console().error(status.error().message);
    return kUnusableInput;
  }
  for (const wine::Summary& summary : annotator.finish()) {
    // A program's own crash handler ends it without Wine calling anything fatal.
    const bool status_is_code = summary.code && static_cast<int>(*summary.code & 0xff) == *status;
    if (summary.fatal || (*status != 0 && (!summary.handled || status_is_code)))
      print_summary(summary, options);
  }
  return *status;
}

}  // namespace

Command run_command() {
  return {.name = "run",
          .summary = "Run a program under Wine, and explain the crash if there is one",
          .operands = "PROGRAM [ARG...]",
          .min_operands = 1,
          .options = {OptionGroup::search, OptionGroup::wine, OptionGroup::output},
          .details = R"(The program's input, output and exit status pass through. The explanation goes to
standard error. Wine's crash dialog is off while it runs. Options go before PROGRAM.

Examples:
  symres run game.exe -windowed
  symres run -s build/pdbs --wine ~/.steam/root/compatibilitytools.d/Proton game.exe)",
          .run = run_program,
          .place = Command::Place::shell,
          .wraps_program = true};
}

}  // namespace symres::cli
