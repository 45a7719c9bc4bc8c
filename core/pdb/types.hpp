#pragma once

#include <mutex>
#include <unordered_map>

#include "core/pdb/records.hpp"

namespace symres::pdb {

// Looks up the records of the TPI or IPI stream by index. It reads a few at a time, since the streams can be
// huge.
class TypeStream {
 public:
  TypeStream(const Container& container, uint32_t stream);

  // Returns the record of a type index, or nothing if there is none. Its bytes last as long as this object.
  std::optional<Record> record(uint32_t index);
  [[nodiscard]] uint32_t first_index() const { return first_index_; }
  [[nodiscard]] uint32_t end_index() const { return end_index_; }

 private:
  struct Chunk {
    uint32_t first_index = 0;
    uint64_t position = 0;
    std::optional<Blob> bytes;
    std::vector<Record> records;
  };

  const Container& container_;
  uint32_t stream_;
  uint32_t first_index_ = 0;
  uint32_t end_index_ = 0;
  std::vector<Chunk> chunks_;
};

// Reads the little of a PDB's types that symbolizing needs. Threads can share it.
class Types {
 public:
  explicit Types(const Container& container);

  // Returns the qualified name of an inlined function, or an empty string if it is unknown.
  std::string_view function_name(uint32_t id);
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
