#pragma once

#include "core/locate/file_key.hpp"
#include "core/locate/search_path.hpp"

namespace symres {

// Looks for a file in the user's stores, in the user's folders in case those are stores too, and among
// earlier downloads.
Found find_in_local_stores(const FileKey& file_key, const SearchPath& search);

// Looks for a file as find_in_local_stores() does, and then on the servers. It reports each step to the
// search path's tracer.
Found find_by_id(const FileKey& file_key, const SearchPath& search);

}  // namespace symres
