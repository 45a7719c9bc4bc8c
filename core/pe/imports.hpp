#pragma once

#include <map>

#include "core/pe/pe_image.hpp"

namespace symres::pe {

struct Import {
  std::string_view name;
  std::string_view library;
  bool delayed = false;
};

// Returns the imports by the offset of their address slot. Names point into the image or into `strings`.
std::map<ModuleOffset, Import> read_imports(const PeImage& image, StringPool& strings);

// Names import address slots `__imp_name`, and the thunks that jump through them `name@import`.
void claim_imports(const PeImage& image, SymbolClaims& claims);

}  // namespace symres::pe
