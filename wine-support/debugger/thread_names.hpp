#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

namespace symres::wine {

// Remembers the whole names that a local process gives its threads. Wine passes each name on to Linux, which
// keeps only its first 15 bytes.
class ThreadNames {
 public:
  // Notes a name that is about to be given. Without a `thread`, it is for the one whose Linux name changes
  // next.
  void note_naming(uint64_t pid, std::optional<uint64_t> thread, const std::string& name);
  // Finds out which thread the last name went to. Call it at each stop.
  void settle();

  // Returns a thread's whole name. `shown` is its name in the debugger, and is empty if that came from
  // symres. A name that the user gave it there is kept.
  std::string name_of(uint64_t pid, uint64_t thread, const std::string& shown);

 private:
  struct Naming {
    uint64_t pid = 0;
    std::string name;
    std::map<uint64_t, std::string> names_before;
  };

  std::map<uint64_t, std::string> whole_names_;
  std::optional<Naming> unsettled_;
};

// Returns the name that Linux has for a thread, or an empty string if it cannot be read.
std::string linux_thread_name(uint64_t pid, uint64_t thread);

}  // namespace symres::wine
