#pragma once

#include <optional>
#include <vector>

#include "core/model/types.hpp"
#include "core/pdb/container.hpp"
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
    std::vector<uint32_t> record_starts;
  };

  const Container& container_;
  uint32_t stream_;
  uint32_t first_index_ = 0;
  uint32_t end_index_ = 0;
  std::vector<Chunk> chunks_;
};

// Holds the start of a class, union or enumeration record.
struct TagRecord {
  std::string_view name;
  std::string_view unique_name;  // The name again if it has none
  uint64_t size = 0;             // Zero for an enumeration
  uint32_t fields = 0;
  uint32_t underlying_type = 0;  // Of an enumeration
  TypeKind kind = TypeKind::structure;
  bool is_forward_reference = false;
  bool has_unique_name = false;
  bool is_local = false;  // It is defined inside a function
};

// Returns nothing for a record of any other kind.
std::optional<TagRecord> as_tag(const Record& record);

// Returns the size in bytes that an LF_ARRAY record gives.
uint64_t array_size(const Record& record);

}  // namespace symres::pdb
