#pragma once

#include "core/base/result.hpp"
#include "core/process/memory.hpp"
#include "core/protocol/messages.hpp"
#include "core/x86/entry_contract.hpp"

// These functions convert a call that a debugger has laid out by Linux's convention to Windows' convention.
namespace symres::wine {

// Describes a call at the first instruction of its function.
struct LinuxCall {
  Memory& memory;
  uint64_t stack_pointer = 0;
  // The debugger returns to an address on the stack. Below it lie the copies that it has made for this call.
  uint64_t return_address = 0;
  std::optional<protocol::Signature> signature;
  bool is_msvc_abi = false;  // Otherwise the function follows MinGW's C++ ABI

  [[nodiscard]] bool is_debuggers_copy(uint64_t pointer) const {
    return pointer > stack_pointer && pointer < return_address;
  }
};

struct WindowsCall {
  protocol::EditQuery edits;
  bool moves_result = false;  // The debugger will look for the result elsewhere than the function leaves it
};

// Holds the registers in which Linux passes arguments on x86-64.
struct X64Arguments {
  std::array<uint64_t, 6> integers = {};
  std::array<uint64_t, 8> floats = {};
  uint64_t float_count = 0;
};

// These fail with the reason why the call cannot be made right.
Result<WindowsCall> convert_x64_call(const LinuxCall& call, const X64Arguments& registers);
Result<WindowsCall> convert_x86_call(const LinuxCall& call, const x86::EntryContract& contract);

// Returns the registers in which Linux returns a structure of up to 16 bytes on x86-64, given its bytes.
std::vector<protocol::NamedRegister> x64_result_registers(const protocol::ValueShape& shape, Bytes value);

}  // namespace symres::wine
