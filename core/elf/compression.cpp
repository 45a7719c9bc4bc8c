#include "core/elf/compression.hpp"

#include <llvm/BinaryFormat/ELF.h>

#include "core/compression/sections.hpp"

namespace symres::elf {

bool is_compressed(const Section& section) {
  return !section.contents.empty() &&
         ((section.flags & llvm::ELF::SHF_COMPRESSED) != 0 || section.name.starts_with(".zdebug") ||
          section.name == ".gnu_debugdata");
}

Result<Blob> decompress(const Section& section, const Architecture& architecture) {
  using compression::Method;
  const Bytes bytes = section.contents;
  if ((section.flags & llvm::ELF::SHF_COMPRESSED) == 0)
    return section.name == ".gnu_debugdata" ? compression::expand(Method::xz, bytes, 0)
                                            : compression::expand_gnu_section(bytes);
  // The header has three words: the method, the size and the alignment.
  const unsigned word = architecture.address_size;
  const uint64_t method = bytes.integer(0, 4, architecture.little_endian);
  if (method != llvm::ELF::ELFCOMPRESS_ZLIB && method != llvm::ELF::ELFCOMPRESS_ZSTD)
    return fail("compression method {} is not supported", method);
  return compression::expand(method == llvm::ELF::ELFCOMPRESS_ZLIB ? Method::zlib : Method::zstd,
                             bytes.slice(uint64_t{3} * word),
                             bytes.integer(word, word, architecture.little_endian));
}

}  // namespace symres::elf
