#pragma once

#include "core/model/debug_info.hpp"
#include "core/pdb/module_reader.hpp"

namespace symres::pdb {

// Opens a PDB's types and variables. `image` holds the code, and cpu_of() must know its CPU. It and
// everything in `context` must outlive the result.
std::unique_ptr<Declarations> open_declarations(const PdbContext& context, const Image& image);

}  // namespace symres::pdb
