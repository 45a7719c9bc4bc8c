#pragma once

#include <memory>

#include "core/model/debug_info.hpp"

namespace symres::breakpad {

// Presents a Breakpad .sym file as a debug-only image. Its addresses count from the module's base.
class SymImage final : public DebugOnlyImage {
 public:
  static bool has_magic(Bytes file);
  static Result<std::unique_ptr<Image>> from_file(const Blob& file);

  SymImage(Format format, Blob file, Architecture architecture, Identity identity);

  [[nodiscard]] Source source() const override { return Source::breakpad; }
  [[nodiscard]] std::unique_ptr<DebugInfo> open_debug_info(const Layout& layout, Warn warn) const override;
};

// Returns the id by which Breakpad knows a module: a PDB's, or the start of an ELF build-id read as a GUID.
std::string id_of(const Image& image);

}  // namespace symres::breakpad
