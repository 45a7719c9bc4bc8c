#pragma once

#include <llvm/ADT/DenseMap.h>

#include "core/dwarf/dwarf_file.hpp"
#include "core/model/unit_table.hpp"

namespace symres::dwarf {

// Names the function that an entry describes, through its origins and declarations.
class FunctionNames {
 public:
  struct Named {
    FunctionName name;
    bool external = false;
  };

  // `alternate` may be null.
  FunctionNames(DwarfFile& file, DwarfFile* alternate, StringPool& strings)
      : file_(file), alternate_(alternate), strings_(strings) {}

  Named name_of(llvm::DWARFDie entry);
  [[nodiscard]] std::string_view string_of(const std::optional<llvm::DWARFFormValue>& value) const;

 private:
  struct Declaration {
    Named named;
    llvm::DWARFDie entry;  // The last of the chain, which stands in its namespace or class
  };

  [[nodiscard]] llvm::DWARFDie origin_of(llvm::DWARFDie entry) const;
  [[nodiscard]] Declaration declaration_of(llvm::DWARFDie entry) const;
  [[nodiscard]] std::string scope_prefix(llvm::DWARFDie entry) const;
  Named resolve(llvm::DWARFDie entry);

  DwarfFile& file_;
  DwarfFile* alternate_;
  StringPool& strings_;
  llvm::DenseMap<const llvm::DWARFDebugInfoEntry*, Named> inlined_;
};

}  // namespace symres::dwarf
