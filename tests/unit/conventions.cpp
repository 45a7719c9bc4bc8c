#include "core/base/byte_writer.hpp"
#include "core/process/memory_pieces.hpp"
#include "tests/support/support.hpp"
#include "wine-support/debugger/call_layout.hpp"

// These tests move arguments from the places that the System V ABI names to those that Microsoft's does.
namespace symres::test {
namespace {

using protocol::Signature;
using protocol::ValueShape;

constexpr uint64_t kStackPointer = 0x80008;
constexpr uint64_t kReturnAddress = 0x81000;

ValueShape scalar(uint64_t size, bool is_float = false) {
  return {.size = size, .parts = {{0, size, is_float}}};
}

// Is the stack of a call, which starts with its return address.
struct CallStack {
  explicit CallStack(std::string contents)
      : bytes(std::move(contents)), memory({{{kStackPointer}, Bytes(bytes)}}) {}

  wine::LinuxCall call(const Signature& signature) {
    return {memory, kStackPointer, kReturnAddress, signature, true};
  }

  std::string bytes;
  MemoryPieces memory;
};

uint64_t register_in(const protocol::EditQuery& edits, const std::string& name) {
  const auto found = std::ranges::find(edits.registers, name, &protocol::NamedRegister::name);
  BOOST_REQUIRE_MESSAGE(found != edits.registers.end(), name << " was not set");
  return found->value;
}

uint64_t word_in(const protocol::EditQuery& edits, uint64_t address, unsigned size) {
  std::vector<MemoryPieces::Piece> pieces;
  pieces.reserve(edits.memory.size());
  for (const protocol::MemoryEdit& edit : edits.memory) pieces.push_back({{edit.address}, Bytes(edit.data)});
  return MemoryPieces(pieces).read_integer({address}, size).value();
}

x86::EntryContract contract_of(const std::string& code) {
  return x86::examine_entry(0, [&](uint64_t address, uint64_t size) {
    return address < code.size() ? code.substr(address, size) : "";
  });
}

}  // namespace

BOOST_AUTO_TEST_SUITE(conventions_suite)

BOOST_AUTO_TEST_CASE(any_mix_of_integers_and_floats_reaches_its_x64_place) {
  std::mt19937_64 random(64);
  for (int round = 0; round < 500; ++round) {
    Signature signature;
    wine::X64Arguments registers;
    ByteWriter pushed;
    pushed.u64(kReturnAddress);
    std::vector<uint64_t> values(random() % 20);
    size_t integers = 0;
    for (uint64_t& value : values) {
      value = random();
      const bool is_float = random() % 2 == 0;
      signature.parameters.push_back(scalar(8, is_float));
      if (is_float && registers.float_count < 8) {
        registers.floats.at(registers.float_count++) = value;
      } else if (!is_float && integers < 6) {
        registers.integers.at(integers++) = value;
      } else {
        pushed.u64(value);
      }
    }
    CallStack stack(pushed.take());
    const protocol::EditQuery edits = wine::convert_x64_call(stack.call(signature), registers).value().edits;
    const uint64_t top = register_in(edits, "rsp");
    BOOST_TEST((top % 16 == 8 && top + 40 <= kStackPointer));
    BOOST_TEST(word_in(edits, top, 8) == kReturnAddress);
    const Strings names = {"rcx", "rdx", "r8", "r9"};
    for (size_t i = 0; i < values.size(); ++i) {
      if (i >= names.size()) {
        BOOST_TEST(word_in(edits, top + 8 + (i * 8), 8) == values[i]);
      } else {
        const bool is_float = signature.parameters[i].parts[0].is_float;
        BOOST_TEST(register_in(edits, is_float ? fmt::format("xmm{}", i) : names[i]) == values[i]);
      }
    }
  }
}

BOOST_AUTO_TEST_CASE(x64_calls_whose_places_cannot_be_known_are_refused) {
  CallStack stack(std::string(512, '\0'));
  BOOST_TEST(!wine::convert_x64_call(stack.call({.is_variadic = true}), {.float_count = 1}));
  BOOST_TEST(!wine::convert_x64_call(stack.call({.parameters = {scalar(16, true)}}), {}));
  BOOST_TEST(!wine::convert_x64_call(stack.call({.result = {.size = 16, .is_exotic = true}}), {}));
}

BOOST_AUTO_TEST_CASE(an_x86_functions_code_shows_its_convention) {
  using std::string_literals::operator""s;
  CallStack stack(ByteWriter().u32(kReturnAddress).u32(11).u32(22).u32(33).take());
  const auto convert = [&](const std::string& code, bool has_this = false) {
    return wine::convert_x86_call(
        stack.call({.parameters = {scalar(4), scalar(4), scalar(4)}, .has_this = has_this}),
        contract_of(code));
  };
  const auto first_pushed = [](const protocol::EditQuery& edits) {
    return word_in(edits, register_in(edits, "esp") + 4, 4);
  };
  BOOST_TEST(first_pushed(convert("\xc3").value().edits) == 11);           // ret
  BOOST_TEST(first_pushed(convert("\xc2\x0c\x00"s).value().edits) == 11);  // ret 12

  const protocol::EditQuery method = convert("\x8b\x01\xc2\x08\x00"s, true).value().edits;  // mov eax, [ecx]
  BOOST_TEST((register_in(method, "ecx") == 11 && first_pushed(method) == 22));

  const protocol::EditQuery fast = convert("\x8d\x04\x11\xc2\x04\x00"s).value().edits;  // lea eax, [ecx+edx]
  BOOST_TEST((register_in(fast, "ecx") == 11 && register_in(fast, "edx") == 22 && first_pushed(fast) == 33));

  BOOST_TEST(!convert("\x01\xd0\xc3"));   // This adds edx to eax, as in a convention of GCC's own.
  BOOST_TEST(!convert("\xc2\x20\x00"s));  // This pops more than any convention has pushed.
}

BOOST_AUTO_TEST_SUITE_END()
}  // namespace symres::test
