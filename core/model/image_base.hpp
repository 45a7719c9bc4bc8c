#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "core/model/address.hpp"

namespace symres {

enum class BaseMethod : uint8_t { header, symbol, inferred, segments, none };

struct ImageBase {
  LinkAddress address;
  BaseMethod method = BaseMethod::none;
  std::string disagreement;  // Set when two ways give different answers
};

// Holds what a PE, or a file converted from one, says about its base.
struct BaseEvidence {
  std::optional<LinkAddress> header;  // From the optional header
  std::optional<uint32_t> symbol;     // __ImageBase: a COFF symbol has room for the low half only
  std::optional<LinkAddress> text;    // Where .text was linked, if known without the header's base
  uint64_t text_position = 0;         // Its offset in the module if known, else in the file
};

// Returns the base that the best of the evidence gives, and notes any disagreement.
ImageBase choose_image_base(const BaseEvidence& evidence);

bool is_image_base_symbol(std::string_view name);

// word_for() returns the method's keyword for JSON, and describe() returns its text for people.
std::string_view word_for(BaseMethod method);
std::string_view describe(BaseMethod method);

}  // namespace symres
