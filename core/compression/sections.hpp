#pragma once

#include "core/base/file.hpp"

// These functions expand compressed debug sections. Large results are kept in the cache. Errors give the
// cause without the path.
namespace symres::compression {

enum class Method : uint8_t { zlib, zstd, xz };

// Expands `compressed` to `size` bytes. An xz stream knows its own size, so `size` is not used for it.
Result<Blob> expand(Method method, Bytes compressed, uint64_t size);

// Returns whether a section is compressed in GNU's form: the word ZLIB, the expanded size, and a zlib stream.
bool has_gnu_header(Bytes section);
Result<Blob> expand_gnu_section(Bytes section);

}  // namespace symres::compression
