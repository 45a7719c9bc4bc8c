#include "cli/command.hpp"
#include "cli/target.hpp"
#include "core/cache/upkeep.hpp"

namespace symres::cli {
namespace {

// Returns how many files the debugger should have, if there is a process.
Result<std::optional<size_t>> teach(Session& session, bool at_watch_point) {
  Debugger& debugger = *session.debugger();
  cache::trim(session.configuration().cache_size);
  if (const Debugger::Target selected = debugger.target(); selected.kind == Debugger::Target::Kind::program) {
    debugger.teach(lesson_before_launch(selected.path, session));
    return std::nullopt;
  }
  const auto target = open_target(session.teacher().options(), session);
  if (!target || !target->process) return fail("");
  const Lesson lesson = session.teacher().lesson_for(*target, session, at_watch_point);
  debugger.teach(lesson);
  return lesson.files.size() - (lesson.stack_switch ? 1 : 0);
}

int run_load(const Options& options, Session& session) {
  session.teacher().start_over(options);
  const auto count = teach(session, false);
  if (!count) return kUnusableInput;
  session.console().print(*count
                              ? fmt::format("The debugger has symbols for {} modules from symres.\n", **count)
                              : "There is no process yet.\n");
  return kSuccess;
}

int run_sync(const Options& options, Session& session) {
  if (options.operands.size() == 2) {
    session.debugger()->teach(lesson_before_launch(options.operands[1], session));
    return kSuccess;
  }
  return teach(session, !options.operands.empty()) ? kSuccess : kUnusableInput;
}

}  // namespace

Command load_command() {
  return {
      .name = "load",
      .summary = "Give the debugger the symbols of the process's modules now",
      .max_operands = 0,
      .options = {OptionGroup::search, OptionGroup::wine},
      .details = R"(Its own bt, break, list and step then work in Windows code. This is automatic unless the
setting auto-load is off. Options hold for the modules that are loaded later, too.

Examples:
  (gdb) symres load -s ~/game/pdbs
  (lldb) symres load)",
      .run = run_load,
      .place = Command::Place::debugger,
      .downloads = Downloader::Eagerness::on_request};
}

// What an adapter runs whenever modules may have changed. Its operands can be `at-watch-point` or
// `before-launch LOADER`.
Command sync_command() { return {.name = "sync", .run = run_sync, .place = Command::Place::adapter}; }

}  // namespace symres::cli
