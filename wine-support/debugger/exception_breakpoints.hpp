#pragma once

#include "core/cpu/registers.hpp"
#include "core/process/memory.hpp"
#include "core/resolve/address_space.hpp"
#include "wine-support/debugger/settings.hpp"

// These functions let a debugger stop at Windows exceptions instead of at the signals behind them.
namespace symres::wine {

// Marks the entry of a function of Wine's through which exceptions pass.
struct ExceptionBreakpoint {
  enum class Kind : uint8_t { unhandled, dispatched, raised };
  RuntimeAddress address;
  Kind kind = Kind::unhandled;
  const Cpu* cpu = nullptr;
};

std::vector<ExceptionBreakpoint> exception_breakpoints(const AddressSpace& space, StopAt stop_at);

// Reads the exception of a thread that is at the breakpoint. Returns nothing for one that only talks to
// debuggers.
std::optional<protocol::ExceptionStop> read_exception(const ExceptionBreakpoint& breakpoint,
                                                      const Registers& registers, Memory& memory);

// Returns the signals that the debugger should pass to the process without stopping.
std::vector<std::string> signals_to_pass(StopAt stop_at);

}  // namespace symres::wine
