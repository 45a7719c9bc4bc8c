#include <ranges>

#include "cli/address_syntax.hpp"
#include "cli/command.hpp"
#include "cli/output/json.hpp"
#include "cli/output/location_text.hpp"
#include "cli/target.hpp"
#include "core/input/text_source.hpp"

namespace symres::cli {
namespace {

constexpr size_t kLongestAddressLine = size_t{1} << 20;

class AddressAnswers {
 public:
  AddressAnswers(const Options& options, Session& session, const Target& target)
      : options_(options),
        session_(session),
        target_(target),
        text_(session.console().has_color(), options.verbose) {}

  [[nodiscard]] int status() const { return failed_ || target_.failure ? kUnusableInput : kSuccess; }

  void answer(const std::string& input) {
    const auto parsed = parse_address(input, target_.space, session_.debugger());
    if (parsed) {
      print(locate(*parsed), input);
      return;
    }
    if (parsed.error().reason == Reason::bad_address) {
      constexpr size_t kLongestQuote = 200;
      session_.console().error(
          fmt::format("bad address '{}': {}", input.substr(0, kLongestQuote), parsed.error().detail));
    }
    print({.miss = parsed.error()}, input);
  }

  void answer_program_counter(Debugger& debugger) {
    const auto pc = debugger.program_counter();
    if (!pc) {
      if (!target_.failure) session_.console().error(pc.error().message);
      failed_ = true;
      return;
    }
    print(target_.space.locate(options_.return_address ? frame_address(pc->given()) : *pc,
                               options_.name_style()),
          "$pc");
  }

  // Answers go out whenever input pauses, so that a program can talk to us through pipes.
  void answer_standard_input() {
    auto source = open_source("-");
    Result<void> outcome = source ? answer_lines(**source) : failure_of(source);
    if (outcome) return;
    session_.console().error("standard input: " + outcome.error().message);
    failed_ = true;
  }

 private:
  Result<void> answer_lines(ByteSource& source) {
    TextSource text(source);
    std::string line;
    while (true) {
      if (!text.is_ready({})) session_.console().flush();
      const auto piece = text.next();
      if (!piece || piece->empty()) {
        answer_line(line);
        return piece.map([](std::string_view) {});
      }
      for (const char c : *piece) {
        if (c == '\n' || c == '\r') {
          answer_line(line);
          line.clear();
        } else if (line.size() < kLongestAddressLine) {
          line += c;
        }
      }
    }
  }

  // A line is one address, which may hold spaces, or a row of numbers.
  void answer_line(std::string_view line) {
    constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
    if (line.starts_with(kByteOrderMark)) line.remove_prefix(kByteOrderMark.size());
    const std::vector<std::string_view> words = split(line, " \t,;");
    if (std::ranges::all_of(words,
                            [](std::string_view word) { return parse_hex_address(word).has_value(); })) {
      for (const std::string_view word : words) answer(std::string(word));
    } else {
      answer(std::string(trim(line)));
    }
  }

  [[nodiscard]] FrameAddress frame_address(RuntimeAddress address) const {
    return options_.return_address ? FrameAddress::return_address(address)
                                   : FrameAddress::program_counter(address);
  }

  [[nodiscard]] Location locate(const ParsedAddress& parsed) const {
    const FrameAddress address = frame_address(parsed.address);
    if (parsed.module != nullptr && parsed.module->holds(address.instruction())) {
      return parsed.module->locate(address, options_.name_style());
    }
    const bool is_offset =
        parsed.is_number && (options_.rva || options_.file_offset) && !target_.space.modules().empty();
    if (!is_offset) return target_.space.locate(address, options_.name_style());

    const PlacedModule& module = target_.space.modules().front();
    std::optional offset = ModuleOffset{parsed.address.value};
    if (options_.file_offset)
      offset = module.open()->module->image().layout().offset_of(FileOffset{parsed.address.value});
    Location location{.return_address = options_.return_address,
                      .miss = Miss{Reason::no_module, "that part of the file is not loaded"}};
    if (offset)
      location = target_.space.locate(frame_address(module.address_of(*offset)), options_.name_style());
    location.address = parsed.address;
    return location;
  }

  void print(Location location, const std::string& input) {
    const bool malformed = location.miss && location.miss->reason == Reason::bad_address;
    const bool nothing_to_search = target_.failure && target_.space.modules().empty();
    if (nothing_to_search && !malformed) location.miss = target_.failure;
    failed_ |= location.miss && location.miss->reason != Reason::no_module &&
               location.miss->reason != Reason::no_symbol;
    if (options_.json) {
      session_.console().print(JsonObject::line([&](JsonObject& json) { write_location(json, location); }));
    } else if (!malformed && !nothing_to_search) {
      print_text(location, location.address ? hex(location.address->value) : input);
    }
  }

  void print_text(const Location& location, const std::string& label) {
    Console& console = session_.console();
    if (options_.brief) {
      console.print(text_.headline(location) + "\n");
      return;
    }
    console.print(text_.address(label) + "  " + text_.headline(location) + "\n");
    const std::string indent(label.size() + 2, ' ');
    for (const Frame& frame : location.frames | std::views::reverse) {
      if (frame.inlined) console.print(indent + "inlined here: " + text_.inlined(frame) + "\n");
    }
    if (const std::string aliases = text_.aliases(location); !aliases.empty())
      console.print(indent + aliases + "\n");
  }

  const Options& options_;
  Session& session_;
  const Target& target_;
  LocationText text_;
  bool failed_ = false;
};

int run_addr(const Options& options, Session& session) {
  if ((options.rva || options.file_offset) &&
      (options.executables.size() != 1 || !options.process.empty() || !options.core.empty())) {
    return bad_usage(session, "addr", "--rva and --file-offset need exactly one -e FILE");
  }
  const auto target = open_target(options, session);
  if (!target) return bad_usage(session, "addr", target.error().message);
  AddressAnswers answers(options, session, *target);
  for (const std::string& operand : options.operands) answers.answer(std::string(trim(operand)));
  if (options.operands.empty() && session.debugger() != nullptr)
    answers.answer_program_counter(*session.debugger());
  if (options.operands.empty() && session.debugger() == nullptr) answers.answer_standard_input();
  return answers.status();
}

}  // namespace

Command addr_command() {
  return {.name = "addr",
          .summary = "What is at these addresses: function, file, line and inlined calls",
          .operands = "[ADDRESS...]",
          .options = {OptionGroup::target, OptionGroup::addresses, OptionGroup::search, OptionGroup::wine,
                      OptionGroup::output},
          .details = R"(An address is hexadecimal, with or without 0x; or module+0x1398; or module!name+0x10.
In a debugger it can also be any expression. With none, addresses come from standard
input in the shell, and the program counter is used in a debugger.

Examples:
  symres addr -e eng.dll --rva 1398
  symres addr -e eng.dll@6ffffc750000 0x6ffffc751398
  symres addr -p 4242 eng+0x1398 'ntdll!NtClose'
  (gdb) symres addr $pc '*(void**)$sp')",
          .run = run_addr};
}

}  // namespace symres::cli
