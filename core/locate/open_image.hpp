#pragma once

#include <memory>

#include "core/model/image.hpp"

namespace symres {

// A PE, COFF, ELF, PDB or Breakpad file, told apart by its contents. Errors and warnings give the cause
// alone.
Result<std::unique_ptr<Image>> read_image(const Blob& file, const Warn& warn);
Result<std::unique_ptr<Image>> open_image(const std::string& path, const Warn& warn);

// From a copy of what a process has at `base`.
Result<std::unique_ptr<Image>> read_loaded_image(const Blob& memory, RuntimeAddress base);

// Puts the file's name before each warning, and drops repeats.
Warn warn_about(const std::string& path, Warn warn);

}  // namespace symres
