#pragma once

#include "tests/support/support.hpp"

// Stacks as GDB, LLDB and `symres bt` print them.
namespace symres::test {

struct ShownFrame {
  std::string function;  // Without its signature or offset
  std::string file;      // Without its folder
  std::string line;
};
using ShownStack = std::vector<ShownFrame>;

// Reads "name(arguments) at folder/file:line", with whatever a debugger adds to that.
ShownFrame frame_from(std::string_view description);
// Each run of frames that are numbered one after another.
std::vector<ShownStack> stacks_in(std::string_view text);

// Stands for any number of frames of Wine, libc, the C runtime or the debugger, and for none of a fixture.
inline constexpr const char* kForeignFrames = "...";
// The stack may stop here or at any later frame. What it does show must still be right.
inline constexpr const char* kMayStop = "(may stop)";

// Whether the stack is exactly these frames, from its first to its last. Each is "function", "function file"
// or "function file:line", and several may be joined by " < ". A function may be spelled "one|other".
bool is_stack(const ShownStack& stack, const Strings& frames);
void check_stack(const ShownStack& stack, const Strings& frames);
// Checks the longest stack in the text, which may also have the single frames that announce a stop.
void check_shows(const std::string& text, const Strings& frames);

// Checks that the text has these whole phrases in this order.
void check_says(const std::string& text, const Strings& phrases);

}  // namespace symres::test
