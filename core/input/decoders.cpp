#include "core/input/decoders.hpp"

#define ZLIB_CONST
#include <llvm/Support/ConvertUTF.h>
#include <lzma.h>
#include <zlib.h>
#include <zstd.h>

#include <vector>

namespace symres {
namespace {

using namespace std::string_view_literals;

constexpr size_t kPieceSize = size_t{128} << 10;

// Drives zlib, xz or zstd. All three libraries offer a step that advances an input and an output cursor.
class Decompressor : public Decoder {
 public:
  Result<void> decode(std::string_view& input, std::string& output) final {
    output.resize(kPieceSize);
    Progress progress;
    do {
      progress = step(Bytes(input), reinterpret_cast<uint8_t*>(output.data()));
      input.remove_prefix(progress.consumed);
      if (progress.consumed != 0 || progress.produced != 0) complete_ = progress.ended;
    } while (!progress.failed && progress.produced == 0 && progress.consumed != 0);
    output.resize(progress.produced);
    if (output.empty() && (progress.failed || !input.empty())) return fail("its compressed data is damaged");
    return {};
  }
  [[nodiscard]] bool is_complete() const final { return complete_; }

 protected:
  struct Progress {
    size_t consumed = 0;
    size_t produced = 0;
    bool ended = false;
    bool failed = false;
  };
  virtual Progress step(Bytes input, uint8_t* output) = 0;

 private:
  bool complete_ = false;
};

class Gzip final : public Decompressor {
 public:
  Gzip() { inflateInit2(&stream_, MAX_WBITS + 16); }
  ~Gzip() override { inflateEnd(&stream_); }

 private:
  Progress step(Bytes input, uint8_t* output) override {
    stream_.next_in = input.data();
    stream_.avail_in = static_cast<uInt>(input.size());
    stream_.next_out = output;
    stream_.avail_out = kPieceSize;
    const int status = inflate(&stream_, Z_NO_FLUSH);
    const Progress progress{input.size() - stream_.avail_in, kPieceSize - stream_.avail_out,
                            status == Z_STREAM_END,
                            status != Z_OK && status != Z_STREAM_END && status != Z_BUF_ERROR};
    if (progress.ended) inflateReset(&stream_);  // Files can be joined with cat.
    return progress;
  }

  z_stream stream_ = {};
};

class Xz final : public Decompressor {
 public:
  ~Xz() override { lzma_end(&stream_); }

 private:
  Progress step(Bytes input, uint8_t* output) override {
    constexpr uint64_t kDecoderMemory = uint64_t{256} << 20;
    if (!started_ && lzma_stream_decoder(&stream_, kDecoderMemory, 0) != LZMA_OK) return {.failed = true};
    stream_.next_in = input.data();
    stream_.avail_in = input.size();
    stream_.next_out = output;
    stream_.avail_out = kPieceSize;
    const lzma_ret status = lzma_code(&stream_, LZMA_RUN);
    started_ = status != LZMA_STREAM_END;
    return {input.size() - stream_.avail_in, kPieceSize - stream_.avail_out, status == LZMA_STREAM_END,
            status != LZMA_OK && status != LZMA_STREAM_END && status != LZMA_BUF_ERROR};
  }

  lzma_stream stream_ = LZMA_STREAM_INIT;
  bool started_ = false;
};

class Zstd final : public Decompressor {
 public:
  ~Zstd() override { ZSTD_freeDStream(stream_); }

 private:
  Progress step(Bytes input, uint8_t* output) override {
    ZSTD_inBuffer from{input.data(), input.size(), 0};
    ZSTD_outBuffer to{output, kPieceSize, 0};
    const size_t status = ZSTD_decompressStream(stream_, &to, &from);
    return {from.pos, to.pos, status == 0, ZSTD_isError(status) != 0};
  }

  ZSTD_DStream* stream_ = ZSTD_createDStream();
};

class Utf16 final : public Decoder {
 public:
  explicit Utf16(bool little_endian) : little_endian_(little_endian) {}

  Result<void> decode(std::string_view& input, std::string& output) override {
    pending_ += std::exchange(input, {});
    std::vector<llvm::UTF16> units(pending_.size() / 2);
    for (size_t i = 0; i < units.size(); ++i) {
      units[i] = static_cast<llvm::UTF16>(Bytes(pending_).integer(i * 2, 2, little_endian_));
    }
    const llvm::UTF16* from = units.data();
    if (!units.empty() && std::exchange(at_start_, false) &&
        units.front() == UNI_UTF16_BYTE_ORDER_MARK_NATIVE)
      ++from;
    output.resize(units.size() * 3);
    auto* const begin = reinterpret_cast<llvm::UTF8*>(output.data());
    llvm::UTF8* to = begin;
    llvm::ConvertUTF16toUTF8(&from, units.data() + units.size(), &to, begin + output.size(),
                             llvm::lenientConversion);
    output.resize(to - begin);
    pending_.erase(0, (from - units.data()) * 2);
    return {};
  }
  [[nodiscard]] bool is_complete() const override { return pending_.empty(); }

 private:
  bool little_endian_;
  bool at_start_ = true;
  std::string pending_;
};

// Without a byte order mark, UTF-16 shows as ASCII text with every other byte zero.
bool is_unmarked_utf16(Bytes start, bool little_endian) {
  for (uint64_t at = 0; at < kBytesToChooseDecoder; at += 2) {
    const uint64_t unit = start.integer(at, 2, little_endian);
    if ((unit < ' ' || unit > '~') && unit != '\r' && unit != '\n' && unit != '\t') return false;
  }
  return true;
}

}  // namespace

std::unique_ptr<Decoder> decompressor_for(Bytes start) {
  if (start.starts_with("\x1f\x8b\x08")) return std::make_unique<Gzip>();
  if (start.starts_with("\xfd\x37\x7a\x58\x5a\x00"sv)) return std::make_unique<Xz>();
  if (start.starts_with("\x28\xb5\x2f\xfd")) return std::make_unique<Zstd>();
  return nullptr;
}

std::unique_ptr<Decoder> utf16_decoder_for(Bytes start) {
  if (start.starts_with("\xff\xfe") || is_unmarked_utf16(start, true)) return std::make_unique<Utf16>(true);
  if (start.starts_with("\xfe\xff") || is_unmarked_utf16(start, false)) return std::make_unique<Utf16>(false);
  return nullptr;
}

}  // namespace symres
