#pragma once

#include <llvm/ADT/DenseMap.h>

#include "core/dwarf/dwarf_file.hpp"
#include "core/model/unit_contents.hpp"

namespace symres::dwarf {

// Names the functions that one unit's entries describe, through their origins and declarations.
class FunctionNames {
 public:
  struct Named {
    FunctionName name;
    bool external = false;
  };

  // `alternate` may be null.
  FunctionNames(const Unit& unit, const Nesting& nesting, DwarfFile& file, DwarfFile* alternate,
                StringPool& strings)
      : unit_(unit), nesting_(nesting), file_(file), alternate_(alternate), strings_(strings) {}

  Named of_function(const Entry& entry) { return resolve({entry, &file_}); }
  // `origin` is that entry's reference to what was inlined.
  Named of_call(const Entry& entry, Value origin);

 private:
  struct Placed {
    Entry entry;
    DwarfFile* file = nullptr;
    SharedUnit* shared = nullptr;  // Null in our own unit
  };
  struct Declaration {
    Named named;
    Placed last;  // The last of the chain, which stands in its namespace or class
  };

  [[nodiscard]] const Unit& unit_of(const Placed& placed) const {
    return placed.shared == nullptr ? unit_ : placed.shared->unit();
  }
  [[nodiscard]] Placed follow(const Placed& from, Value reference) const;
  [[nodiscard]] Placed around(const Placed& inner) const;
  [[nodiscard]] Declaration declaration_of(Placed placed) const;
  [[nodiscard]] std::string scope_prefix(const Placed& placed) const;
  Named resolve(const Placed& placed);

  const Unit& unit_;
  const Nesting& nesting_;
  DwarfFile& file_;
  DwarfFile* alternate_;
  StringPool& strings_;
  uint64_t text_made_ = 0;
  llvm::DenseMap<std::pair<uint32_t, uint64_t>, Named> inlined_;
};

}  // namespace symres::dwarf
