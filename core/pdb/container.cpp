#include "core/pdb/container.hpp"

#include <llvm/DebugInfo/MSF/MSFCommon.h>

namespace symres::pdb {

bool has_magic(Bytes file) { return file.starts_with("Microsoft C/C++ "); }

Result<Container> Container::open(Blob file) {
  const Bytes bytes = file.bytes();
  const auto header = bytes.record<llvm::msf::SuperBlock>(0);
  if (!header) return fail("it is truncated inside its PDB header");
  if (!bytes.starts_with({llvm::msf::Magic, sizeof llvm::msf::Magic}) ||
      !llvm::msf::isValidBlockSize(header->BlockSize))
    return fail("it is a PDB from before Visual C++ 7, or its header is damaged");
  const uint64_t block_size = header->BlockSize;
  const uint64_t expected_size = block_size * header->NumBlocks;
  if (bytes.size() < expected_size)
    return fail("it is truncated: it has {} bytes of {}", bytes.size(), expected_size);

  Container container;
  container.file_ = std::move(file);
  container.block_size_ = block_size;
  const auto list_size = [&](uint64_t size) { return align_up(size, block_size) / block_size * 4; };
  if (header->NumDirectoryBytes > expected_size) return fail("its stream directory is larger than the file");
  const Bytes blocks = bytes.slice(header->BlockMapAddr * block_size, list_size(header->NumDirectoryBytes));
  container.directory_ = container.read({header->NumDirectoryBytes, blocks}, 0, UINT64_MAX);

  // The directory holds the number of streams, their sizes, then each one's blocks. Streams share no blocks.
  const Bytes directory = container.directory_.bytes();
  const uint64_t count = directory.u32(0);
  if (!directory.holds(4, count * 4)) return fail("its stream directory is damaged: it is cut short");
  uint64_t total = 0;
  for (uint64_t i = 0, at = 4 + (count * 4); i < std::min<uint64_t>(count, UINT16_MAX); ++i) {
    const uint32_t size = directory.u32(4 + (i * 4)) == UINT32_MAX ? 0 : directory.u32(4 + (i * 4));
    total += size;
    if (total > expected_size || !directory.holds(at, list_size(size)))
      return fail("its stream directory is damaged: stream {} does not fit in the file", i);
    container.streams_.push_back({size, directory.slice(at, list_size(size))});
    at += list_size(size);
  }
  return container;
}

uint64_t Container::size_of(uint32_t stream) const {
  return stream < streams_.size() ? streams_[stream].size : 0;
}

Blob Container::read(uint32_t stream, uint64_t offset, uint64_t size) const {
  return stream < streams_.size() ? read(streams_[stream], offset, size) : Blob();
}

Blob Container::read(const Stream& stream, uint64_t offset, uint64_t size) const {
  if (offset >= stream.size) return {};
  size = std::min(size, stream.size - offset);
  std::string copy;
  while (copy.size() < size) {
    const uint64_t position = offset + copy.size();
    const auto block = [&](uint64_t ahead) {
      return uint64_t{stream.blocks.u32(((position / block_size_) + ahead) * 4)};
    };
    const uint64_t start = (block(0) * block_size_) + (position % block_size_);
    uint64_t length = block_size_ - (position % block_size_);
    for (uint64_t ahead = 1; length < size - copy.size() && block(ahead) == block(0) + ahead; ++ahead)
      length += block_size_;
    if (copy.empty() && length >= size) return file_.part(start, size);
    length = std::min(length, size - copy.size());
    if (block(0) == 0 || !file_.bytes().holds(start, length)) break;
    copy.reserve(size);
    copy += file_.bytes().slice(start, length).text();
  }
  return Blob(std::move(copy));
}

}  // namespace symres::pdb
