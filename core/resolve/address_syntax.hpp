#pragma once

#include "core/resolve/address_space.hpp"

namespace symres {

// Parses hexadecimal digits with or without 0x, and with or without WinDbg's backtick between the halves.
std::optional<uint64_t> parse_hex_address(std::string_view text);

struct ParsedAddress {
  RuntimeAddress address;
  const PlacedModule* module = nullptr;  // Set if the text named one
};

using EvaluateExpression = std::function<Result<RuntimeAddress>(const std::string&)>;

// Parses a number, `module+offset` or `module!name+offset`. Other text goes to `evaluate`, unless that is
// empty.
tl::expected<ParsedAddress, Miss> parse_address(const std::string& text, const AddressSpace& space,
                                                const EvaluateExpression& evaluate);

}  // namespace symres
