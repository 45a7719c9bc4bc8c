#pragma once

#include "core/base/packed.hpp"

// Paged entries are large cache entries of which a reader needs little. Each page has a checksum of its own.
namespace symres::cache {

// Stores `pieces` as one paged entry, and returns its path. `key` says what the entry was made from.
Result<std::string> store_paged(const std::string& name, std::string_view key,
                                const std::vector<std::string_view>& pieces);

struct Paged {
  std::string path;
  Packed contents;  // Empty if the file is cut short
};
// Returns the paged entry of this name, or nothing if it is missing or has another key.
std::optional<Paged> find_paged(const std::string& name, std::string_view key);

// Returns the contents of a paged entry that is already mapped, or nothing if it has another key.
std::optional<Packed> read_paged(const Blob& file, std::string_view key);

}  // namespace symres::cache
