#pragma once

#include <map>
#include <set>
#include <unordered_map>

#include "core/pdb/pdb_file.hpp"
#include "core/pdb/type_stream.hpp"

namespace symres::pdb {

// Says where types were defined. That tells apart the types that several source files give one name.
class TypeOrigins {
 public:
  struct Origin {
    std::string_view file;           // Empty if unknown
    std::optional<uint32_t> module;  // The first that had the definition
  };

  // `names` is the PDB's string table.
  TypeOrigins(const PdbFile& pdb, Bytes names);

  [[nodiscard]] Origin of(uint32_t type) const;
  // Returns whether a module was compiled from a file, or included it.
  bool module_uses(uint32_t module, std::string_view file);
  // Returns whether the incremental linker has marked an older definition as the current one.
  [[nodiscard]] bool is_reinstated(uint32_t type) const { return reinstated_.contains(type); }

 private:
  const PdbFile& pdb_;
  Bytes names_;
  TypeStream ids_;
  std::unordered_map<uint32_t, Origin> origins_;
  std::map<uint32_t, std::set<std::string>> files_of_module_;
  std::set<uint32_t> reinstated_;
};

}  // namespace symres::pdb
