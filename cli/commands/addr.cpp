#include <ranges>

#include "cli/commands/table.hpp"
#include "cli/output/batch_printer.hpp"
#include "cli/output/json.hpp"
#include "cli/output/location_text.hpp"
#include "core/input/line_batches.hpp"
#include "core/input/text_source.hpp"
#include "core/resolve/address_syntax.hpp"

namespace symres::cli {
namespace {

struct AddrOptions {
  bool rva = false;
  bool file_offset = false;
  bool return_address = false;
  bool brief = false;
};

class AddressAnswers {
 public:
  AddressAnswers(const AddrOptions& options, const Invocation& call, const wine::Target& target)
      : options_(options),
        call_(call),
        style_(call.options.output),
        target_(target),
        text_(call.console.has_color(), call.options.output.verbose),
        batch_(call.console) {}

  [[nodiscard]] int status() const { return failed_ || target_.failure ? kUnusableInput : kSuccess; }

  void answer_all(std::span<const std::string_view> inputs) {
    for (const std::string_view input : inputs) {
      if (const auto number = parse_hex_address(input)) {
        numbers_.push_back(*number);
      } else {
        answer_numbers();
        answer_words(std::string(input));
      }
    }
    answer_numbers();
  }

  void answer_program_counter(wine::Debugger& debugger) {
    const auto pc = debugger.program_counter();
    if (!pc) {
      if (!target_.failure) call_.console.error(pc.error().message);
      failed_ = true;
      return;
    }
    print(
        target_.space.locate(options_.return_address ? frame_address(pc->given()) : *pc, style_.name_style()),
        "$pc");
  }

  // Answers the addresses on standard input. It prints whenever input pauses, so that a program can talk to
  // us through pipes.
  void answer_standard_input() {
    auto source = open_source("-");
    Result<void> outcome = source ? answer_lines(**source) : failure_of(source);
    if (outcome) return;
    call_.console.error("standard input: " + outcome.error().message);
    failed_ = true;
  }

 private:
  Result<void> answer_lines(ByteSource& source) {
    TextSource text(source);
    std::vector<std::string_view> inputs;
    const auto answer = [&](std::span<const std::string_view> lines) {
      inputs.clear();
      for (const std::string_view line : lines) split_line(line, inputs);
      answer_all(inputs);
      call_.console.flush();
      return !call_.console.has_failed();
    };
    return read_line_batches(text, answer, "\r\n");
  }

  // Splits a line into inputs. A line is either one address, which may hold spaces, or a row of numbers.
  static void split_line(std::string_view line, std::vector<std::string_view>& inputs) {
    constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
    if (line.starts_with(kByteOrderMark)) line.remove_prefix(kByteOrderMark.size());
    if (!line.empty() && std::ranges::all_of(line, [](char c) { return c >= '0' && c != ';'; })) {
      inputs.push_back(line);
      return;
    }
    const std::vector<std::string_view> words = split(line, " \t,;");
    if (std::ranges::all_of(words,
                            [](std::string_view word) { return parse_hex_address(word).has_value(); })) {
      inputs.insert(inputs.end(), words.begin(), words.end());
    } else {
      inputs.push_back(trim(line));
    }
  }

  void answer_numbers() {
    std::vector<RuntimeAddress> wanted;
    wanted.reserve(numbers_.size());
    for (const uint64_t number : numbers_) {
      if (const auto address = runtime_address(number)) wanted.push_back(*address);
    }
    target_.space.prepare(wanted);
    Location location;
    batch_.print(numbers_, [&](size_t i, std::string& out) {
      locate_number(numbers_[i], location);
      add_answer(out, location, "");
    });
    numbers_.clear();
  }

  void answer_words(const std::string& input) {
    EvaluateExpression evaluate;
    if (call_.debugger() != nullptr)
      evaluate = [&](const std::string& text) { return call_.debugger()->evaluate(text); };
    const auto parsed = parse_address(input, target_.space, evaluate);
    if (parsed) {
      const FrameAddress address = frame_address(parsed->address);
      const bool is_placed = parsed->module != nullptr && parsed->module->holds(address.instruction());
      print(is_placed ? parsed->module->locate(address, style_.name_style())
                      : target_.space.locate(address, style_.name_style()),
            input);
      return;
    }
    if (parsed.error().reason == Reason::bad_address) {
      constexpr size_t kLongestQuote = 200;
      call_.console.error(
          fmt::format("bad address '{}': {}", input.substr(0, kLongestQuote), parsed.error().detail));
    }
    print({.miss = parsed.error()}, input);
  }

  [[nodiscard]] FrameAddress frame_address(RuntimeAddress address) const {
    return options_.return_address ? FrameAddress::return_address(address)
                                   : FrameAddress::program_counter(address);
  }

  // Converts a number as --rva or --file-offset says. Returns nothing for a part of the file that is not
  // loaded.
  [[nodiscard]] std::optional<RuntimeAddress> runtime_address(uint64_t number) const {
    if ((!options_.rva && !options_.file_offset) || target_.space.modules().empty())
      return RuntimeAddress{number};
    const PlacedModule& module = target_.space.modules().front();
    const auto offset = options_.rva ? ModuleOffset{number}
                                     : module.open()->module->image().layout().offset_of(FileOffset{number});
    return offset ? std::optional(module.address_of(*offset)) : std::nullopt;
  }

  void locate_number(uint64_t number, Location& location) const {
    if (const auto address = runtime_address(number)) {
      target_.space.locate(frame_address(*address), style_.name_style(), location);
    } else {
      location = {.return_address = options_.return_address,
                  .miss = Miss{Reason::no_module, "that part of the file is not loaded"}};
    }
    location.address = {number};
  }

  void print(Location location, std::string_view input) {
    std::string out;
    add_answer(out, location, input);
    call_.console.print(out);
  }

  void add_answer(std::string& out, Location& location, std::string_view input) {
    const bool malformed = location.miss && location.miss->reason == Reason::bad_address;
    const bool nothing_to_search = target_.failure && target_.space.modules().empty() && !location.has_name();
    if (nothing_to_search && !malformed) location.miss = target_.failure;
    failed_ |= location.miss && location.miss->reason != Reason::no_module &&
               location.miss->reason != Reason::no_symbol;
    if (style_.json) {
      out += JsonObject::line([&](JsonObject& json) { write_location(json, location); });
    } else if (!malformed && !nothing_to_search) {
      options_.brief ? text_.add_headline(out, location) : add_text(out, location, input);
      out += '\n';
    }
  }

  void add_text(std::string& out, const Location& location, std::string_view input) {
    label_.clear();
    location.address ? append_hex(label_, location.address->value) : void(label_ = input);
    text_.add_address(out, label_);
    text_.add_headline(out += "  ", location);
    const auto next_line = [&]() -> std::string& { return (out += '\n').append(label_.size() + 2, ' '); };
    for (const Frame& frame : location.frames | std::views::reverse) {
      if (frame.inlined) text_.add_inlined(next_line() += "inlined here: ", frame);
    }
    if (const std::string aliases = text_.aliases(location); !aliases.empty()) next_line() += aliases;
  }

  const AddrOptions& options_;
  const Invocation& call_;
  OutputStyle style_;
  const wine::Target& target_;
  LocationText text_;
  BatchPrinter batch_;
  bool failed_ = false;
  std::vector<uint64_t> numbers_;  // Not answered yet
  std::string label_;
};

class AddrCommand final : public Command {
 public:
  void declare_options(OptionList& options, SharedOptions& shared) override {
    shared.declare_target(options);
    options.flag("--rva", own_.rva, "Addresses are offsets into the one -e module");
    options.flag("--file-offset", own_.file_offset, "Addresses are offsets into the one -e module's file")
        .excludes = "rva";
    options.flag("--return-address", own_.return_address, "Look up the call, not the instruction after it");
    options.flag("--brief", own_.brief, "One line per address, without the address");
    shared.declare_kernel(options);
    shared.declare_search(options);
    shared.declare_wine(options);
    shared.declare_output(options);
  }

  int run(const Invocation& call) override {
    const wine::TargetRequest& request = call.options.target;
    if ((own_.rva || own_.file_offset) && (request.files.size() != 1 || request.names_process()))
      return call.bad_usage("--rva and --file-offset need exactly one -e FILE");
    const KernelRequest& kernel = call.options.kernel;
    const bool names_kernel = !kernel.kallsyms.empty() || !kernel.vmlinux.empty();
    auto target = names_kernel && request.empty() ? wine::Target() : call.open_target();
    if (!target) return call.bad_usage(target.error().message);
    if (const auto added =
            names_kernel ? add_kernel(kernel, call.workspace.modules(), target->space) : Result<void>();
        !added) {
      call.console.error(added.error().message);
      target->failure = {Reason::bad_file, added.error().message};
    }

    AddressAnswers answers(own_, call, *target);
    std::vector<std::string_view> inputs;
    inputs.reserve(call.operands.size());
    for (const std::string& operand : call.operands) inputs.push_back(trim(operand));
    answers.answer_all(inputs);
    if (call.operands.empty() && call.debugger() != nullptr) answers.answer_program_counter(*call.debugger());
    if (call.operands.empty() && call.debugger() == nullptr) answers.answer_standard_input();
    return answers.status();
  }

 private:
  AddrOptions own_;
};

}  // namespace

CommandInfo addr_command() {
  return {.name = "addr",
          .summary = "What is at these addresses: function, file, line and inlined calls",
          .operands = {.usage = "[ADDRESS...]", .takes_expressions = true},
          .details = R"(An address is hexadecimal, with or without 0x; or module+0x1398; or module!name+0x10.
In a debugger it can also be any expression. With none, addresses come from standard
input in the shell, and the program counter is used in a debugger.

Examples:
  symres addr -e eng.dll --rva 1398
  symres addr -e eng.dll@6ffffc750000 0x6ffffc751398
  symres addr -p 4242 eng+0x1398 'ntdll!NtClose'
  (gdb) symres addr $pc '*(void**)$sp')",
          .make = make_command<AddrCommand>};
}

}  // namespace symres::cli
