#pragma once

#include "core/process/memory.hpp"
#include "core/resolve/address_space.hpp"

namespace symres::wine {

// Describes the C++ object that holds a pointer to a table of virtual functions.
struct DynamicType {
  std::string name;    // Of its most derived class, as a debugger spells it
  std::string module;  // Whose table it is
  // Where the whole object starts. Without RTTI that is known only for a class that has a single table.
  std::optional<RuntimeAddress> start;
};

// Identifies the object whose pointer to a vftable, in MSVC's ABI, is at `address`.
Result<DynamicType> dynamic_type_at(RuntimeAddress address, Memory& memory, const AddressSpace& space);

}  // namespace symres::wine
