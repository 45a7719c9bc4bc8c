#include "core/pdb/type_stream.hpp"

#include <llvm/DebugInfo/CodeView/CodeView.h>
#include <llvm/DebugInfo/PDB/Native/RawTypes.h>

namespace symres::pdb {
namespace {

namespace cv = llvm::codeview;

// Visual Studio 2019 added these forms, which have 32 bits of options. LLVM does not know them.
constexpr uint16_t kWideClass = 0x1608;
constexpr uint16_t kWideStructure = 0x1609;

struct Number {
  uint64_t value = 0;
  uint64_t size = 0;
};

// Reads a numeric leaf. A small number stands for itself; a large one follows a word that gives its width.
Number read_number(Bytes bytes) {
  const uint16_t lead = bytes.u16(0);
  if (lead < cv::LF_NUMERIC) return {lead, 2};
  unsigned width = 8;
  if (lead == cv::LF_CHAR) width = 1;
  if (lead == cv::LF_SHORT || lead == cv::LF_USHORT) width = 2;
  if (lead == cv::LF_LONG || lead == cv::LF_ULONG) width = 4;
  return {bytes.integer(2, width), 2U + width};
}

}  // namespace

TypeStream::TypeStream(const Container& container, uint32_t stream) : container_(container), stream_(stream) {
  using Header = llvm::pdb::TpiStreamHeader;
  const auto header = container.read(stream, 0, sizeof(Header)).bytes().record<Header>(0);
  if (!header) return;
  first_index_ = header->TypeIndexBegin;
  // No record is shorter than four bytes.
  end_index_ = static_cast<uint32_t>(
      std::min<uint64_t>(header->TypeIndexEnd, first_index_ + (container.size_of(stream) / 4)));
  chunks_.push_back({first_index_, header->HeaderSize});
  // The hash stream lists where a record starts about every 8 KiB.
  const Blob hints =
      container.read(header->HashStreamIndex, static_cast<uint32_t>(header->IndexOffsetBuffer.Off),
                     header->IndexOffsetBuffer.Length);
  for (uint64_t at = 0; at + 8 <= hints.bytes().size(); at += 8) {
    Chunk chunk{hints.bytes().u32(at), uint64_t{header->HeaderSize} + hints.bytes().u32(at + 4)};
    if (chunk.first_index > chunks_.back().first_index && chunk.position > chunks_.back().position) {
      chunks_.push_back(std::move(chunk));
    }
  }
}

std::optional<Record> TypeStream::record(uint32_t index) {
  if (index < first_index_ || index >= end_index_) return std::nullopt;
  const auto next = std::ranges::upper_bound(chunks_, index, {}, &Chunk::first_index);
  Chunk& chunk = *(next - 1);
  if (!chunk.bytes) {
    const uint64_t size = next == chunks_.end() ? UINT64_MAX : next->position - chunk.position;
    chunk.bytes = container_.read(stream_, chunk.position, size);
    uint64_t start = 0;
    for_each_record(chunk.bytes->bytes(), [&](const Record& found) {
      chunk.record_starts.push_back(static_cast<uint32_t>(std::exchange(start, start + found.size())));
    });
  }
  if (index - chunk.first_index >= chunk.record_starts.size()) return std::nullopt;
  return first_record(chunk.bytes->bytes().slice(chunk.record_starts[index - chunk.first_index]));
}

std::optional<TagRecord> as_tag(const Record& record) {
  const Bytes body = record.body;
  const bool is_wide = record.kind == kWideClass || record.kind == kWideStructure;
  TagRecord tag{.fields = body.u32(4)};
  uint64_t at = 16;
  if (record.kind == cv::LF_ENUM) {
    tag = {.fields = body.u32(8), .underlying_type = body.u32(4), .kind = TypeKind::enumeration};
    at = 12;
  } else if (record.kind == cv::LF_UNION) {
    tag.kind = TypeKind::union_type;
    at = 8;
  } else if (record.kind == cv::LF_CLASS || record.kind == kWideClass) {
    tag.kind = TypeKind::class_type;
  } else if (record.kind != cv::LF_STRUCTURE && record.kind != cv::LF_INTERFACE && !is_wide) {
    return std::nullopt;
  }
  if (is_wide) at += read_number(body.slice(at)).size;
  if (tag.kind != TypeKind::enumeration) {
    const Number size = read_number(body.slice(at));
    tag.size = size.value;
    at += size.size;
  }
  const auto has = [&](cv::ClassOptions option) {
    return (body.u16(is_wide ? 0 : 2) & static_cast<uint16_t>(option)) != 0;
  };
  tag.is_forward_reference = has(cv::ClassOptions::ForwardReference);
  tag.has_unique_name = has(cv::ClassOptions::HasUniqueName);
  tag.is_local = has(cv::ClassOptions::Scoped);
  tag.name = body.c_string(at);
  tag.unique_name = tag.has_unique_name ? body.c_string(at + tag.name.size() + 1) : tag.name;
  return tag;
}

uint64_t array_size(const Record& record) { return read_number(record.body.slice(8)).value; }

}  // namespace symres::pdb
