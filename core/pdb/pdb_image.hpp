#pragma once

#include <memory>

#include "core/model/debug_info.hpp"
#include "core/model/image.hpp"

namespace symres::pdb {

struct PdbFile;

// A PDB seen as a debug-only image: it has an identity and sections, and no code.
class PdbImage final : public Image {
 public:
  static bool has_magic(Bytes file);
  static Result<std::unique_ptr<Image>> from_file(const Blob& file);

  PdbImage(Blob blob, std::shared_ptr<const PdbFile> pdb);

  // `layout` is that of the module, and must outlive the result.
  [[nodiscard]] std::unique_ptr<DebugInfo> open_debug_info(const Layout& layout, Warn warn) const;

  [[nodiscard]] bool has_section(std::string_view /*name*/) const override { return false; }
  [[nodiscard]] Bytes section(std::string_view /*name*/) const override { return {}; }
  [[nodiscard]] bool has_symbol_table() const override { return false; }
  void claim_symbol_table(SymbolClaims& /*claims*/) const override {}
  void claim_loader_tables(SymbolClaims& /*claims*/) const override {}

 private:
  std::shared_ptr<const PdbFile> pdb_;
};

}  // namespace symres::pdb
