#pragma once

#include "core/companion/options.hpp"
#include "core/resolve/address_space.hpp"

namespace symres::wine {

// Finds the state of the copy of GCC's runtime that emulates a module's thread-local variables. There is none
// while its DLLs have yet to be loaded, or if its code is not recognised.
std::optional<companion::EmulatedTls> find_emulated_tls(const AddressSpace& space, const PlacedModule& user);

// Returns whether a module of this name can hold a part of that runtime.
bool is_gcc_runtime(std::string_view name);

}  // namespace symres::wine
