#include "core/base/packed.hpp"

namespace symres {
namespace {

constexpr uint64_t kWord = sizeof(uint64_t);

uint64_t total_size(const std::vector<std::string_view>& pieces) {
  uint64_t size = 0;
  for (const std::string_view piece : pieces) size += piece.size();
  return size;
}

}  // namespace

Blob Packer::finish() const {
  uint64_t size = 0;
  for (const auto& pieces : arrays_) size += kWord + align_up(total_size(pieces), kWord);
  std::string bytes;
  bytes.reserve(size);
  for (const auto& pieces : arrays_) {
    const uint64_t length = total_size(pieces);
    bytes.append(reinterpret_cast<const char*>(&length), kWord);
    for (const std::string_view piece : pieces) bytes += piece;
    bytes.resize(align_up(bytes.size(), kWord));
  }
  return Blob(std::move(bytes));
}

Bytes Unpacker::next() {
  const Bytes array = rest_.slice(kWord, PackedArray<uint64_t>(rest_, checks_)[0]);
  rest_ = rest_.slice(kWord + align_up(array.size(), kWord));
  return array;
}

}  // namespace symres
