#pragma once

#include <llvm/ADT/DenseMap.h>

#include "core/dwarf/dwarf_file.hpp"
#include "core/model/unit_contents.hpp"

namespace symres::dwarf {

// Names the functions that one unit's DIEs describe, by following their abstract origins and declarations.
class FunctionNames {
 public:
  struct Named {
    FunctionName name;
    bool external = false;
  };

  // Prepares to name the functions of `unit`. `alternate` is the dwz file, and may be null.
  FunctionNames(const Unit& unit, const Nesting& nesting, DwarfFile& file, DwarfFile* alternate,
                StringPool& strings)
      : unit_(unit), nesting_(nesting), file_(file), alternate_(alternate), strings_(strings) {}

  Named of_function(const Die& die) { return resolve({die, &file_}); }
  // Returns the name of the function that an inlined call's DIE stands for. `origin` is the DIE's reference
  // to it.
  Named of_call(const Die& die, Value origin);

 private:
  struct DieRef {
    Die die;
    DwarfFile* file = nullptr;
    SharedUnit* shared = nullptr;  // Null in our own unit
  };
  struct Declaration {
    Named named;
    DieRef last;  // The last of the chain, which stands in its namespace or class
  };

  [[nodiscard]] const Unit& unit_of(const DieRef& placed) const {
    return placed.shared == nullptr ? unit_ : placed.shared->unit();
  }
  [[nodiscard]] DieRef follow(const DieRef& from, Value reference) const;
  [[nodiscard]] DieRef parent_of(const DieRef& inner) const;
  [[nodiscard]] Declaration declaration_of(DieRef placed) const;
  [[nodiscard]] std::string scope_prefix(const DieRef& placed) const;
  Named resolve(const DieRef& placed);

  const Unit& unit_;
  const Nesting& nesting_;
  DwarfFile& file_;
  DwarfFile* alternate_;
  StringPool& strings_;
  uint64_t text_made_ = 0;
  llvm::DenseMap<std::pair<uint32_t, uint64_t>, Named> inlined_;
};

}  // namespace symres::dwarf
