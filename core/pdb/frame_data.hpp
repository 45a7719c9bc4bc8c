#pragma once

#include "core/model/frame_data.hpp"
#include "core/model/symbol.hpp"
#include "core/pdb/address_map.hpp"

// x86 has no .pdata, but a PDB describes the frame of most functions, even when stripped.
namespace symres::pdb {

// Reads the PDB's frame data. Old FPO records are given the program that they stand for. `names` is the PDB's
// string table.
std::vector<FrameData> read_frame_data(const PdbFile& pdb, const AddressMap& addresses, Bytes names);

void claim_frame_bounds(const PdbFile& pdb, const AddressMap& addresses, SymbolClaims& claims);

}  // namespace symres::pdb
