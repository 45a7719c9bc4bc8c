#pragma once

#include <memory>

#include "core/model/debug_info.hpp"
#include "core/model/image.hpp"

namespace symres::pdb {

struct PdbFile;

// Presents a PDB as a debug-only image: it has an identity and sections, and no code.
class PdbImage final : public DebugOnlyImage {
 public:
  static bool has_magic(Bytes file);
  static Result<std::unique_ptr<Image>> from_file(const Blob& file);

  PdbImage(Blob blob, std::shared_ptr<const PdbFile> pdb);

  // Returns the path that the linker wrote this file to, or nothing if it is not recorded.
  [[nodiscard]] std::string original_path() const;

  [[nodiscard]] Source source() const override { return Source::pdb; }
  [[nodiscard]] std::unique_ptr<DebugInfo> open_debug_info(const Layout& layout, Warn warn) const override;

 private:
  std::shared_ptr<const PdbFile> pdb_;
};

}  // namespace symres::pdb
