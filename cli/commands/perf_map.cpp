#include "cli/commands/table.hpp"
#include "wine-support/launch/running_programs.hpp"
#include "wine-support/perf/perf_map_writer.hpp"

namespace symres::cli {
namespace {

class PerfMapCommand final : public Command {
 public:
  void declare_options(OptionList& options, SharedOptions& shared) override {
    options.value("-p,--pid", "PID", process_, kPidSummary);
    options.flag("--follow", follow_, "Keep the map current until the process ends");
    options.flag("--no-demangle", shared.output.no_demangle, "Write names as the linker saw them");
    shared.declare_search(options);
  }

  int run(const Invocation& call) override {
    if (process_.empty()) return call.bad_usage("expected -p PID");
    const auto written = wine::find_process(process_).and_then([&](uint64_t pid) {
      return wine::write_perf_map(pid, follow_, call.options.output.name_style(), call.workspace);
    });
    if (!written) return call.failure(written.error());
    call.console.print(fmt::format("{}: {} functions of {} modules\n", written->path, written->function_count,
                                   written->module_count));
    return kSuccess;
  }

 private:
  std::string process_;
  bool follow_ = false;
};

}  // namespace

CommandInfo perf_map_command() {
  return {
      .name = "perf-map",
      .summary = "Write the names of a process's Windows code for `perf report`",
      .operands = {.max = 0},
      .details =
          R"(It adds to /tmp/perf-PID.map, and leaves a JIT's entries there alone. perf reads that file only
for anonymous memory, which leaves out Wine's own DLLs; `symres annotate` names those too.

Examples:
  symres perf-map -p game.exe && perf record -p $(pgrep game.exe) sleep 10 && perf report
  symres perf-map --follow -p game.exe &)",
      .make = make_command<PerfMapCommand>,
      .place = CommandInfo::Place::shell};
}

}  // namespace symres::cli
