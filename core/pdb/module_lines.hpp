#pragma once

#include <set>
#include <unordered_map>

#include <llvm/DebugInfo/CodeView/CodeView.h>
#include "core/model/unit_contents.hpp"
#include "core/pdb/address_map.hpp"

namespace symres::pdb {

inline Blob read_subsections(const PdbFile& pdb, const ModuleStream& module) {
  return pdb.container.read(module.stream, module.lines_offset, module.lines_size);
}

// Calls `visit` with the body of each of a module's subsections of one kind.
template <typename Visit>
void for_each_subsection(Bytes bytes, llvm::codeview::DebugSubsectionKind kind, Visit visit) {
  while (bytes.holds(8, bytes.u32(4))) {
    const Bytes body = bytes.slice(8, bytes.u32(4));
    if (bytes.u32(0) == static_cast<uint32_t>(kind)) visit(body);
    bytes = bytes.slice(8 + align_up(body.size(), 4));
  }
}

// Describes a run of code on one line, in the linker's layout.
struct LineSpan {
  AddressMap::Original begin = 0;
  AddressMap::Original end = 0;
  SourcePosition position;
};

// Reads the C13 line information of one module: its files, its functions' lines, and the first line of each
// function that it inlined.
class ModuleLines {
 public:
  // Reads a module's C13 subsections. `names` is the PDB's string table. File names are added to `files` as
  // they are met.
  ModuleLines(Bytes subsections, Bytes names, const AddressMap& addresses,
              std::vector<std::string_view>& files);

  // Returns the functions' lines, at their offsets in the linker's layout.
  [[nodiscard]] const RangeMap<SourcePosition>& lines() const { return lines_; }
  [[nodiscard]] SourcePosition start_of_inlinee(uint32_t id) const;
  // Returns the index in `files` of a file, which CodeView names by the offset of its checksum.
  uint32_t file_at(uint32_t checksum_offset);

 private:
  void read_lines(Bytes body, const AddressMap& addresses,
                  std::vector<RangeMap<SourcePosition>::Entry>& lines);
  void read_inlinees(Bytes body);

  Bytes names_;
  Bytes checksums_;
  std::vector<std::string_view>& files_;
  std::unordered_map<uint32_t, uint32_t> file_indexes_;
  std::unordered_map<uint32_t, SourcePosition> inlinees_;
  std::set<AddressMap::Original> described_;
  RangeMap<SourcePosition> lines_;
};

// Returns `line`, or zero for the markers that tell a debugger to step over or into compiler-made code.
uint32_t real_line(uint32_t line);

}  // namespace symres::pdb
