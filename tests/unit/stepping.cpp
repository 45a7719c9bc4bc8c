#include "core/base/byte_writer.hpp"
#include "core/process/memory_pieces.hpp"
#include "core/unwind/walker.hpp"
#include "tests/support/support.hpp"

namespace symres::test {
namespace {

using unwind::StopReason;
using unwind::UnwindMethod;

constexpr uint64_t kCode = 0x10000;
constexpr uint64_t kStack = 0x80000;
// The code has a function at each of these places, and no unwind table.
constexpr uint64_t kOuter = kCode;
constexpr uint64_t kMiddle = kCode + 0x40;
constexpr uint64_t kInner = kCode + 0x80;

class NoTransitions final : public unwind::Transitions {
 public:
  std::optional<unwind::Step> cross(const unwind::StackFrame& /*frame*/,
                                    const unwind::Stepper& /*stepper*/) override {
    return std::nullopt;
  }
};

// Is a process whose code and stack are built in memory. Its outer function calls the middle one, which calls
// the inner one through a register. Each sets a frame pointer.
class MadeProcess {
 public:
  explicit MadeProcess(const Cpu& cpu)
      : cpu_(cpu), prologue_(cpu == kX64 ? "\x55\x48\x89\xe5" : "\x55\x89\xe5") {
    const std::string call_middle = ByteWriter().u8(0xe8).u32(kMiddle - in_outer()).take();
    put_code(kOuter, prologue_ + call_middle + "\x90\x5d\xc3");
    put_code(kMiddle, prologue_ + "\xff\xd0\x90\x5d\xc3");
    put_code(kInner, prologue_ + "\x53\x90\x5b\x5d\xc3");
  }

  // These are the two return addresses.
  [[nodiscard]] uint64_t in_outer() const { return kOuter + prologue_.size() + 5; }
  [[nodiscard]] uint64_t in_middle() const { return kMiddle + prologue_.size() + 2; }
  // This is the inner function's `nop`, after it has pushed bx.
  [[nodiscard]] uint64_t inner_body() const { return kInner + prologue_.size() + 1; }
  [[nodiscard]] uint64_t slot(uint64_t index) const { return kStack + (index * cpu_.word_size); }

  // Walks a stack that holds `words` from its top.
  [[nodiscard]] unwind::Stack walk(uint64_t pc, std::optional<uint64_t> frame_pointer,
                                   const std::vector<uint64_t>& words) const {
    ByteWriter stack_bytes;
    for (const uint64_t word : words) stack_bytes.integer(word, cpu_.word_size);
    MemoryPieces code({{{kCode}, Bytes(code_)}});
    MemoryPieces stack({{{kStack}, Bytes(stack_bytes.bytes())}});
    const AddressSpace no_modules;
    unwind::RulesCache tables;
    unwind::CodeMap map(no_modules,
                        {{.range = RuntimeRange::of_size({kCode}, code_.size()), .executable = true}}, code,
                        tables);
    Registers registers(cpu_);
    registers.set(Register::pc, pc);
    registers.set(Register::sp, kStack);
    registers.set(Register::bp, frame_pointer);
    registers.set(Register::bx, 0x1111);
    NoTransitions none;
    return unwind::walk(registers, map, stack, none, {.max_frames = 10});
  }

 private:
  void put_code(uint64_t address, const std::string& bytes) {
    code_.replace(address - kCode, bytes.size(), bytes);
  }

  const Cpu& cpu_;
  std::string prologue_;
  std::string code_ = std::string(0x100, '\xcc');
};

using Words = std::vector<uint64_t>;

Words callers_in(const unwind::Stack& stack) {
  Words pcs;
  for (size_t i = 1; i < stack.frames.size(); ++i) pcs.push_back(stack.frames[i].registers.pc().value);
  return pcs;
}

void for_each_cpu(const std::function<void(const MadeProcess&)>& check) {
  for (const Cpu* cpu : all_cpus()) BOOST_TEST_CONTEXT(word_for(cpu->machine)) check(MadeProcess(*cpu));
}

}  // namespace

BOOST_AUTO_TEST_SUITE(stepping_suite)

BOOST_AUTO_TEST_CASE(a_chain_of_frame_pointers_is_followed_past_a_stale_return_address) {
  for_each_cpu([](const MadeProcess& made) {
    const unwind::Stack stack =
        made.walk(made.inner_body(), made.slot(1),
                  {made.in_outer(), made.slot(3), made.in_middle(), 0, made.in_outer()});
    BOOST_TEST(callers_in(stack) == (Words{made.in_middle(), made.in_outer()}));
    BOOST_TEST((stack.frames.at(1).found_by == UnwindMethod::frame_pointer));
    BOOST_TEST(stack.frames.at(1).registers.sp().value == made.slot(3));
    BOOST_TEST(!stack.frames.at(1).registers.get(Register::bx).has_value(),
               "the function may have changed it");
  });
}

BOOST_AUTO_TEST_CASE(no_caller_is_lost_inside_a_prologue) {
  for_each_cpu([](const MadeProcess& made) {
    const Words both = {made.in_middle(), made.in_outer()};
    BOOST_TEST(callers_in(made.walk(kInner, made.slot(1), {made.in_middle(), 0, made.in_outer()})) == both);
    BOOST_TEST(callers_in(made.walk(kInner + 1, made.slot(2),
                                    {made.slot(2), made.in_middle(), 0, made.in_outer()})) == both);
  });
}

BOOST_AUTO_TEST_CASE(an_epilogue_gives_the_registers_that_it_will_pop) {
  for_each_cpu([](const MadeProcess& made) {
    const unwind::Stack stack = made.walk(made.inner_body() + 1, made.slot(1),
                                          {0x2222, made.slot(3), made.in_middle(), 0, made.in_outer()});
    BOOST_TEST(callers_in(stack) == (Words{made.in_middle(), made.in_outer()}));
    BOOST_TEST(stack.frames.at(1).registers.get(Register::bx).value_or(0) == 0x2222);
  });
}

BOOST_AUTO_TEST_CASE(a_call_through_a_null_pointer_has_its_caller_on_top_of_the_stack) {
  for_each_cpu([](const MadeProcess& made) {
    const unwind::Stack stack = made.walk(0, made.slot(1), {made.in_middle(), 0, made.in_outer()});
    BOOST_TEST(callers_in(stack) == (Words{made.in_middle(), made.in_outer()}));
    BOOST_TEST(stack.frames.at(1).registers.get(Register::bx).value_or(0) == 0x1111);
  });
}

BOOST_AUTO_TEST_CASE(a_scan_takes_only_a_word_that_follows_a_call_and_says_that_it_guessed) {
  for_each_cpu([](const MadeProcess& made) {
    const unwind::Stack stack =
        made.walk(made.inner_body(), std::nullopt,
                  {7, kMiddle, made.in_middle() + 1, made.slot(5), made.in_middle(), 0, made.in_outer()});
    BOOST_TEST(callers_in(stack) == (Words{made.in_middle(), made.in_outer()}));
    BOOST_TEST((stack.frames.at(1).found_by == UnwindMethod::scan));
    BOOST_TEST((stack.frames.at(2).found_by == UnwindMethod::frame_pointer),
               "the scan found the saved frame pointer");
  });
}

BOOST_AUTO_TEST_CASE(an_overwritten_or_missing_stack_gives_no_caller) {
  for_each_cpu([](const MadeProcess& made) {
    const unwind::Stack overwritten = made.walk(made.inner_body(), made.slot(1), Words(8, 0x41414141));
    BOOST_TEST((callers_in(overwritten).empty() && overwritten.end.reason == StopReason::no_unwind_info));
    const unwind::Stack missing = made.walk(made.inner_body(), made.slot(1), {});
    BOOST_TEST((callers_in(missing).empty() && missing.end.reason == StopReason::unreadable_stack));
  });
}

BOOST_AUTO_TEST_CASE(a_frame_pointer_that_points_at_itself_ends_the_walk) {
  for_each_cpu([](const MadeProcess& made) {
    BOOST_TEST(callers_in(made.walk(made.inner_body(), made.slot(1), {0, made.slot(1), made.in_middle()})) ==
               Words{made.in_middle()});
  });
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace symres::test
