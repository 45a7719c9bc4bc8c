#pragma once

#include <functional>
#include <memory>

#include "core/model/debug_info.hpp"
#include "core/model/image.hpp"

namespace symres::dwarf {

// Calls `accept` with each file that may hold a split unit, until it returns true.
using FindSplitFile =
    std::function<void(const std::string& recorded_path, const std::function<bool(const Image&)>& accept)>;

// Holds what open_debug_info() reads from. The images must outlive the DebugInfo.
struct Inputs {
  const Image* file = nullptr;       // Holds the DWARF
  const Image* alternate = nullptr;  // What dwz moved out of it, if anything
  const Layout* layout = nullptr;    // The layout of the module, which may be another file
  LinkAddress base;                  // What the DWARF calls the module's first byte
  FindSplitFile find_split_file;
  Warn warn;
};

bool has_debug_info(const Image& image);
std::unique_ptr<DebugInfo> open_debug_info(Inputs inputs);

}  // namespace symres::dwarf
