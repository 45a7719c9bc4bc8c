#pragma once

#include <memory>

#include "core/model/image.hpp"

namespace symres {

// Reads a PE, COFF, ELF, PDB or Breakpad file, which it tells apart by their contents. Errors and warnings
// give the cause without the path.
Result<std::unique_ptr<Image>> read_image(const Blob& file, const Warn& warn);
Result<std::unique_ptr<Image>> open_image(const std::string& path, const Warn& warn);

// Reads an image from a copy of the memory that a process has at `base`.
Result<std::unique_ptr<Image>> read_loaded_image(const Blob& memory, RuntimeAddress base);

// Returns a Warn that puts the file's name before each warning, drops repeats, and passes the rest to `warn`.
Warn warn_about(const std::string& path, Warn warn);

}  // namespace symres
