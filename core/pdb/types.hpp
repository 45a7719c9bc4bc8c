#pragma once

#include <mutex>
#include <unordered_map>

#include "core/pdb/records.hpp"
#include "core/pdb/type_stream.hpp"

namespace symres::pdb {

// Reads the little of a PDB's types that symbolizing needs. Threads can share it.
class Types {
 public:
  explicit Types(const Container& container);

  // Returns the qualified name of an inlined function, or an empty string if it is unknown.
  std::string_view function_name(uint32_t id);
  // Returns the type index of a function's signature, or zero if it is unknown.
  uint32_t function_type(uint32_t id);
  // Returns the size of a type in bytes, or zero if it is unknown.
  uint64_t size_of(uint32_t type);

 private:
  std::string string_of(uint32_t id);
  uint64_t size_of_definition(std::string_view name);

  std::mutex lock_;
  TypeStream types_;
  TypeStream ids_;
  std::unordered_map<uint32_t, std::string> function_names_;
  std::optional<std::unordered_map<std::string_view, uint64_t>> class_sizes_;
};

}  // namespace symres::pdb
