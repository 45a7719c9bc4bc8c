#pragma once

#include <mutex>
#include <unordered_map>

#include "core/pdb/pdb_file.hpp"

namespace symres::pdb {

// With link-time code generation, a module may name an inlined function by an id that it imports from another
// module. This class follows such ids. Threads can share it.
class CrossModuleIds {
 public:
  // `names` is the PDB's string table.
  CrossModuleIds(const PdbFile& pdb, Bytes names) : pdb_(pdb), names_(names) {}

  // Returns the index in the IPI stream that a module means by `id`, or zero if it cannot be followed.
  // `subsections` are the module's.
  uint32_t resolve(uint32_t id, Bytes subsections);

 private:
  const std::unordered_map<uint32_t, uint32_t>& exports_of(std::string_view module_name);

  const PdbFile& pdb_;
  Bytes names_;
  std::mutex lock_;
  std::unordered_map<std::string_view, std::unordered_map<uint32_t, uint32_t>> exports_;
};

}  // namespace symres::pdb
