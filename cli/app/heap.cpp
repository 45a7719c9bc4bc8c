#include "cli/app/heap.hpp"

#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>

#include "core/base/bytes.hpp"

namespace symres::cli {

void tune_heap() {
#ifdef __GLIBC__
  constexpr int kReserve = 64 << 20;
  constexpr uint64_t kSmallPagesFirst = 1 << 20;
  ::mallopt(M_TOP_PAD, kReserve);
  ::mallopt(M_MMAP_THRESHOLD, kReserve / 2);
  char* const start = static_cast<char*>(::sbrk(0));
  void* volatile growth = std::malloc(kSmallPagesFirst);
  std::free(growth);
  const auto size = static_cast<uint64_t>(static_cast<char*>(::sbrk(0)) - start);
  if (size > kSmallPagesFirst) ::madvise(start + kSmallPagesFirst, size - kSmallPagesFirst, MADV_HUGEPAGE);
#endif
}

}  // namespace symres::cli
