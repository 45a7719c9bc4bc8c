#include "core/input/unicode.hpp"

#include <llvm/ADT/ArrayRef.h>
#include <llvm/Support/ConvertUTF.h>
#include <llvm/Support/JSON.h>
#include <llvm/Support/Unicode.h>

namespace symres {

std::string to_utf8(std::u16string_view text) {
  std::string converted;
  llvm::convertUTF16ToUTF8String(
      llvm::ArrayRef(reinterpret_cast<const llvm::UTF16*>(text.data()), text.size()), converted);
  return converted;
}

bool is_utf8(std::string_view text) { return llvm::json::isUTF8(text); }

std::u32string fold_case(std::string_view utf8) {
  std::wstring wide;
  llvm::ConvertUTF8toWide(utf8, wide);
  std::u32string folded;
  for (const wchar_t letter : wide)
    folded += static_cast<char32_t>(llvm::sys::unicode::foldCharSimple(letter));
  return folded;
}

}  // namespace symres
