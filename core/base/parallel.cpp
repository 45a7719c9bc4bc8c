#include "core/base/parallel.hpp"

#include <sched.h>

#include <atomic>
#include <system_error>
#include <thread>
#include <vector>

namespace symres {
namespace {

size_t usable_cores() {
  cpu_set_t cores;
  return ::sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

}  // namespace

void run_in_parallel(size_t count, const std::function<void(size_t)>& work, const Progress& progress) {
  std::atomic<size_t> next = 0;
  std::exception_ptr failure;
  const auto take_work = [&](bool reports) {
    try {
      for (size_t item = next++; item < count; item = next++) {
        work(item);
        if (!reports || !progress) continue;
        const auto lock = lock_surroundings();
        progress(static_cast<double>(item + 1) / static_cast<double>(count));
      }
    } catch (...) {
      next = count;
      const auto lock = lock_surroundings();
      if (!failure) failure = std::current_exception();
    }
  };
  {
    std::vector<std::jthread> helpers;
    const size_t wanted = count < 2 ? 0 : std::min(count, usable_cores()) - 1;
    try {
      while (helpers.size() < wanted) helpers.emplace_back(take_work, false);
    } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): fewer threads do the same work.
    }
    take_work(true);
  }
  if (failure) std::rethrow_exception(failure);
}

std::unique_lock<std::recursive_mutex> lock_surroundings() {
  static std::recursive_mutex surroundings;
  return std::unique_lock(surroundings);
}

}  // namespace symres
