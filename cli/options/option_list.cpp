#include "cli/options/option_list.hpp"

namespace symres::cli {

Option& OptionList::add(std::string_view spelling, std::string value_name,
                        decltype(Option::variable) variable, std::string summary) {
  const size_t dashes = spelling.find("--");
  return options_.emplace_back(Option{std::string(spelling.substr(1, dashes == 0 ? 0 : 1)),
                                      std::string(spelling.substr(dashes + 2)), std::move(value_name),
                                      std::move(summary), variable});
}

}  // namespace symres::cli
