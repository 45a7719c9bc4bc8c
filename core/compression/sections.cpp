#include "core/compression/sections.hpp"

#include <llvm/Support/Compression.h>
#include <llvm/Support/Error.h>
#include <lzma.h>

#include "core/cache/cache.hpp"

namespace symres::compression {
namespace {

// Real DWARF shrinks to no less than a twentieth. A header that claims far more is damaged or hostile.
constexpr uint64_t kMaxRatio = 1024;
constexpr uint64_t kAlwaysAllowedSize = uint64_t{1} << 20;

uint64_t size_limit(Bytes compressed) { return std::max(kAlwaysAllowedSize, compressed.size() * kMaxRatio); }

Result<Blob> inflate(Method method, Bytes compressed, uint64_t size) {
  if (size > size_limit(compressed)) return fail("it claims to expand to {} bytes", size);
  namespace codecs = llvm::compression;
  const bool zlib = method == Method::zlib && codecs::zlib::isAvailable();
  const bool zstd = method == Method::zstd && codecs::zstd::isAvailable();
  if (!zlib && !zstd) return fail("this build of symres cannot expand its kind of compression");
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

}  // namespace

// Large results are cached, since inflating a C library's DWARF takes many times as long as all the rest of a
// backtrace.
Result<Blob> expand(Method method, Bytes compressed, uint64_t size) {
  constexpr uint64_t kSmallestCached = uint64_t{32} << 10;
  const std::string entry =
      compressed.size() < kSmallestCached ? "" : "sections/2-" + cache::digest(compressed.text());
  if (const auto kept = entry.empty() ? std::nullopt : cache::find_checksummed(entry)) return kept->contents;
  return (method == Method::xz ? unpack_xz(compressed) : inflate(method, compressed, size))
      .map([&](Blob contents) {
        if (!entry.empty()) static_cast<void>(cache::store_checksummed(entry, contents.bytes().text()));
        return contents;
      });
}

// The top bytes of the size are zero, which tells the header from a string that starts with the same word.
bool has_gnu_header(Bytes section) { return section.starts_with({"ZLIB\0\0\0", 7}); }

Result<Blob> expand_gnu_section(Bytes section) {
  if (!section.starts_with("ZLIB")) return fail("it is compressed in an unknown way");
  return expand(Method::zlib, section.slice(12), section.integer(4, 8, false));
}

}  // namespace symres::compression
