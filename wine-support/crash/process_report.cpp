#include "wine-support/crash/process_report.hpp"

#include "wine-support/install/installation.hpp"

namespace symres::wine {
namespace {

class ProcessReportBuilder {
 public:
  ProcessReportBuilder(const AddressSpace& space, NameStyle style) : space_(space), style_(style) {}

  void add(const ThreadStack& walked) {
    const Thread& thread = walked.thread;
    ReportThread reported{.id = thread.id,
                          .windows_id = thread.windows_id,
                          .name = thread.name,
                          .has_crashed = thread.signal || thread.exception,
                          .end = walked.stack.end};
    reported.frames.reserve(walked.stack.frames.size());
    for (const unwind::StackFrame& frame : walked.stack.frames) reported.frames.push_back(resolve(frame));
    if (reported.has_crashed) add_cause(thread);
    report_.threads.push_back(std::move(reported));
  }

  CrashReport take() { return std::move(report_); }

 private:
  void add_cause(const Thread& thread) {
    report_.is_fatal = true;
    report_.code = thread.exception;
    report_.cause = thread.exception ? cause_of_exception(*thread.exception) : cause::Signal{*thread.signal};
    if (thread.registers) report_.address = thread.registers->pc();
  }

  ReportFrame resolve(const unwind::StackFrame& frame) {
    const auto [known, is_new] = answers_.try_emplace({frame.registers.pc(), frame.returned_to});
    if (is_new)
      known->second = std::make_shared<Answer>(Answer{space_.locate(frame.address(), style_), true});
    ReportFrame resolved{known->second,
                         WalkOrigin{frame.found_by, frame.registers.sp(), &frame.registers.cpu()}};
    if (is_new && resolved.location().miss)
      report_.note_module_of(resolved, is_in_builtin(frame.instruction()));
    return resolved;
  }

  [[nodiscard]] bool is_in_builtin(RuntimeAddress address) const {
    return std::ranges::any_of(space_.modules(), [&](const PlacedModule& module) {
      return module.holds(address) && module.open() && is_builtin(module.open()->module->image().file());
    });
  }

  const AddressSpace& space_;
  NameStyle style_;
  CrashReport report_;
  std::map<std::pair<RuntimeAddress, bool>, std::shared_ptr<const Answer>> answers_;
};

}  // namespace

CrashReport make_process_report(const std::vector<ThreadStack>& threads, const AddressSpace& space,
                                NameStyle style) {
  ProcessReportBuilder builder(space, style);
  for (const ThreadStack& walked : threads) builder.add(walked);
  return builder.take();
}

}  // namespace symres::wine
