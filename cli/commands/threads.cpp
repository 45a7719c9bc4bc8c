#include "cli/commands/table.hpp"
#include "cli/output/json.hpp"
#include "cli/output/table.hpp"
#include "wine-support/modules/windows_threads.hpp"

namespace symres::cli {
namespace {

std::string threads_as_json(const std::vector<wine::WindowsThread>& threads) {
  std::string lines;
  for (const wine::WindowsThread& each : threads) {
    lines += JsonObject::line([&](JsonObject& json) {
      json.number("id", each.thread.id);
      json.hex("windows_id", each.thread.windows_id);
      json.text("name", each.thread.name);
      json.hex("teb", each.thread.teb);
      json.number("last_error", each.last_error);
    });
  }
  return lines;
}

std::string threads_as_table(const std::vector<wine::WindowsThread>& threads) {
  std::vector<std::vector<std::string>> rows = {{"THREAD", "WINDOWS ID", "TEB", "LAST ERROR", "NAME"}};
  for (const auto& [thread, last_error] : threads)
    rows.push_back({thread.id ? std::to_string(*thread.id) : "-",
                    thread.windows_id ? hex(*thread.windows_id) : "-",
                    thread.teb ? hex(thread.teb->value) : "-", last_error ? std::to_string(*last_error) : "-",
                    printable(thread.name)});
  return format_table(rows);
}

class ThreadsCommand final : public Command {
 public:
  void declare_options(OptionList& options, SharedOptions& shared) override { shared.declare_usual(options); }

  int run(const Invocation& call) override {
    const auto target = call.open_target(wine::WantedThreads::all);
    if (!target) return call.bad_usage(target.error().message);
    if (!target->process)
      return target->failure ? kUnusableInput : call.bad_usage("it needs a process or a dump");
    const auto threads = wine::describe_threads(*target, target->threads, call.workspace);
    call.console.print(call.options.output.json ? threads_as_json(threads) : threads_as_table(threads));
    return target->failure ? kUnusableInput : kSuccess;
  }
};

}  // namespace

CommandInfo threads_command() {
  return {
      .name = "threads",
      .summary = "Each thread's Windows id, TEB, last error and name",
      .operands = {.max = 0},
      .details = R"(The crashed or selected thread comes first. LAST ERROR is what GetLastError would return.

Examples:
  symres threads -p game.exe
  (lldb) symres threads)",
      .make = make_command<ThreadsCommand>};
}

}  // namespace symres::cli
