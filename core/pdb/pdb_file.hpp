#pragma once

#include <llvm/DebugInfo/PDB/Native/RawConstants.h>

#include "core/model/image.hpp"
#include "core/pdb/container.hpp"

namespace symres::pdb {

// Gives an address in CodeView's form: a section, counted from one, and an offset in it.
struct SectionOffset {
  uint16_t section = 0;
  uint32_t offset = 0;
};

// Locates one object file's stream of symbols and lines.
struct ModuleStream {
  uint16_t stream = UINT16_MAX;
  uint32_t symbols_size = 0;
  uint64_t lines_offset = 0;
  uint32_t lines_size = 0;
  std::string_view name;  // The object file's path
};

struct Contribution {
  SectionOffset start;
  uint32_t size = 0;
  uint16_t module = 0;
};

// Holds what the PDB and DBI streams say: whose PDB this is, and where everything else lies.
struct PdbFile {
  Container container;
  Identity identity;
  Machine machine = Machine::other;
  uint32_t symbol_records = UINT32_MAX;  // Stream numbers
  uint32_t names = UINT32_MAX;
  bool is_incremental = false;  // The linker updates it in place, and leaves old types behind
  bool is_fastlink = false;     // Its types and variables stay in the object files
  Blob module_list;             // Holds the modules' names
  std::vector<ModuleStream> modules;
  Range<FileOffset> contributions;  // In the DBI stream
  std::vector<uint16_t> debug_streams;

  void for_each_contribution(const std::function<void(const Contribution&)>& visit) const;
  [[nodiscard]] Blob read_debug_stream(llvm::pdb::DbgHeaderType type) const;
  [[nodiscard]] std::vector<Region> read_sections(llvm::pdb::DbgHeaderType type) const;
};

Result<PdbFile> read_pdb_file(Blob file);

// Returns the pairs of 32-bit keys and values in the hash table that starts `table`.
Bytes hash_table_pairs(Bytes table);

}  // namespace symres::pdb
