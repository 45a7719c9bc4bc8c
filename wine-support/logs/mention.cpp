#include "wine-support/logs/mention.hpp"

#include <array>

namespace symres::wine {

std::string_view word_for(FoundBy found_by) {
  constexpr std::array kWords = {"backtrace", "exception", "register", "stack-dump",
                                 "trace",     "text",      "sample"};
  return kWords[static_cast<size_t>(found_by)];
}

void Mention::place_in(const ModulePointer& holder) {
  if (!holder) return;
  module = holder;
  if (address && holder->base()) offset = {*address - *holder->base()};
  holder->add_address(offset, role);
}

}  // namespace symres::wine
