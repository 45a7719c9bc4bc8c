#include "core/unwind/cfi_rules.hpp"
#include "core/unwind/expression.hpp"
#include "core/unwind/frame_programs.hpp"
#include "core/unwind/stack.hpp"
#include "tests/support/support.hpp"

namespace symres::test {
namespace {

using namespace std::string_literals;
using unwind::CfaRule;
using unwind::RegisterRule;

// Each byte of its memory is the low byte of its address.
class CountingMemory final : public Memory {
 public:
  std::string read(RuntimeAddress address, uint64_t size) override {
    std::string bytes;
    while (bytes.size() < size) bytes += static_cast<char>(address.value + bytes.size());
    return bytes;
  }
};

std::string noise(std::mt19937& random, size_t longest) {
  std::string bytes(random() % longest, '\0');
  for (char& byte : bytes) byte = static_cast<char>(random() % 3 == 0 ? random() : random() % 0x38);
  return bytes;
}

}  // namespace

BOOST_AUTO_TEST_SUITE(unwinding_suite)

BOOST_AUTO_TEST_CASE(the_expression_of_a_plt_entry_depends_on_the_instruction) {
  // rsp + 8 + ((rip & 15) >= 11) * 8
  const std::string plt = "\x77\x08\x80\x00\x3f\x1a\x3b\x2a\x33\x24\x22"s;
  CountingMemory memory;
  Registers registers(kX64);
  BOOST_TEST(!unwind::evaluate(plt, registers, memory, {}).has_value());
  registers.set(Register::sp, 0x1000);
  for (uint64_t pc = 0x40; pc < 0x50; ++pc) {
    registers.set(Register::pc, pc);
    BOOST_TEST(unwind::evaluate(plt, registers, memory, {}).value() == (pc < 0x4b ? 0x1008 : 0x1010));
  }
  BOOST_TEST(!unwind::evaluate("\x2f\xfd\xff"s, registers, memory, 1).has_value(), "it jumps to itself");
}

BOOST_AUTO_TEST_CASE(frame_programs_become_rules) {
  const auto rules = [](const char* program) {
    return unwind::translate({.locals_size = 20, .saved_registers_size = 8, .program = program});
  };
  const auto at = [](int64_t offset) { return RegisterRule{RegisterRule::Kind::at_offset, offset}; };
  const auto standard = rules("$T0 $ebp = $eip $T0 4 + ^ = $ebp $T0 ^ = $esp $T0 8 + = ").value();
  BOOST_TEST((standard.cfa == CfaRule{.base = 5, .offset = 8} && standard.registers.at(8) == at(-4) &&
              standard.registers.at(5) == at(-8)));
  const auto searching = rules("$T0 .raSearch = $eip $T0 ^ = $esp $T0 4 + = $esi $T0 8 - ^ =").value();
  BOOST_TEST(
      (searching.cfa == CfaRule{CfaRule::Kind::search, 4, 28} && searching.registers.at(6) == at(-12)));

  // A realigned frame: ebx lies 4 below the 16-byte boundary under the saved ebp.
  const auto aligned =
      rules("$T1 $ebp 4 + = $T0 $T1 4 - 16 @ = $eip $T1 ^ = $esp $T1 4 + = $ebx $T0 4 - ^ =").value();
  CountingMemory memory;
  Registers registers(kX86);
  registers.set(Register::bp, 0x1028);
  BOOST_TEST(unwind::evaluate(aligned.registers.at(3).expression, registers, memory, 0).value() ==
             0x1f1e1d1c);
  for (const char* damaged : {"", "$eip =", "$eip $T9 ^ = $esp 4 =", "$esp $esp 4 + ="})
    BOOST_TEST(!rules(damaged).has_value());
}

BOOST_AUTO_TEST_CASE(a_saved_register_is_restored_or_unknown) {
  // Returns a letter for each of ebx, ebp, esi and edi: restored, unknown, or kept as it is.
  const auto fates = [](uint32_t saved, const std::string& program, bool is_fpo = false) {
    const auto rules =
        unwind::translate({.saved_registers_size = saved, .program = program, .is_fpo = is_fpo}).value();
    std::string letters;
    for (const unsigned column : {3U, 5U, 6U, 7U}) {
      const auto rule = rules.registers.find(column);
      letters += rule == rules.registers.end() ? 'k' : rule->second == RegisterRule() ? 'u' : 'r';
    }
    return letters;
  };
  const std::string frameless = "$T0 .raSearch = $eip $T0 ^ = $esp $T0 4 + = ";
  const std::string framed = "$T0 $ebp = $eip $T0 4 + ^ = $ebp $T0 ^ = $esp $T0 8 + = ";
  BOOST_TEST(fates(0, frameless) == "kkkk");
  BOOST_TEST(fates(8, frameless + "$20 $T0 4 - ^ = $22 $T0 8 - ^ =") == "rrkk");
  BOOST_TEST(fates(4, frameless + "$23 $T0 4 - ^ =") == "kkrk");
  BOOST_TEST(fates(4, framed + "$24 $T0 4 - ^ =") == "krkr");
  BOOST_TEST(fates(0, framed) == "krkk");
  BOOST_TEST(fates(4, framed) == "kruu");
  BOOST_TEST(fates(8, frameless + "$ebx $T0 4 - ^ =") == "rkuu");
  BOOST_TEST(fates(4, frameless, true) == "ukuu");
  BOOST_TEST(fates(4, "$T0 $ebp 4 + = $eip $T0 ^ = $esp $T0 4 + = $ebp $T0 4 - ^ =") == "krkk");
}

BOOST_AUTO_TEST_CASE(any_instructions_give_ordered_rows_inside_their_record) {
  std::mt19937 random(5);
  CountingMemory memory;
  for (int round = 0; round < 20'000; ++round) {
    const std::string bytes = noise(random, 40);
    const dwarf::Cie common{
        .code_alignment = random() % 3, .data_alignment = -8, .return_address_column = 16};
    const auto function = unwind::interpret({{{100}, {200}}, &common, Bytes(bytes)}, kX64);
    ModuleOffset before{99};
    for (const unwind::RuleRow& row : function.rows)
      BOOST_REQUIRE(std::exchange(before, row.start) < row.start);
    BOOST_REQUIRE((before < function.range.end && function.range.end.value <= 200));
    BOOST_REQUIRE(unwind::evaluate(bytes, Registers(kX86), memory, random()).value_or(0) <= UINT32_MAX);
  }
}

BOOST_AUTO_TEST_CASE(folded_frames_can_be_rebuilt_from_the_rest) {
  std::mt19937 random(6);
  for (int round = 0; round < 200; ++round) {
    std::vector<RuntimeAddress> frames;
    for (int part = 0; part < 4; ++part) {
      const size_t period = 1 + (random() % 7);
      for (size_t i = 0, count = period * (random() % 30); i < count; ++i)
        frames.push_back({(part * 10) + (i % period)});
    }
    size_t shown = frames.size();
    size_t end = 0;
    for (const auto [first, count, period] : unwind::find_folds(frames, 12)) {
      BOOST_REQUIRE((first >= end + period && count >= 12 && count % period == 0));
      for (end = first; end < first + count; ++end) BOOST_REQUIRE(frames.at(end) == frames[end - period]);
      shown -= count;
    }
    BOOST_TEST(shown < 4 * (7 + 12));
  }
}

BOOST_AUTO_TEST_SUITE_END()
}  // namespace symres::test
