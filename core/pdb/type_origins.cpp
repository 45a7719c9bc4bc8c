#include "core/pdb/type_origins.hpp"

#include <llvm/DebugInfo/PDB/Native/RawConstants.h>
#include <llvm/DebugInfo/PDB/Native/RawTypes.h>

#include "core/base/text.hpp"
#include "core/pdb/module_lines.hpp"

namespace symres::pdb {

TypeOrigins::TypeOrigins(const PdbFile& pdb, Bytes names)
    : pdb_(pdb), names_(names), ids_(pdb.container, llvm::pdb::StreamIPI) {
  for (uint32_t id = ids_.first_index(); id < ids_.end_index(); ++id) {
    // Both records hold the type, the file and the line. The linker's form adds a module, counted from one.
    const auto [kind, body] = ids_.record(id).value_or(Record());
    if (kind == llvm::codeview::LF_UDT_MOD_SRC_LINE)
      origins_.try_emplace(body.u32(0), Origin{names.c_string(body.u32(4)), body.u16(12) - 1U});
    if (kind == llvm::codeview::LF_UDT_SRC_LINE)
      origins_.try_emplace(body.u32(0), Origin{ids_.record(body.u32(4)).value_or(Record()).body.c_string(4)});
  }

  using Header = llvm::pdb::TpiStreamHeader;
  const auto header = pdb.container.read(llvm::pdb::StreamTPI, 0, sizeof(Header)).bytes().record<Header>(0);
  if (!header) return;
  const Blob table =
      pdb.container.read(header->HashStreamIndex, static_cast<uint32_t>(header->HashAdjBuffer.Off),
                         header->HashAdjBuffer.Length);
  const Bytes pairs = hash_table_pairs(table.bytes());
  for (uint64_t at = 0; pairs.holds(at, 8); at += 8) reinstated_.insert(pairs.u32(at + 4));
}

TypeOrigins::Origin TypeOrigins::of(uint32_t type) const {
  const auto found = origins_.find(type);
  return found == origins_.end() ? Origin() : found->second;
}

bool TypeOrigins::module_uses(uint32_t module, std::string_view file) {
  const auto [files, added] = files_of_module_.try_emplace(module);
  if (added) {
    const Blob subsections = read_subsections(pdb_, pdb_.modules[module]);
    for_each_subsection(subsections.bytes(), llvm::codeview::DebugSubsectionKind::FileChecksums,
                        [&](Bytes list) {
                          // An entry holds the name, the size and kind of a checksum, and the checksum.
                          for (uint64_t at = 0; list.holds(at, 6); at += align_up(6U + list.u8(at + 4), 4))
                            files->second.insert(to_lower(names_.c_string(list.u32(at))));
                        });
  }
  return !file.empty() && files->second.contains(to_lower(file));
}

}  // namespace symres::pdb
