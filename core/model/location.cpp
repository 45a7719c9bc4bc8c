#include "core/model/location.hpp"

#include <array>

namespace symres {

std::string Symbol::display_name() const {
  if (!name.empty()) return name;
  return ordinal.empty() ? fmt::format("sub_{:x}", entry.value) : ordinal;
}

std::string_view word_for(Match match) {
  constexpr std::array kWords = {"id", "evidence", "unverified"};
  return kWords[static_cast<size_t>(match)];
}

std::string_view word_for(Reason reason) {
  constexpr std::array kWords = {"bad-address", "no-module",        "file-not-found", "bad-file",
                                 "wrong-file",  "unconfirmed-file", "no-symbol"};
  return kWords[static_cast<size_t>(reason)];
}

}  // namespace symres
