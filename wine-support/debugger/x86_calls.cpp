#include "core/base/byte_writer.hpp"
#include "wine-support/debugger/call_layout.hpp"

namespace symres::wine {
namespace {

struct X86Argument {
  std::string bytes;
  bool fits_register = true;
};

// Says where one convention puts the arguments.
struct X86Layout {
  std::vector<uint32_t> registers;  // ecx, then edx
  std::string stack;
  bool is_popped = true;
};

// Returns the arguments in the order in which Windows passes them. The debugger has pushed them all.
Result<std::vector<X86Argument>> read_x86_arguments(const LinuxCall& call) {
  const protocol::Signature& signature = *call.signature;
  RuntimeAddress next{call.stack_pointer + 4};
  const auto is_at_copy = [&] {
    return call.is_debuggers_copy(call.memory.read_integer(next, 4).value_or(0));
  };
  std::vector<X86Argument> arguments;
  const auto take = [&](uint64_t size, bool fits_register) {
    arguments.push_back({call.memory.read(next, align_up(size, 4)), fits_register});
    next = next + align_up(size, 4);
  };
  const bool has_result_pointer = signature.result.is_record && is_at_copy();
  if (has_result_pointer) take(4, true);
  if (signature.result.is_exotic) return fail("it returns a vector or another unusual type");
  for (const protocol::ValueShape& shape : signature.parameters) {
    if (shape.is_exotic) return fail("it takes a vector or another unusual type");
    if (shape.is_record && is_at_copy()) {
      if (call.is_msvc_abi) return fail("it takes a class with a destructor or a copy constructor by value");
      take(4, true);
    } else {
      take(shape.size,
           !shape.is_record && shape.size <= 4 && !shape.parts.empty() && !shape.parts.front().is_float);
    }
  }
  if (has_result_pointer && signature.has_this && call.is_msvc_abi)
    std::swap(arguments.at(0), arguments.at(1));
  constexpr uint64_t kUndeclaredBytes = 128;
  if (signature.is_variadic) take(kUndeclaredBytes, false);
  return arguments;
}

X86Layout lay_out(const std::vector<X86Argument>& arguments, size_t register_count, bool is_popped) {
  X86Layout layout{.is_popped = is_popped};
  for (const X86Argument& argument : arguments) {
    if (argument.fits_register && layout.registers.size() < register_count) {
      layout.registers.push_back(Bytes(argument.bytes).u32(0));
    } else {
      layout.stack += argument.bytes;
    }
  }
  return layout;
}

bool fits(const X86Layout& layout, const x86::EntryContract& contract) {
  const size_t registers_read = contract.reads_edx ? 2 : contract.reads_ecx ? 1 : 0;
  return !contract.reads_eax && registers_read <= layout.registers.size() &&
         (!contract.popped || *contract.popped == (layout.is_popped ? layout.stack.size() : 0));
}

}  // namespace

// Of cdecl, stdcall, thiscall and fastcall, those are kept that fit the function's code. Where several do,
// the arguments are put in the places of all.
Result<WindowsCall> convert_x86_call(const LinuxCall& call, const x86::EntryContract& contract) {
  if (!call.signature) {
    if (contract.reads_eax || contract.reads_ecx || contract.reads_edx)
      return fail("it takes arguments in registers, and its signature is not known");
    return WindowsCall();
  }
  const auto arguments = read_x86_arguments(call);
  if (!arguments) return failure_of(arguments);
  std::vector<X86Layout> layouts = {lay_out(*arguments, 0, false)};
  if (!call.signature->is_variadic) {
    layouts.push_back(lay_out(*arguments, 0, true));
    if (call.signature->has_this) layouts.push_back(lay_out(*arguments, 1, true));
    layouts.push_back(lay_out(*arguments, 2, true));
  }
  std::erase_if(layouts, [&](const X86Layout& layout) { return !fits(layout, contract); });
  if (layouts.empty()) return fail("its code follows none of the usual calling conventions");
  const std::string& stack = layouts.front().stack;
  if (!std::ranges::all_of(layouts, [&](const X86Layout& layout) { return stack.starts_with(layout.stack); }))
    return fail("its code does not show which calling convention it has");

  const uint64_t stack_pointer = align_down(call.stack_pointer - stack.size(), 16) - 4;
  WindowsCall converted;
  converted.edits = {{{"esp", stack_pointer}},
                     {{stack_pointer, ByteWriter().u32(call.return_address).raw(stack).take()}}};
  for (size_t i = 0; i < layouts.back().registers.size(); ++i)
    converted.edits.registers.push_back({i == 0 ? "ecx" : "edx", layouts.back().registers[i]});
  return converted;
}

}  // namespace symres::wine
