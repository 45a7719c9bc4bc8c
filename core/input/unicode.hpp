#pragma once

#include <string>
#include <string_view>

namespace symres {

// Converts UTF-16 to UTF-8. The result is empty if a surrogate lacks its partner.
std::string to_utf8(std::u16string_view text);

bool is_utf8(std::string_view text);

// Returns a spelling that is equal for texts that differ only in letter case, in any script.
std::u32string fold_case(std::string_view utf8);

}  // namespace symres
