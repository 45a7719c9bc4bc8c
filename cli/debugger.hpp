#pragma once

#include "cli/teaching/lesson.hpp"
#include "core/model/process.hpp"

namespace symres::cli {

// What the engine may ask the debugger that started it.
class Debugger {
 public:
  struct Target {
    enum class Kind : uint8_t { none, program, local, remote, core };
    Kind kind = Kind::none;
    uint64_t pid = 0;
    std::string path;     // Of the program or the core
    uint64_t thread = 0;  // The selected one
  };

  Debugger() = default;
  Debugger(const Debugger&) = delete;
  Debugger& operator=(const Debugger&) = delete;
  virtual ~Debugger() = default;

  virtual Target target() = 0;
  virtual Result<RuntimeAddress> evaluate(const std::string& expression) = 0;
  // Of the selected frame.
  virtual Result<FrameAddress> program_counter() = 0;
  // All of it or nothing.
  virtual std::string read_memory(RuntimeAddress address, uint64_t size) = 0;
  // Only for a remote target; those of a local one are in /proc.
  virtual Result<std::vector<Mapping>> mappings() = 0;
  // The selected one first.
  virtual Result<std::vector<Thread>> threads(bool all) = 0;

  // Unlike GDB, LLDB does not let the adapter find a frame's caller.
  [[nodiscard]] virtual bool is_lldb() const = 0;
  // For each address, whether it has a module there that did not come from us.
  virtual std::vector<bool> has_modules_at(std::span<const RuntimeAddress> addresses) = 0;
  virtual void teach(const Lesson& lesson) = 0;
};

}  // namespace symres::cli
