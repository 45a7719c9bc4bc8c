#pragma once

#include "core/base/packed.hpp"

// Large entries of which a reader needs little. Each page has a checksum of its own.
namespace symres::cache {

// `key` says what the entry was made from. Returns the entry's path.
Result<std::string> store_paged(const std::string& name, std::string_view key,
                                const std::vector<std::string_view>& pieces);

struct Paged {
  std::string path;
  Packed contents;  // Empty if the file is cut short
};
// Nothing unless there is such an entry with this key.
std::optional<Paged> find_paged(const std::string& name, std::string_view key);

// The same from the bytes of an entry.
std::optional<Packed> read_paged(const Blob& file, std::string_view key);

}  // namespace symres::cache
