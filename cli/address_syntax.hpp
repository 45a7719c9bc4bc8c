#pragma once

#include "cli/debugger.hpp"
#include "core/resolve/address_space.hpp"

namespace symres::cli {

// With or without 0x, in either case, also with WinDbg's backtick.
std::optional<uint64_t> parse_hex_address(std::string_view text);

struct ParsedAddress {
  RuntimeAddress address;
  const PlacedModule* module = nullptr;  // If the text named one
};

// Tries a number, `module+offset`, `module!name+offset`, and then an expression if there is a debugger.
tl::expected<ParsedAddress, Miss> parse_address(const std::string& text, const AddressSpace& space,
                                                Debugger* debugger);

}  // namespace symres::cli
