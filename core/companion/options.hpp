#pragma once

#include <optional>
#include <vector>

#include "core/unwind/rules.hpp"

namespace symres::companion {

// Names whose reading of DWARF a companion is made for. They differ in their indexes, in what they read
// lazily, and in which parts of Microsoft's ABI they can be told about.
enum class DwarfReader : uint8_t { gdb, lldb };

// Says how a DWARF expression can find the current thread's environment block (TEB). Debuggers give it no
// segment base, so it walks the list of TEBs to the one whose stack holds the stack pointer.
struct TebList {
  uint64_t first = 0;  // The address of any TEB
  // The members below are offsets in a TEB.
  uint16_t link = 0;
  uint16_t self = 0;
  uint16_t stack_top = 0;
  uint16_t stack_bottom = 0;
  uint16_t tls_array = 0;
  uint16_t tls_slots = 0;
  uint16_t thread_id = 0;
};

// Says where, in one process, GCC's runtime keeps the thread-local variables that it emulates.
struct EmulatedTls {
  static constexpr uint64_t kZeroCount = 0x800;

  uint64_t key = 0;  // The address of the number of their TLS slot, or of their pthread key
  std::optional<uint64_t> pthread_slot;  // The address of the number of winpthreads' own TLS slot
  uint64_t zeros = 0;                    // The address of kZeroCount read-only zeros
};

struct CompanionOptions {
  DwarfReader reader = DwarfReader::gdb;
  // Presents a 32-bit module as 64-bit, for a 64-bit process. The debugger would misread its variables, so it
  // gets none.
  bool as_x64 = false;
  bool with_debug_info = true;
  bool with_variables = true;
  std::optional<TebList> tebs;  // Without it, thread-local variables have no values
  std::optional<EmulatedTls> emulated_tls;
  std::vector<unwind::FunctionRules> rules;  // Rules that replace the module's own
};

}  // namespace symres::companion
