#pragma once

#include "core/cache/cache.hpp"
#include "core/locate/wanted.hpp"

// The forms in which a store keeps a file, on disk or behind a server. Errors give the cause alone.
namespace symres {

inline constexpr std::string_view kPointerFile = "file.ptr";
// With this at its root, a store has one more level of folders: a name's first two letters.
inline constexpr std::string_view kTwoTierMark = "index2.txt";

// Unpacks it if it is a CAB file, checks it, and only then gives it its name: in `store`, or in the cache if
// that is empty.
Result<std::string> keep_if_right(const Wanted& wanted, cache::Draft draft, const std::string& store);
Result<std::string> unpack_into_cache(const Wanted& wanted, const std::string& cabinet);

// Follows the text of a file.ptr, which can lead only to a regular file on this machine.
Result<std::string> follow_pointer(const Wanted& wanted, std::string_view text);

}  // namespace symres
