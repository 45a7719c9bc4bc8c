#pragma once

#include "core/base/isolation.hpp"
#include "core/cpu/cpu.hpp"
#include "core/resolve/address_space.hpp"
#include "core/resolve/module_cache.hpp"

// The files that a debugger is given, made on first need and kept in the cache.
namespace symres::wine {

struct Companion {
  std::string path;  // Empty if none could be made, which has been warned of
  std::vector<std::string> windows_sources;
};

// Describes the debugger that will read a companion.
struct Reader {
  bool needs_contiguous_functions = false;
  const Cpu* cpu = &kX64;  // The one that it takes the whole process for
};

// One for each of the PE modules, in order. Each is made in a process of its own.
std::vector<Companion> companions_of(const std::vector<Module*>& modules, Reader reader, ModuleCache& cache,
                                     const Progress& progress);

// For a debugger that takes no unwinder: a copy of ntdll.so whose dispatchers lead to the Windows frames.
// Nothing if they are not recognised.
std::optional<std::string> corrected_unix_library(Module& ntdll);

// For an ELF module whose own path the debugger cannot open, as in a container.
Result<std::string> copy_for_debugger(const Module& module);

// GDB ends a backtrace where the stack pointer falls, except in a function whose symbol is __morestack. This
// file has one at kStackSwitchOffset, for a frame that stands between two stacks.
inline constexpr uint64_t kStackSwitchOffset = 0xff0;
Result<std::string> stack_switch_file(const Cpu& cpu);
// Returns where that function is placed in a process: in the header of ntdll.dll, where there is no code.
std::optional<RuntimeAddress> stack_switch_address(const AddressSpace& space);

}  // namespace symres::wine
