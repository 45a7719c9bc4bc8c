#include "cli/command.hpp"
#include "cli/output/stack_printer.hpp"
#include "cli/target.hpp"

namespace symres::cli {
namespace {

// Linux's ids are decimal, and Windows' are written with 0x.
bool is_thread(const Thread& thread, const std::string& id) {
  if (id.starts_with("0x")) return thread.windows_id && thread.windows_id == parse_hex(id);
  return thread.id && thread.id == parse_decimal(id);
}

int run_bt(const Options& options, Session& session) {
  if (options.process.empty() && options.core.empty() &&
      (session.debugger() == nullptr || !options.executables.empty()))
    return bad_usage(session, "bt", "name a process with -p PID, or a core or minidump with -c FILE");
  const bool needs_all = options.all || !options.thread.empty();
  const auto target = open_target(options, session, needs_all ? WantedThreads::all : WantedThreads::first);
  if (!target) return bad_usage(session, "bt", target.error().message);
  if (!target->process) {
    if (!target->failure) session.console().error("there is no process; start the program first");
    return kUnusableInput;
  }

  wine::StackWalker walker(target->space, *target->process, session.unwind_tables());
  std::vector<wine::ThreadStack> stacks;
  for (const Thread& thread : target->threads) {
    wine::ThreadStack walked = walker.walk(thread, {.keep_scanning = options.scan});
    if (options.thread.empty() || is_thread(walked.thread, options.thread))
      stacks.push_back(std::move(walked));
    if (!options.all && !stacks.empty()) break;
  }
  if (stacks.empty()) {
    session.console().error(
        fmt::format("there is no thread {}; `symres bt --all` lists them", options.thread));
    return kUnusableInput;
  }
  if (session.modules().search_path().has_servers())
    download_debug_files(walker.modules_in(stacks), session.downloader());
  StackPrinter(target->space, options, session.console()).print(stacks);
  return target->failure ? kUnusableInput : kSuccess;
}

}  // namespace

Command bt_command() {
  return {
      .name = "bt",
      .summary = "One stack across Windows and Unix code",
      .max_operands = 0,
      .options = {OptionGroup::stacks, OptionGroup::target, OptionGroup::search, OptionGroup::wine,
                  OptionGroup::output},
      .details = R"(It shows the crashed or selected thread, or else the first. With -p the process is stopped
only while its registers and stacks are copied. A frame marked [scan] is a guess.

Examples:
  symres bt --all -p 4242
  symres bt -c crash.dmp -s build
  (gdb) symres bt)",
      .run = run_bt};
}

}  // namespace symres::cli
