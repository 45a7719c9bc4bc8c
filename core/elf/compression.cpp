#include "core/elf/compression.hpp"

#include <llvm/BinaryFormat/ELF.h>
#include <llvm/Support/Compression.h>
#include <llvm/Support/Error.h>
#include <lzma.h>

#include "core/cache/cache.hpp"

namespace symres::elf {
namespace {

namespace abi = llvm::ELF;

// Real DWARF shrinks to no less than a twentieth. A header that claims far more is damaged or hostile.
constexpr uint64_t kMaxRatio = 1024;
constexpr uint64_t kAlwaysAllowedSize = uint64_t{1} << 20;

uint64_t size_limit(Bytes compressed) { return std::max(kAlwaysAllowedSize, compressed.size() * kMaxRatio); }

Result<Blob> inflate(uint64_t method, Bytes compressed, uint64_t size) {
  if (size > size_limit(compressed)) return fail("it claims to expand to {} bytes", size);
  namespace codecs = llvm::compression;
  const bool zlib = method == abi::ELFCOMPRESS_ZLIB && codecs::zlib::isAvailable();
  const bool zstd = method == abi::ELFCOMPRESS_ZSTD && codecs::zstd::isAvailable();
  if (!zlib && !zstd) return fail("compression method {} is not supported", method);
  std::string fault = "there is not enough memory for it";
  Blob contents = Blob::of_zeros(size, [&](std::span<char> room) {
    const llvm::ArrayRef<uint8_t> input(compressed.data(), compressed.size());
    auto* output = reinterpret_cast<uint8_t*>(room.data());
    size_t written = size;
    fault = llvm::toString(zlib ? codecs::zlib::decompress(input, output, written)
                                : codecs::zstd::decompress(input, output, written));
    if (fault.empty() && written != size) fault = "it is shorter than its header says";
  });
  return fault.empty() ? Result<Blob>(std::move(contents)) : fail("{}", fault);
}

Result<Blob> unpack_xz(Bytes compressed) {
  constexpr uint64_t kDecoderMemory = uint64_t{256} << 20;
  lzma_stream stream = LZMA_STREAM_INIT;
  lzma_ret status = lzma_stream_decoder(&stream, kDecoderMemory, 0);
  stream.next_in = compressed.data();
  stream.avail_in = compressed.size();
  std::string contents;
  while (status == LZMA_OK && contents.size() < size_limit(compressed)) {
    contents.resize((contents.size() * 2) + (compressed.size() * 4));
    stream.next_out = reinterpret_cast<uint8_t*>(contents.data()) + stream.total_out;
    stream.avail_out = contents.size() - stream.total_out;
    status = lzma_code(&stream, LZMA_FINISH);
    if (status == LZMA_OK && stream.avail_out != 0) status = LZMA_BUF_ERROR;
  }
  contents.resize(stream.total_out);
  lzma_end(&stream);
  if (status != LZMA_STREAM_END) return fail("its xz data is damaged");
  return Blob(std::move(contents));
}

Result<Blob> expand(const Section& section, const Architecture& architecture) {
  const Bytes bytes = section.contents;
  if ((section.flags & abi::SHF_COMPRESSED) != 0) {
    // Three words: the method, the size and the alignment.
    const unsigned word = architecture.address_size;
    return inflate(bytes.integer(0, 4, architecture.little_endian), bytes.slice(uint64_t{3} * word),
                   bytes.integer(word, word, architecture.little_endian));
  }
  if (bytes.starts_with("ZLIB"))
    return inflate(abi::ELFCOMPRESS_ZLIB, bytes.slice(12), bytes.integer(4, 8, false));
  return unpack_xz(bytes);
}

}  // namespace

bool is_compressed(const Section& section) {
  return !section.contents.empty() &&
         ((section.flags & abi::SHF_COMPRESSED) != 0 || section.name.starts_with(".zdebug") ||
          section.name == ".gnu_debugdata");
}

// Inflating a C library's DWARF takes many times as long as all the rest of a backtrace.
Result<Blob> decompress(const Section& section, const Architecture& architecture) {
  constexpr uint64_t kSmallestCached = uint64_t{32} << 10;
  const std::string entry =
      section.contents.size() < kSmallestCached ? "" : "sections/1-" + cache::digest(section.contents.text());
  if (const auto kept = entry.empty() ? std::nullopt : cache::find_sealed(entry)) return kept->contents;
  return expand(section, architecture).map([&](Blob contents) {
    if (!entry.empty()) static_cast<void>(cache::store_sealed(entry, contents.bytes().text()));
    return contents;
  });
}

}  // namespace symres::elf
