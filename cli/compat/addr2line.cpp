#include <getopt.h>

#include <charconv>

#include "cli/compat/tools.hpp"
#include "cli/output/batch_printer.hpp"
#include "core/resolve/symbol_search.hpp"

namespace symres::cli {
namespace {

constexpr std::string_view kAddr2lineHelp = R"(Usage: addr2line [OPTION...] [ADDRESS...]
symres, standing in for GNU addr2line. Without addresses, it reads them from standard input.

  -e, --exe=FILE       The module; default a.out
  -a, --addresses      Print each address before its answer
  -f, --functions      Print the names of functions
  -i, --inlines        Print the functions that the code was inlined into
  -p, --pretty-print   Print one line for each function
  -s, --basenames      Print files without their folders
  -C, --demangle       Demangle names
  -j, --section=NAME   Addresses are offsets into this section
  -h, --help; -v, --version
)";

struct Addr2lineOptions {
  std::string file = "a.out";
  std::string section;
  std::string flags;  // The letters of those given
  std::vector<std::string> addresses;

  [[nodiscard]] bool has(char flag) const { return flags.find(flag) != std::string::npos; }
};

// Parses the command line with getopt, so that abbreviations and clustered flags work as in GNU addr2line.
Result<Addr2lineOptions> parse_addr2line(std::vector<std::string> words) {
  constexpr std::array<option, 11> kLong = {{{"addresses", no_argument, nullptr, 'a'},
                                             {"basenames", no_argument, nullptr, 's'},
                                             {"demangle", optional_argument, nullptr, 'C'},
                                             {"exe", required_argument, nullptr, 'e'},
                                             {"functions", no_argument, nullptr, 'f'},
                                             {"inlines", no_argument, nullptr, 'i'},
                                             {"pretty-print", no_argument, nullptr, 'p'},
                                             {"section", required_argument, nullptr, 'j'},
                                             {"help", no_argument, nullptr, 'h'},
                                             {"version", no_argument, nullptr, 'v'}}};
  words.insert(words.begin(), "addr2line");
  std::vector<char*> arguments;
  arguments.reserve(words.size());
  for (std::string& word : words) arguments.push_back(word.data());
  Addr2lineOptions options;
  const auto count = static_cast<int>(arguments.size());
  for (int flag = 0;
       (flag = ::getopt_long(count, arguments.data(), ":aCe:fij:pshHvV", kLong.data(), nullptr)) != -1;) {
    const std::string given =
        optopt != 0 && flag == '?' ? fmt::format("-{:c}", optopt) : arguments[optind - 1];
    if (flag == ':') return fail("{} needs a value", given);
    const bool is_other_style = flag == 'C' && optarg != nullptr && !is_one_of(optarg, "auto gnu-v3 rust");
    if (flag == '?' || is_other_style) return fail("the option {} is not supported", given);
    if (flag == 'e') options.file = optarg;
    if (flag == 'j') options.section = optarg;
    options.flags += static_cast<char>(flag);
  }
  options.addresses.assign(arguments.begin() + optind, arguments.end());
  for (const std::string& word : options.addresses) {
    if (word.starts_with('@')) return fail("the option {} is not supported", word);
  }
  return options;
}

class Addr2line {
 public:
  Addr2line(const Addr2lineOptions& options, Module& module, uint64_t origin, Console& console)
      : options_(options), module_(module), origin_(origin), batch_(console) {}

  void answer(std::span<const std::string_view> requests) {
    std::vector<uint64_t> addresses;
    std::vector<ModuleOffset> offsets;
    for (const std::string_view request : requests) {
      const ModuleOffset offset{addresses.emplace_back(address_in(trim(request))) - origin_};
      if (offset.value < module_.image().layout().size) offsets.push_back(offset);
    }
    module_.prepare(offsets);
    batch_.print(addresses, [&](size_t i, std::string& out) { add_answer(out, addresses[i]); });
  }

 private:
  // Parses a leading number, or else SYMBOL[+OFFSET]. Anything else gives zero, including the comma that perf
  // sends to mark the end of a request.
  [[nodiscard]] uint64_t address_in(std::string_view text) const {
    const auto number_in = [](std::string_view digits, int radix) {
      const bool has_prefix = digits.starts_with("0x") || digits.starts_with("0X");
      uint64_t value = 0;
      std::from_chars(digits.data() + (has_prefix ? 2 : 0), digits.data() + digits.size(), value,
                      has_prefix ? 16 : radix);
      return value;
    };
    const size_t plus = std::min(text.find('+'), text.size());
    const auto first = static_cast<unsigned char>(text.empty() ? '0' : text.front());
    const bool is_name =
        (std::isalpha(first) != 0 || first == '_') && (plus != text.size() || std::isxdigit(first) == 0);
    if (!is_name) return number_in(text, 16);
    const std::string name(trim(text.substr(0, plus)));
    const auto starts = name.find_first_of("*?[") == std::string::npos ? find_symbols(module_, name)
                                                                       : std::vector<ModuleOffset>();
    return starts.empty() ? 0
                          : origin_ + starts.front().value +
                                number_in(trim(text.substr(std::min(plus + 1, text.size()))), 10);
  }

  void add_answer(std::string& out, uint64_t address) {
    const bool is_pretty = options_.has('p');
    if (options_.has('a')) {
      const size_t start = out.size();
      append_hex(out, address);
      const size_t digits = size_t{2} * module_.image().architecture().address_size;
      out.insert(start + 2, digits - std::min(digits, out.size() - start - 2), '0');
      out += is_pretty ? ": " : "\n";
    }
    const ModuleOffset offset{address - origin_};
    location_.frames.clear();
    // The comma that perf sends parses as zero, and must never get a name.
    if (address != 0 || !options_.section.empty() || module_.image().layout().base.method == BaseMethod::none)
      module_.explain(offset, options_.has('C') ? NameStyle::as_gnu : NameStyle::undecorated, location_);
    if (location_.frames.empty()) {
      if (options_.has('f')) out += is_pretty ? "?? " : "??\n";
      out += "??:0\n";
    }
    for (const Frame& frame : location_.frames) {
      if (is_pretty && &frame != location_.frames.data()) out += " (inlined by) ";
      add_frame(out, frame);
      if (!options_.has('i')) break;
    }
  }

  void add_frame(std::string& out, const Frame& frame) const {
    if (options_.has('f')) {
      append_printable(out, frame.function.empty() ? "??" : frame.function);
      out += options_.has('p') ? " at " : "\n";
    }
    const std::string_view file = options_.has('s') ? base_name(frame.file) : frame.file;
    append_printable(out, file.empty() ? "??" : file);
    frame.line == 0 ? void(out += ":?") : append_decimal(out += ':', frame.line);
    out += '\n';
  }

  const Addr2lineOptions& options_;
  Module& module_;
  uint64_t origin_;  // The address that requests use for the module's first byte
  BatchPrinter batch_;
  Location location_;
};

}  // namespace

int run_as_addr2line(std::span<const std::string> words, Console& console, wine::Workspace& workspace) {
  const auto refuse = [&](const std::string& why) {
    console.error("addr2line: " + why);
    return kUnusableInput;
  };
  const auto options = parse_addr2line({words.begin(), words.end()});
  if (!options) return refuse(options.error().message);
  if (const std::string flags = to_lower(options->flags); contains(flags, "h") || contains(flags, "v")) {
    console.print(contains(flags, "h") ? kAddr2lineHelp : "addr2line (symres) " SYMRES_VERSION "\n");
    return kSuccess;
  }
  workspace.begin_command({}, DownloadPolicy::on_need);
  const auto module = workspace.modules().open(options->file);
  if (!module) return refuse(fmt::format("{}: {}", options->file, module.error().message));
  const Layout& layout = (*module)->image().layout();
  const Region* section = layout.section_named(options->section);
  if (section == nullptr && !options->section.empty())
    return refuse(fmt::format("{}: it has no section {}", options->file, options->section));
  const uint64_t origin =
      options->section.empty() ? layout.base.address.value : 0 - section->range.begin.value;
  Addr2line tool(*options, **module, origin, console);
  return answer_requests(options->addresses, console, [&](auto requests) { tool.answer(requests); })
             ? kSuccess
             : kUnusableInput;
}

}  // namespace symres::cli
