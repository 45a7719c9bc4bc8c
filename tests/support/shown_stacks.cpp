#include "tests/support/shown_stacks.hpp"

#include <span>

namespace symres::test {
namespace {

std::string_view text_after(std::string_view text, std::string_view mark) {
  const size_t at = text.find(mark);
  return at == std::string_view::npos ? text : text.substr(at + mark.size());
}

// Drops a frame's side and address, and the module that LLDB and symres put before a name.
std::string_view description_in(std::string_view frame) {
  for (const std::string_view word : {"unix ", "win64 ", "win32 ", "? ", "0x", "in "}) {
    if (trim(frame).starts_with(word)) frame = text_after(trim(frame), " ");
  }
  frame = trim(frame);
  const size_t end = frame.find_first_of("`!( ");
  return end != std::string_view::npos && contains("`!", frame.substr(end, 1)) ? frame.substr(end + 1)
                                                                               : frame;
}

bool is_frame(const ShownFrame& frame, std::string_view expected) {
  const std::vector<std::string_view> words = split(expected, " ");
  BOOST_REQUIRE_MESSAGE(words.size() == 1 || words.size() == 2, "'" << expected << "' is not a frame");
  return std::ranges::count(split(words[0], "|"), frame.function) != 0 &&
         (words.size() == 1 || words[1] == frame.file || words[1] == frame.file + ":" + frame.line);
}

// A frame that has lost its line is still known by its name.
bool is_of_a_fixture(const ShownFrame& frame) {
  const std::set<std::string> files = {"chain.cpp", "link.cpp", "unixside.c", "mixed.c", "other.c"};
  const std::set<std::string> functions = {"block",      "on_exception", "fault",         "on_apc",
                                           "on_message", "open_window",  "into_stripped", "into_pdb",
                                           "enter",      "main",         "wait_in_unix",  "from_dwarf"};
  return files.contains(frame.file) || functions.contains(frame.function) ||
         frame.function.starts_with("by_");
}

// NOLINTNEXTLINE(misc-no-recursion): each call consumes a frame or an expectation.
bool frames_match(std::span<const ShownFrame> stack, std::span<const std::string> expected, bool may_stop) {
  if (stack.empty() && may_stop) return true;
  if (expected.empty()) return stack.empty();
  if (expected[0] == kMayStop) return frames_match(stack, expected.subspan(1), true);
  if (expected[0] == kForeignFrames) {
    return frames_match(stack, expected.subspan(1), may_stop) ||
           (!stack.empty() && !is_of_a_fixture(stack[0]) &&
            frames_match(stack.subspan(1), expected, may_stop));
  }
  return !stack.empty() && is_frame(stack[0], expected[0]) &&
         frames_match(stack.subspan(1), expected.subspan(1), may_stop);
}

}  // namespace

ShownFrame frame_from(std::string_view description) {
  ShownFrame frame;
  // LLDB 19 names an inlined call after the function that holds it, and LLDB 22 ends the line with the mark.
  std::string_view name = trim(text_after(description, "[inlined] "));
  if (name.empty() || name.starts_with('[') || name.starts_with("at ")) name = description;
  if (name.starts_with("::")) name.remove_prefix(2);
  // GDB puts the module before a function that has no line.
  if (const size_t mark = name.find_first_of("!( "); mark != std::string_view::npos && name[mark] == '!')
    name.remove_prefix(mark + 1);
  frame.function = name.substr(0, name.find_first_of("( +@"));
  if (const size_t at = description.rfind(" at "); at != std::string_view::npos) {
    std::string_view place = description.substr(at + 4);
    place = place.substr(0, place.find(" ["));
    const std::vector<std::string_view> parts = split(place.substr(place.find_last_of("/\\") + 1), ": \r");
    if (!parts.empty()) frame.file = parts[0];
    if (parts.size() > 1) frame.line = parts[1];
  }
  return frame;
}

std::vector<ShownStack> stacks_in(std::string_view text) {
  std::vector<ShownStack> stacks;
  uint64_t last = 0;
  bool frame_goes_on = false;
  for (std::string_view line : split(text, "\n")) {
    for (const std::string_view start : {"(gdb)", "(lldb)", "*", "frame"}) {
      while (trim(line).starts_with(start)) line = trim(line).substr(start.size());
    }
    line = trim(line);
    // symres numbers a frame on its first line, and gives each function that holds an inlined call another.
    if (frame_goes_on) {
      stacks.back().push_back(frame_from(description_in(line)));
      frame_goes_on = line.ends_with(" [inlined]");
      continue;
    }
    const size_t end = line.find_first_of(": ");
    const auto number = line.starts_with('#') ? parse_decimal(line.substr(1, end - 1)) : std::nullopt;
    if (!number || end == std::string_view::npos) continue;
    const std::string_view rest = trim(line.substr(end + 1));
    frame_goes_on = (rest.starts_with("win") || rest.starts_with("unix ")) && rest.ends_with(" [inlined]");
    if (stacks.empty() || *number != last + 1) stacks.emplace_back();
    stacks.back().push_back(frame_from(description_in(rest)));
    last = *number;
  }
  return stacks;
}

bool is_stack(const ShownStack& stack, const Strings& frames) {
  Strings expected;
  for (const std::string& chain : frames) {
    BOOST_REQUIRE(!chain.empty());
    for (const std::string_view frame : split(chain, "<")) expected.emplace_back(trim(frame));
  }
  return frames_match(stack, expected, false);
}

void check_stack(const ShownStack& stack, const Strings& frames) {
  Strings shown;
  for (const ShownFrame& frame : stack)
    shown.push_back(fmt::format("{} {}:{}", frame.function, frame.file, frame.line));
  BOOST_TEST(is_stack(stack, frames),
             "expected:\n  " << join(frames, "\n  ") << "\nand read:\n  " << join(shown, "\n  "));
}

void check_shows(const std::string& text, const Strings& frames) {
  const std::vector<ShownStack> stacks = stacks_in(text);
  BOOST_REQUIRE_MESSAGE(!stacks.empty(), "no stack in:\n" << text);
  BOOST_TEST_CONTEXT(text) { check_stack(*std::ranges::max_element(stacks, {}, &ShownStack::size), frames); }
}

void check_says(const std::string& text, const Strings& phrases) {
  size_t at = 0;
  for (const std::string& phrase : phrases) {
    at = find_whole(text, phrase, at);
    BOOST_REQUIRE_MESSAGE(at != std::string::npos, "no " << phrase << " in:\n" << text);
    at += phrase.size();
  }
}

}  // namespace symres::test
