#include "cli/compat/symbolizer_syntax.hpp"

#include <array>

namespace symres::cli {
namespace {

std::optional<uint64_t> parse_prefixed_number(std::string_view text) {
  return text.starts_with("0x") || text.starts_with("0X") ? parse_hex(text) : parse_decimal(text);
}

bool set_flag(std::string_view name, SymbolizerOptions& options) {
  struct Flag {
    std::string_view names;
    bool SymbolizerOptions::* member;
    bool value;
  };
  using Self = SymbolizerOptions;
  constexpr std::array<Flag, 12> kFlags = {{{"i inlines inlining inlining=true", &Self::inlines, true},
                                            {"no-inlines inlining=false", &Self::inlines, false},
                                            {"C demangle demangle=true", &Self::demangle, true},
                                            {"no-demangle demangle=false", &Self::demangle, false},
                                            {"a addresses print-address", &Self::addresses, true},
                                            {"p pretty-print", &Self::pretty, true},
                                            {"s basenames", &Self::basenames, true},
                                            {"relative-address", &Self::relative, true},
                                            {"no-debuginfod", &Self::offline, true},
                                            {"debuginfod", &Self::offline, false},
                                            {"h help", &Self::help, true},
                                            {"v version", &Self::version, true}}};
  const auto* const flag =
      std::ranges::find_if(kFlags, [&](const Flag& f) { return is_one_of(name, f.names); });
  if (flag != kFlags.end()) options.*flag->member = flag->value;
  if (is_one_of(name, "f functions")) options.functions = Self::Functions::linkage;
  return flag != kFlags.end() || is_one_of(name, "f functions");
}

template <typename Choice>
bool set_choice(std::string_view value, std::string_view choices, Choice& choice) {
  const std::vector<std::string_view> all = split(choices, " ");
  choice = static_cast<Choice>((std::ranges::find(all, value) - all.begin()) % all.size());
  return is_one_of(value, choices);
}

bool set_value(std::string_view name, std::string_view value, SymbolizerOptions& options) {
  if (is_one_of(name, "e exe obj")) {
    options.file = value;
  } else if (is_one_of(name, "debug-file-directory fallback-debug-path")) {
    options.debug_folders.emplace_back(value);
  } else if (name == "adjust-vma") {
    options.adjustment = parse_prefixed_number(value).value_or(0);
    return parse_prefixed_number(value).has_value();
  } else if (is_one_of(name, "f functions")) {
    return set_choice(value, "none short linkage", options.functions);
  } else if (name == "output-style") {
    return set_choice(value, "LLVM GNU JSON", options.style);
  } else {
    return name == "default-arch";  // The sanitizers give it. It is for files of several machines.
  }
  return true;
}

}  // namespace

Result<SymbolizerOptions> parse_symbolizer_options(std::span<const std::string> words) {
  SymbolizerOptions options;
  for (size_t i = 0; i < words.size(); ++i) {
    const std::string& word = words[i];
    if (!word.starts_with('-') || word == "-") {
      if (word.starts_with('@')) return fail("the option {} is not supported", word);
      options.requests.push_back(word);
      continue;
    }
    std::string_view name = std::string_view(word).substr(word.starts_with("--") ? 2 : 1);
    if (set_flag(name, options)) continue;
    // -ape FILE
    if (!word.starts_with("--") && name.find_first_not_of("aCfipse") == std::string_view::npos) {
      while (!name.empty() && set_flag(name.substr(0, 1), options)) name.remove_prefix(1);
      if (name.empty()) continue;
    }
    const size_t sign = name.find('=');
    const bool is_known = sign != std::string_view::npos
                              ? set_value(name.substr(0, sign), name.substr(sign + 1), options)
                              : i + 1 < words.size() && set_value(name, words[i + 1], options);
    if (sign == std::string_view::npos) ++i;
    if (!is_known) return fail("the option {} is not supported, or lacks its value", word);
  }
  return options;
}

std::string_view symbolizer_help() {
  return R"(Usage: llvm-symbolizer [OPTION...] [REQUEST...]
symres, standing in for llvm-symbolizer. A request is [CODE|DATA] [FILE] ADDRESS. Without any, it
reads them from standard input.

  -e, --exe, --obj FILE            The module of every request
  -i, --inlines; --no-inlines      Print inlined calls, as by default, or not
  -C, --demangle; --no-demangle    Demangle names, as by default, or not
  -f, --functions[=HOW]            none, short or linkage
  -a, --addresses                  Print each address before its answer
  -p, --pretty-print               Print one line for each function
  -s, --basenames                  Print files without their folders
  --output-style=STYLE             LLVM, GNU or JSON
  --relative-address               Addresses count from the image base
  --adjust-vma=OFFSET              Subtract this from each address
  --debug-file-directory=DIR       Search here for debug files too
  --no-debuginfod                  Never use the network
  -h, --help; -v, --version
)";
}

SymbolizerRequest parse_symbolizer_request(std::string_view line, std::string_view file) {
  SymbolizerRequest request{.file = file};
  line = trim(line);
  std::string_view rest = line;
  if (!line.starts_with('0') && set_choice(take_word(rest), "CODE DATA FRAME", request.kind))
    line = trim(rest);
  if (file.empty() && line.starts_with("FILE:")) line.remove_prefix(5);
  if (file.empty() && (line.starts_with('"') || line.starts_with('\''))) {
    const size_t close = line.find(line.front(), 1);
    if (close == std::string_view::npos) return request;
    request.file = line.substr(1, close - 1);
    line.remove_prefix(close + 1);
  } else if (file.empty()) {
    request.file = take_word(line);
  }
  request.address = parse_prefixed_number(take_word(line));
  return request;
}

}  // namespace symres::cli
