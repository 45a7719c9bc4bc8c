#pragma once

#include <deque>
#include <functional>
#include <variant>

#include "core/base/result.hpp"

namespace symres::cli {

// Describes one option of a command, and points at the variable that takes its value.
struct Option {
  std::string letter;      // Empty if it has none
  std::string name;        // Without its dashes
  std::string value_name;  // FILE, PID and so on; empty for a flag
  std::string summary;
  std::variant<bool*, std::string*, std::vector<std::string>*> variable;
  std::string excludes;              // The name of an earlier option that cannot be given with this one
  std::vector<std::string> choices;  // If there are any, the value must be one of them
  std::function<Result<void>(const std::string&)> check;
};

// Collects the options that a command declares. `spelling` is "--name" or "-n,--name".
class OptionList {
 public:
  Option& flag(std::string_view spelling, bool& variable, std::string summary) {
    return add(spelling, "", &variable, std::move(summary));
  }
  Option& value(std::string_view spelling, std::string value_name, std::string& variable,
                std::string summary) {
    return add(spelling, std::move(value_name), &variable, std::move(summary));
  }
  // Declares an option that can be given several times.
  Option& values(std::string_view spelling, std::string value_name, std::vector<std::string>& variable,
                 std::string summary) {
    return add(spelling, std::move(value_name), &variable, std::move(summary));
  }
  // Makes the words after `--` go to `variable`, unparsed.
  void pass_through(std::vector<std::string>& variable) { passed_through_ = &variable; }

  [[nodiscard]] const std::deque<Option>& options() const { return options_; }
  [[nodiscard]] std::vector<std::string>* passed_through() const { return passed_through_; }

 private:
  Option& add(std::string_view spelling, std::string value_name, decltype(Option::variable) variable,
              std::string summary);

  std::deque<Option> options_ = {{.letter = "h", .name = "help", .summary = "Print this help"}};
  std::vector<std::string>* passed_through_ = nullptr;
};

}  // namespace symres::cli
