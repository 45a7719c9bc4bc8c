#include "wine-support/logs/dialects/table.hpp"
#include "wine-support/logs/dialects/tool_wording.hpp"
#include "wine-support/logs/text/scan.hpp"

namespace symres::wine {
namespace {

// Reads the report of Dr. MinGW and its exchndl.dll:
// easel.exe caused an Access Violation at location 00007FFB2E1641C7 in module brush.dll Reading from ...
// AddrPC           Params
// 00007FFB2E1641C7 0000000000000000 000001F2A0C41E60 0000000000000004  brush.dll!0x141c7
// 00007FFB2E15E90D 000001F2A0C41E60 0000000000000001 0000000000000000  brush.dll!fill+0x1d  [fill.c @ 12]
class DrMingwDialect final : public Dialect {
 public:
  using Dialect::Dialect;

  bool read_line(std::string_view line) override {
    if (const auto what = after(line, " caused a"); what && contains(*what, " at location ")) {
      const std::string_view words =
          what->substr(what->find(' '), what->find(" at location ") - what->find(' '));
      const auto pc = hex_after(*what, " at location ", 8);
      if (!pc) return false;
      stack_.begin_crash(exception_in(words), RuntimeAddress{*pc}, exception_code_in(words));
      if (const auto access = access_in(*what)) stack_.refine(*access);
      note_program(line.substr(0, line.find(" caused a")));
      std::string_view module = trim(after(*what, " in module ").value_or(""));
      module = module.substr(
          0, std::min({module.find(" Reading "), module.find(" Writing "), module.find(" DEP ")}));
      if (module.ends_with('.')) module.remove_suffix(1);
      stack_.add(StatedFrame{RuntimeAddress{*pc}, module});
      is_first_stack_ = true;
      return true;
    }
    if (contains(line, "AddrPC ") && contains(line, " Params")) {
      // The other threads' stacks follow the crashed one's.
      std::exchange(is_first_stack_, false) ? stack_.begin_crashed_stack() : stack_.end_report();
      want_lines(kLongestGap);
      return true;
    }
    return wants_next_line() && read_frame(line);
  }

 private:
  // Some lines of source code follow a frame whose file it has found.
  static constexpr uint64_t kLongestGap = 8;

  // Without a folder, only the last word is surely the name's and not a prefix's.
  void note_program(std::string_view text) {
    const std::string_view name = contains(text, "\\") ? base_name(text) : text.substr(text.rfind(' ') + 1);
    if (to_lower(name).ends_with(".exe")) log_.context().try_emplace("game", name);
  }

  bool read_frame(std::string_view line) {
    std::vector<uint64_t> words;
    while (words.size() < 4 && !line.empty()) {
      const auto value = take_hex(line, 8);
      if (value) words.push_back(*value);
      if (!value && (!words.empty() || take_word(line).empty())) return false;
    }
    if (words.size() < 4) return false;
    want_lines(kLongestGap);
    StatedFrame frame{RuntimeAddress{words.front()}};
    read_call_site(take_last_position(line, '[', " @ ", frame), frame);
    if (std::string_view rest = frame.name; rest.starts_with("0x")) {
      frame.offset = {take_hex(rest).value_or(0)};
      frame.name = trim(rest);
    }
    stack_.add(frame);
    return true;
  }

  StackRun stack_{log_, kLongestGap};
  bool is_first_stack_ = true;
};

}  // namespace

DialectInfo drmingw_dialect() {
  return {.name = "Dr. MinGW",
          .priority = 54,
          .prefilter = {.markers = {" at location ", "AddrPC "}},
          .make = make_dialect<DrMingwDialect>};
}

}  // namespace symres::wine
