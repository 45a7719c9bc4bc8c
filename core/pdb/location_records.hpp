#pragma once

#include "core/cpu/cpu.hpp"
#include "core/locations/claims.hpp"
#include "core/pdb/module_reader.hpp"

namespace symres::pdb {

// Says what a procedure's frame-relative offsets count from.
struct FrameBases {
  struct Base {
    uint8_t number = 0;  // As LocationClaim::base
    int32_t offset = 0;
  };
  std::optional<Base> locals;
  std::optional<Base> parameters;
  std::optional<Base> virtual_frame;
  bool has_frame_pointer = false;
};

// Turns the records that say where a variable is into claims.
struct LocationRecords {
  const AddressMap& addresses;
  const Cpu& cpu;
  TypeSource& types;
  FrameBases bases;

  // Adds the claims of an S_DEFRANGE record. `scope` is the variable's code.
  void add_range_record(const Record& record, std::span<const OffsetRange> scope,
                        locations::VariableClaims& variable) const;

  // Holds a record that gives a name, a type and one place for all of its scope.
  struct FixedVariable {
    std::string_view name;
    uint32_t type = 0;
    std::optional<locations::LocationClaim> claim;  // Without a range
  };
  // Returns nothing for a record of another kind.
  [[nodiscard]] std::optional<FixedVariable> fixed_variable_of(const Record& record) const;
};

// Returns whether the record adds a place to the variable of the S_LOCAL before it.
bool is_range_record(const Record& record);

}  // namespace symres::pdb
