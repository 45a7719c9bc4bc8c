#pragma once

#include <string>
#include <vector>

#include "core/base/result.hpp"
#include "core/cpu/registers.hpp"

namespace symres {

struct Thread {
  std::optional<uint64_t> id;  // The Linux thread id; a minidump has only the Windows id
  std::optional<uint64_t> windows_id;
  std::string name;
  Result<Registers> registers = fail("its registers were not recorded");
  // Holds the address of the thread environment block (TEB), from gs or fs. Not every source records it.
  std::optional<RuntimeAddress> teb;
  // Holds the signal or exception that ended the process, in the thread that it hit.
  std::optional<uint32_t> signal;
  std::optional<uint32_t> exception;
};

// Lists a process's threads, with their registers.
class ThreadSource {
 public:
  // Returns the crashed or selected thread first. Unless `all` is set, the others may be left out.
  virtual Result<std::vector<Thread>> threads(bool all) = 0;

 protected:
  ~ThreadSource() = default;
};

}  // namespace symres
