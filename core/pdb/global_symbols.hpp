#pragma once

#include "core/pdb/address_map.hpp"
#include "core/pdb/types.hpp"

namespace symres::pdb {

// Reads what a PDB says about a module outside its line tables.
struct GlobalSymbols {
  const PdbFile& pdb;
  const AddressMap& addresses;
  const Layout& layout;
  const Warn& warn;

  // Adds publics, every procedure (folded ones too), thunks, and x86 function bounds.
  void claim_code(SymbolClaims& claims) const;
  void claim_variables(Types& types, SymbolClaims& claims) const;
};

}  // namespace symres::pdb
