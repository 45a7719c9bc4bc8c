#pragma once

#include "core/cpu/registers.hpp"
#include "core/process/memory.hpp"
#include "core/resolve/address_space.hpp"

// These functions read the calls to Windows by which a program talks to its debugger.
namespace symres::wine {

// Marks the entry of a function of Wine's.
struct ApiBreakpoint {
  enum class Kind : uint8_t { narrow_output, wide_output, thread_information };
  RuntimeAddress address;
  Kind kind = Kind::narrow_output;
  const Cpu* cpu = nullptr;
  RuntimeRange module;
};

std::vector<ApiBreakpoint> api_breakpoints(const AddressSpace& space, bool with_output);

// Returns the text of a call of OutputDebugString as whole, printable lines. It is empty if Wine is passing
// on the text of another call.
std::string read_debug_output(const ApiBreakpoint& breakpoint, const Registers& registers, Memory& memory);

struct ThreadNaming {
  std::string name;
  bool is_of_caller = false;
};
// Returns the name that a call of NtSetInformationThread gives a thread, if that is what the call does.
std::optional<ThreadNaming> read_thread_naming(const ApiBreakpoint& breakpoint, const Registers& registers,
                                               Memory& memory);

}  // namespace symres::wine
