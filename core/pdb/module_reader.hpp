#pragma once

#include "core/model/image.hpp"
#include "core/model/unit_contents.hpp"
#include "core/pdb/address_map.hpp"
#include "core/pdb/cross_module_ids.hpp"
#include "core/pdb/functions.hpp"
#include "core/pdb/module_lines.hpp"
#include "core/pdb/types.hpp"

namespace symres::pdb {

// Holds what reading any of a PDB's modules needs.
struct PdbContext {
  const PdbFile& pdb;
  Bytes names;  // The PDB's string table
  const AddressMap& addresses;
  const Layout& layout;
  Types& types;
  CrossModuleIds& imported_ids;
  const Warn& warn;
  std::optional<TlsDirectory> tls;  // It is set only for reading variables
};

// Receives the records of a module that look-ups do not need.
class ModuleVisitor {
 public:
  virtual ~ModuleVisitor() = default;
  // Is called first, with the records that are in no procedure.
  virtual void visit_outer_records(std::span<const Record> records) = 0;
  // Is called when a function has been flattened into the last scopes of `unit`.
  struct Flattened {
    const Function& function;
    const UnitContents& unit;
    std::span<const uint32_t> site_of_scope;  // The first is kNoIndex, for the function itself
    std::span<const RangeMap<uint32_t>::Entry> scope_ranges;
    std::span<const uint32_t> inlinees;  // By site, as indexes in the IPI stream
    const ModuleLines& lines;
  };
  virtual void visit_function(const Flattened& flattened) = 0;
};

// Reads one module's procedures, inline sites and lines. If there are `wanted` offsets, which must be in
// order, it reads only the procedures that hold one.
UnitContents read_module(const PdbContext& context, const ModuleStream& module,
                         ModuleVisitor* visitor = nullptr, std::span<const ModuleOffset> wanted = {});

bool is_variable_in_code(const Record& record, const AddressMap& addresses, const Layout& layout);

// Returns the symbol records of a module, without the signature before them.
Blob read_symbol_records(const PdbFile& pdb, const ModuleStream& module);

}  // namespace symres::pdb
