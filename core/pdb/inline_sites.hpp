#pragma once

#include <span>

#include "core/pdb/module_lines.hpp"

namespace symres::pdb {

// Runs an inline site's binary annotations. `parts` are the starts of its procedure's code: the
// main part, then each separated one. The spans include the code of sites nested in this one.
void decode_inline_site(Bytes annotations, SourcePosition first_line,
                        std::span<const AddressMap::Original> parts, size_t first_part, ModuleLines& module,
                        std::vector<LineSpan>& spans);

}  // namespace symres::pdb
