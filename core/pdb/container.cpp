#include "core/pdb/container.hpp"

#include <llvm/DebugInfo/PDB/Native/PDBFile.h>
#include <llvm/Support/BinaryByteStream.h>

namespace symres::pdb {

bool has_magic(Bytes file) { return file.starts_with("Microsoft C/C++ "); }

Result<Container> Container::open(Blob file) {
  const Bytes bytes = file.bytes();
  const auto header = bytes.record<llvm::msf::SuperBlock>(0);
  if (!header) return fail("it is truncated inside its PDB header");
  if (!bytes.starts_with({llvm::msf::Magic, sizeof llvm::msf::Magic})) {
    return fail("it is a PDB from before Visual C++ 7, or its header is damaged");
  }
  const uint64_t expected_size = uint64_t{header->BlockSize} * header->NumBlocks;
  if (bytes.size() < expected_size)
    return fail("it is truncated: it has {} bytes of {}", bytes.size(), expected_size);

  llvm::BumpPtrAllocator allocator;
  const llvm::ArrayRef<uint8_t> whole_blocks(bytes.data(), expected_size);
  llvm::pdb::PDBFile parsed(
      "", std::make_unique<llvm::BinaryByteStream>(whole_blocks, llvm::endianness::little), allocator);
  llvm::Error error = parsed.parseFileHeaders();
  if (!error) error = parsed.parseStreamData();
  if (error) return fail("its stream directory is damaged: {}", llvm::toString(std::move(error)));

  Container container;
  container.file_ = std::move(file);
  container.block_size_ = parsed.getBlockSize();
  for (uint32_t i = 0; i < parsed.getNumStreams(); ++i) {
    const auto blocks = parsed.getStreamBlockList(i);
    const uint32_t size = blocks.empty() ? 0 : parsed.getStreamByteSize(i);
    if (size > expected_size)
      return fail("its stream directory is damaged: stream {} is larger than the file", i);
    container.streams_.push_back({size, {blocks.begin(), blocks.end()}});
  }
  return container;
}

uint64_t Container::size_of(uint32_t stream) const {
  return stream < streams_.size() ? streams_[stream].size : 0;
}

std::string Container::read(uint32_t stream, uint64_t offset, uint64_t size) const {
  std::string contents;
  if (offset >= size_of(stream)) return contents;
  size = std::min(size, size_of(stream) - offset);
  contents.reserve(size);
  while (contents.size() < size) {
    const uint64_t position = offset + contents.size();
    const uint64_t into_block = position % block_size_;
    const uint64_t block = streams_[stream].blocks[position / block_size_];
    const uint64_t wanted = std::min(block_size_ - into_block, size - contents.size());
    const Bytes piece = file_.bytes().slice((block * block_size_) + into_block, wanted);
    if (piece.empty()) break;
    contents += piece.text();
  }
  return contents;
}

}  // namespace symres::pdb
