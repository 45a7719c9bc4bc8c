#pragma once

#include "core/locate/search_path.hpp"
#include "core/locate/wanted.hpp"

namespace symres {

// Looks in the user's stores, in their folders in case those are stores too, and among earlier downloads.
Found find_in_local_stores(const Wanted& wanted, const SearchPath& search);

// The same, and then on the servers. It says each step to the search's tracer.
Found find_by_id(const Wanted& wanted, const SearchPath& search);

}  // namespace symres
