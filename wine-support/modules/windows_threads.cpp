#include "wine-support/modules/windows_threads.hpp"

#include "wine-support/unwind/layouts.hpp"
#include "wine-support/unwind/thread_stacks.hpp"

namespace symres::wine {

std::vector<WindowsThread> describe_threads(const Target& target, const std::vector<Thread>& threads,
                                            Workspace& workspace) {
  // A thread's stack pointer nearly always tells its TEB, so its callers are not needed.
  constexpr unwind::WalkLimits kLimits = {.max_frames = 1};
  StackWalker walker(target.space, *target.process, *target.process, workspace.unwind_tables());
  std::vector<WindowsThread> described;
  for (const Thread& thread : threads) {
    const ThreadStack walked = walker.walk(thread, kLimits);
    WindowsThread& added = described.emplace_back(WindowsThread{walked.thread});
    if (!walked.teb) {
      // A minidump says where the TEB was, but seldom holds it. Otherwise the address is another thread's.
      if (!thread.windows_id) added.thread.teb.reset();
      continue;
    }
    const Cpu& cpu = walked.teb->program_cpu();
    added.thread.teb = walked.teb->address_for(cpu);
    added.last_error = target.process->read_integer(*added.thread.teb + layouts::teb_of(cpu).last_error, 4);
  }
  return described;
}

}  // namespace symres::wine
