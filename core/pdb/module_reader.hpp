#pragma once

#include "core/model/unit_contents.hpp"
#include "core/pdb/address_map.hpp"
#include "core/pdb/types.hpp"

namespace symres::pdb {

// Reads one module's procedures, inline sites and lines. `names` is the PDB's string table.
UnitContents read_module(const PdbFile& pdb, const ModuleStream& module, Bytes names,
                         const AddressMap& addresses, const Layout& layout, Types& types, const Warn& warn);

bool is_variable_in_code(const Record& record, const AddressMap& addresses, const Layout& layout);

// Returns the symbol records of a module, without the signature before them.
Blob read_symbol_records(const PdbFile& pdb, const ModuleStream& module);

}  // namespace symres::pdb
