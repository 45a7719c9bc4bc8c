#pragma once

#include <memory>

#include "core/base/bytes.hpp"
#include "core/base/result.hpp"

namespace symres {

// Turns one stream of bytes into another, piece by piece.
class Decoder {
 public:
  Decoder() = default;
  Decoder(const Decoder&) = delete;
  Decoder& operator=(const Decoder&) = delete;
  virtual ~Decoder() = default;

  // Consumes from the front of `input` and fills the empty `output` with a bounded amount. It makes
  // no output only if it needs more input.
  virtual Result<void> decode(std::string_view& input, std::string& output) = 0;
  // Returns whether the input may end here.
  [[nodiscard]] virtual bool is_complete() const = 0;
};

// Each of the two functions below returns the decoder that a stream's first bytes call for, or null if it
// needs no decoding.
std::unique_ptr<Decoder> decompressor_for(Bytes start);
std::unique_ptr<Decoder> utf16_decoder_for(Bytes start);

inline constexpr size_t kBytesToChooseDecoder = 8;

}  // namespace symres
