#include "cli/options/parser.hpp"

// This is the one file that includes CLI11, which is slow to compile.
#include <CLI/CLI.hpp>

#include "core/base/text.hpp"

namespace symres::cli {
namespace {

void add_to_parser(const Option& option, CLI::App& app) {
  const std::string spelling = (option.letter.empty() ? "--" : "-" + option.letter + ",--") + option.name;
  CLI::Option* added = nullptr;
  if (bool* const* flag = std::get_if<bool*>(&option.variable)) {
    added = *flag == nullptr ? app.set_help_flag(spelling) : app.add_flag(spelling, **flag);
  } else if (std::string* const* text = std::get_if<std::string*>(&option.variable)) {
    added = app.add_option(spelling, **text)->type_name(option.value_name);
  } else {
    added = app.add_option(spelling, *std::get<std::vector<std::string>*>(option.variable))
                ->type_name(option.value_name)
                ->allow_extra_args(false);
  }
  if (!option.excludes.empty()) added->excludes("--" + option.excludes);
  if (!option.choices.empty()) added->check(CLI::IsMember(option.choices));
  if (option.check) {
    added->check([&option](const std::string& value) {
      const auto checked = option.check(value);
      return checked ? "" : checked.error().message;
    });
  }
}

}  // namespace

Result<ParsedWords> parse_words(std::span<const std::string> words, const OptionList& options,
                                const OperandSyntax& operands) {
  if (const auto mark = std::ranges::find(words, "--");
      mark != words.end() && options.passed_through() != nullptr) {
    options.passed_through()->assign(mark + 1, words.end());
    words = {words.begin(), mark};
  }
  CLI::App app;
  // The operands are taken as they stand, because CLI11 would split one that looks like [a,b].
  app.allow_extras()->prefix_command(operands.wraps_program);
  for (const Option& option : options.options()) add_to_parser(option, app);
  try {
    app.parse(std::vector<std::string>(words.rbegin(), words.rend()));
  } catch (const CLI::CallForHelp&) {
    return ParsedWords{.wants_help = true};
  } catch (const CLI::ParseError& error) {
    return fail("{}", error.what());
  }

  ParsedWords parsed;
  bool options_ended = false;
  for (const std::string& word : app.remaining()) {
    if (word == "--" && !std::exchange(options_ended, true)) continue;
    if (!options_ended && word.size() > 1 && word.starts_with('-'))
      return fail("there is no option {}", word);
    parsed.operands.push_back(word);
    options_ended |= operands.wraps_program;
  }
  if (parsed.operands.size() < operands.min) return fail("expected {}", operands.usage);
  if (parsed.operands.size() > operands.max)
    return fail("did not expect '{}'", parsed.operands[operands.max]);
  return parsed;
}

std::string format_options(const OptionList& options) {
  std::string text;
  for (const Option& option : options.options()) {
    const std::string spelling = fmt::format(
        "{}--{} {}", option.letter.empty() ? "" : "-" + option.letter + ",", option.name, option.value_name);
    text += fmt::format("  {:<23} {}\n", spelling, option.summary);
  }
  return text;
}

}  // namespace symres::cli
