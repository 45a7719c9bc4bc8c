#pragma once

#include <llvm/ADT/SmallVector.h>

#include "core/pdb/pdb_file.hpp"

namespace symres::pdb {

// Converts a PDB's addresses to module offsets. They are the same unless an optimiser moved blocks of code
// after linking; then the PDB keeps the old layout and an OMAP table of the moves.
class AddressMap {
 public:
  // Represents an offset in the layout that the linker made.
  using Original = uint64_t;
  using Ranges = llvm::SmallVector<OffsetRange, 1>;

  AddressMap(const PdbFile& pdb, const Layout& image);

  [[nodiscard]] bool has_moves() const { return !moves_.empty(); }
  [[nodiscard]] std::optional<Original> original_of(SectionOffset place) const {
    if (place.section == 0 || place.section > sections_.size()) return std::nullopt;
    const OffsetRange section = sections_[place.section - 1].range;
    return place.offset < section.size() ? std::optional(section.begin.value + place.offset) : std::nullopt;
  }
  [[nodiscard]] std::optional<ModuleOffset> offset_of(Original original) const;
  [[nodiscard]] std::optional<ModuleOffset> offset_of(SectionOffset place) const;
  // Returns where the bytes of a range are now. Bytes that the optimiser dropped are left out.
  [[nodiscard]] Ranges ranges_of(Original begin, uint64_t size) const;
  [[nodiscard]] Ranges ranges_of(SectionOffset place, uint64_t size) const;

 private:
  struct Move {
    Original from;
    uint32_t to;  // Zero if dropped
  };

  std::vector<Region> sections_;
  std::vector<Move> moves_;
};

}  // namespace symres::pdb
