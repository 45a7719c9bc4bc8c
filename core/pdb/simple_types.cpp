#include "core/pdb/simple_types.hpp"

#include <llvm/DebugInfo/CodeView/TypeIndex.h>

#include <algorithm>
#include <array>

namespace symres::pdb {
namespace {

using Simple = llvm::codeview::SimpleTypeKind;

struct SimpleType {
  Simple kind;
  std::string_view name;
  uint8_t size;
  Encoding encoding;
};

constexpr auto kSimpleTypes = std::to_array<SimpleType>({
    {Simple::Int32, "int", 4, Encoding::signed_integer},
    {Simple::UInt32, "unsigned int", 4, Encoding::unsigned_integer},
    {Simple::NarrowCharacter, "char", 1, Encoding::signed_char},
    {Simple::SignedCharacter, "signed char", 1, Encoding::signed_char},
    {Simple::UnsignedCharacter, "unsigned char", 1, Encoding::unsigned_char},
    {Simple::SByte, "signed char", 1, Encoding::signed_char},
    {Simple::Byte, "unsigned char", 1, Encoding::unsigned_char},
    {Simple::WideCharacter, "wchar_t", 2, Encoding::unicode_char},
    {Simple::Character8, "char8_t", 1, Encoding::unicode_char},
    {Simple::Character16, "char16_t", 2, Encoding::unicode_char},
    {Simple::Character32, "char32_t", 4, Encoding::unicode_char},
    {Simple::Int16Short, "short", 2, Encoding::signed_integer},
    {Simple::UInt16Short, "unsigned short", 2, Encoding::unsigned_integer},
    {Simple::Int16, "short", 2, Encoding::signed_integer},
    {Simple::UInt16, "unsigned short", 2, Encoding::unsigned_integer},
    {Simple::Int32Long, "long", 4, Encoding::signed_integer},
    {Simple::UInt32Long, "unsigned long", 4, Encoding::unsigned_integer},
    {Simple::HResult, "HRESULT", 4, Encoding::signed_integer},
    {Simple::Int64Quad, "long long", 8, Encoding::signed_integer},
    {Simple::UInt64Quad, "unsigned long long", 8, Encoding::unsigned_integer},
    {Simple::Int64, "long long", 8, Encoding::signed_integer},
    {Simple::UInt64, "unsigned long long", 8, Encoding::unsigned_integer},
    {Simple::Int128Oct, "__int128", 16, Encoding::signed_integer},
    {Simple::UInt128Oct, "unsigned __int128", 16, Encoding::unsigned_integer},
    {Simple::Int128, "__int128", 16, Encoding::signed_integer},
    {Simple::UInt128, "unsigned __int128", 16, Encoding::unsigned_integer},
    {Simple::Float16, "_Float16", 2, Encoding::floating_point},
    {Simple::Float32, "float", 4, Encoding::floating_point},
    {Simple::Float64, "double", 8, Encoding::floating_point},
    {Simple::Float80, "long double", 16, Encoding::floating_point},
    // Clang names a type of 16 bytes so, and MinGW's long double has 16.
    {Simple::Float128, "long double", 16, Encoding::floating_point},
    {Simple::Boolean8, "bool", 1, Encoding::boolean},
    {Simple::Boolean16, "__bool16", 2, Encoding::boolean},
    {Simple::Boolean32, "__bool32", 4, Encoding::boolean},
    {Simple::Boolean64, "__bool64", 8, Encoding::boolean},
});

}  // namespace

Type simple_type(uint32_t index, unsigned word_size) {
  using Mode = llvm::codeview::SimpleTypeMode;
  const llvm::codeview::TypeIndex type(index);
  if (type.getSimpleMode() != Mode::Direct) {
    const bool is_null_pointer = type == llvm::codeview::TypeIndex::NullptrT();
    const unsigned size = is_null_pointer ? word_size : type.getSimpleMode() == Mode::NearPointer64 ? 8 : 4;
    const auto target = static_cast<uint32_t>(type.getSimpleKind());
    return {.kind = TypeKind::pointer, .size = size, .target = target == kVoidType ? kVoid : target};
  }
  const auto* const found = std::ranges::find(kSimpleTypes, type.getSimpleKind(), &SimpleType::kind);
  if (found == kSimpleTypes.end()) return {};
  return {.kind = TypeKind::base,
          .name = std::string(found->name),
          .size = found->kind == Simple::Float80 && word_size == 4 ? 12U : found->size,
          .encoding = found->encoding};
}

}  // namespace symres::pdb
