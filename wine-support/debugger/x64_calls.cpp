#include "core/base/byte_writer.hpp"
#include "core/cpu/cpu.hpp"
#include "wine-support/debugger/call_layout.hpp"

namespace symres::wine {
namespace {

using protocol::ValueShape;

constexpr uint64_t kLargestInRegisters = 16;

bool is_packed(const ValueShape& shape) {
  return std::ranges::any_of(shape.parts,
                             [](const auto& part) { return part.size != 0 && part.offset % part.size != 0; });
}

bool is_unusual(const ValueShape& shape) {
  const auto is_wide = [](const protocol::ScalarPart& part) { return part.size > 8; };
  // Linux has no registers for an empty structure.
  return shape.is_exotic || std::ranges::any_of(shape.parts, is_wide) ||
         (shape.is_record && shape.size <= kLargestInRegisters && shape.parts.empty());
}

// Returns, for each eight bytes of a small value, whether Linux keeps them in a vector register.
std::vector<bool> float_words(const ValueShape& shape) {
  std::vector<bool> is_float((shape.size + 7) / 8, true);
  for (const protocol::ScalarPart& part : shape.parts) {
    if (!part.is_float && part.offset < shape.size) is_float[part.offset / 8] = false;
  }
  return is_float;
}

// Takes arguments from where Linux's convention puts them.
class LinuxArguments {
 public:
  LinuxArguments(const LinuxCall& call, const X64Arguments& registers)
      : call_(call), registers_(registers), stack_(call.stack_pointer + 8) {}

  [[nodiscard]] bool has_floats_left() const { return floats_taken_ != registers_.float_count; }

  [[nodiscard]] uint64_t next_integer() const {
    return integers_taken_ < registers_.integers.size() ? registers_.integers[integers_taken_]
                                                        : call_.memory.read_integer({stack_}, 8).value_or(0);
  }
  uint64_t take_integer() { return Bytes(take({.size = 8, .parts = {{0, 8}}})).u64(0); }

  std::string take(const ValueShape& shape) {
    const std::vector<bool> words =
        shape.size <= kLargestInRegisters ? float_words(shape) : std::vector<bool>();
    const auto floats = static_cast<size_t>(std::ranges::count(words, true));
    if (words.empty() || is_packed(shape) || floats_taken_ + floats > registers_.floats.size() ||
        integers_taken_ + words.size() - floats > registers_.integers.size()) {
      const uint64_t size = align_up(shape.size, 8);
      return call_.memory.read({std::exchange(stack_, stack_ + size)}, size);
    }
    ByteWriter value;
    for (const bool is_float : words)
      value.u64(is_float ? registers_.floats[floats_taken_++] : registers_.integers[integers_taken_++]);
    return value.take();
  }

 private:
  const LinuxCall& call_;
  const X64Arguments& registers_;
  uint64_t stack_;
  size_t integers_taken_ = 0;
  size_t floats_taken_ = 0;
};

// Builds the frame of a Windows call, below the debugger's.
class WindowsFrame {
 public:
  explicit WindowsFrame(uint64_t top) : top_(top) {}

  std::vector<uint64_t> arguments;

  uint64_t copy_to_stack(std::string bytes) {
    top_ = align_down(top_ - bytes.size(), 16);
    edits_.memory.push_back({top_, std::move(bytes)});
    return top_;
  }

  // An argument is in the register of its kind and position. It is put in both, as a variadic function needs.
  protocol::EditQuery finish(uint64_t return_address) {
    constexpr std::array kRegisters = {"rcx", "rdx", "r8", "r9"};
    arguments.resize(std::max(arguments.size(), kRegisters.size()));
    ByteWriter slots;
    for (const uint64_t argument : arguments) slots.u64(argument);
    const uint64_t stack_pointer = copy_to_stack(slots.take()) - 8;
    edits_.memory.push_back({stack_pointer, ByteWriter().u64(return_address).take()});
    for (size_t i = 0; i < kRegisters.size(); ++i)
      edits_.registers.insert(edits_.registers.end(),
                              {{kRegisters[i], arguments[i]}, {fmt::format("xmm{}", i), arguments[i]}});
    edits_.registers.push_back({"rsp", stack_pointer});
    return std::move(edits_);
  }

 private:
  uint64_t top_;
  protocol::EditQuery edits_;
};

Result<uint64_t> convert_argument(const LinuxCall& call, const ValueShape& shape, LinuxArguments& from,
                                  WindowsFrame& to) {
  // The debugger passes a pointer to its copy of a class that cannot simply be copied.
  if (shape.is_record && call.is_debuggers_copy(from.next_integer())) {
    if (call.is_msvc_abi && fits_registers(shape.size))
      return fail("it takes a small class with a destructor or a copy constructor by value");
    return from.take_integer();
  }
  if (is_unusual(shape)) return fail("it takes a vector, a long double or another unusual type");
  std::string value = from.take(shape);
  return fits_registers(shape.size) ? Bytes(value).u64(0) : to.copy_to_stack(std::move(value));
}

}  // namespace

Result<WindowsCall> convert_x64_call(const LinuxCall& call, const X64Arguments& registers) {
  constexpr size_t kMostUndeclaredArguments = 32;
  const protocol::Signature signature = call.signature.value_or(protocol::Signature{.is_variadic = true});
  const ValueShape& result = signature.result;
  LinuxArguments from(call, registers);
  WindowsFrame to(call.stack_pointer);
  WindowsCall converted;
  std::optional<uint64_t> result_pointer;
  if (result.is_record && call.is_debuggers_copy(from.next_integer())) {
    if (fits_registers(result.size) && is_packed(result)) return fail("it returns a small packed structure");
    result_pointer = from.take_integer();
  } else if (is_unusual(result)) {
    return fail("it returns a vector, a long double or another unusual type");
  } else if (result.is_record) {
    converted.moves_result = true;
    if (!fits_registers(result.size)) result_pointer = to.copy_to_stack(std::string(result.size, '\0'));
  }
  for (const ValueShape& parameter : signature.parameters) {
    const auto argument = convert_argument(call, parameter, from, to);
    if (!argument) return failure_of(argument);
    to.arguments.push_back(*argument);
  }
  // Linux's convention does not show where a float stands among the other arguments.
  if (from.has_floats_left())
    return fail("it gets a floating-point argument that no known signature declares");
  for (size_t i = 0; signature.is_variadic && i < kMostUndeclaredArguments; ++i)
    to.arguments.push_back(from.take_integer());
  if (result_pointer)
    to.arguments.insert(to.arguments.begin() + (signature.has_this && call.is_msvc_abi ? 1 : 0),
                        *result_pointer);
  converted.edits = to.finish(call.return_address);
  return converted;
}

std::vector<protocol::NamedRegister> x64_result_registers(const ValueShape& shape, Bytes value) {
  std::vector<protocol::NamedRegister> registers;
  bool has_float = false;
  bool has_integer = false;
  for (const bool is_float : float_words(shape)) {
    const uint64_t offset = registers.size() * 8;
    const uint64_t word =
        value.integer(offset, static_cast<unsigned>(std::min<uint64_t>(8, shape.size - offset)));
    if (is_float) {
      registers.push_back({std::exchange(has_float, true) ? "xmm1" : "xmm0", word});
    } else {
      registers.push_back({std::exchange(has_integer, true) ? "rdx" : "rax", word});
    }
  }
  return registers;
}

}  // namespace symres::wine
