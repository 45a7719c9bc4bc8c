#pragma once

#include "core/pdb/type_stream.hpp"

namespace symres::pdb {

// Adds the entries of a field list and its continuations to `type`, as the records give them: types are plain
// type indexes, and members have no sizes. Returns false if the list is damaged; what precedes the damage is
// kept.
bool read_field_list(TypeStream& stream, uint32_t index, Type& type);

}  // namespace symres::pdb
