#include "core/pdb/types.hpp"

#include <llvm/DebugInfo/CodeView/TypeRecordHelpers.h>
#include <llvm/DebugInfo/PDB/Native/RawTypes.h>

namespace symres::pdb {
namespace {

namespace cv = llvm::codeview;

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

struct Class {
  std::string_view name;
  std::string_view unique_name;
  uint64_t size = 0;
  bool declared_only = false;
};

std::optional<Class> as_class(const Record& record) {
  const bool is_union = record.kind == cv::LF_UNION;
  if (!is_union && record.kind != cv::LF_CLASS && record.kind != cv::LF_STRUCTURE &&
      record.kind != cv::LF_INTERFACE) {
    return std::nullopt;
  }
  const auto has = [&](cv::ClassOptions option) {
    return (record.body.u16(2) & static_cast<uint16_t>(option)) != 0;
  };
  const Bytes rest = record.body.slice(is_union ? 8 : 16);
  const Number size = read_number(rest);
  const std::string_view name = rest.c_string(size.size);
  return Class{name, has(cv::ClassOptions::HasUniqueName) ? rest.c_string(size.size + name.size() + 1) : name,
               size.value, has(cv::ClassOptions::ForwardReference)};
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
    for_each_record(chunk.bytes->bytes(), [&](const Record& found) { chunk.records.push_back(found); });
  }
  if (index - chunk.first_index >= chunk.records.size()) return std::nullopt;
  return chunk.records[index - chunk.first_index];
}

Types::Types(const Container& container)
    : types_(container, llvm::pdb::StreamTPI), ids_(container, llvm::pdb::StreamIPI) {}

std::string_view Types::function_name(uint32_t id) {
  const std::scoped_lock guard(lock_);
  const auto [entry, added] = function_names_.try_emplace(id);
  if (!added) return entry->second;
  const auto record = ids_.record(id);
  if (!record || (record->kind != cv::LF_FUNC_ID && record->kind != cv::LF_MFUNC_ID)) return {};
  // Both kinds of function id record hold a scope, a type and a name.
  std::string& name = entry->second;
  if (record->kind == cv::LF_FUNC_ID) {
    name = string_of(record->body.u32(0));
  } else if (const auto owner = types_.record(record->body.u32(0))) {
    name = as_class(*owner).value_or(Class()).name;
  }
  if (!name.empty()) name += "::";
  return name += record->body.c_string(8);
}

// A long string is a list of pieces followed by its end.
std::string Types::string_of(uint32_t id) {
  const auto record = ids_.record(id);
  if (!record || record->kind != cv::LF_STRING_ID) return {};
  std::string text;
  if (const auto list = ids_.record(record->body.u32(0)); list && list->kind == cv::LF_SUBSTR_LIST) {
    const Bytes pieces = list->body.slice(4, uint64_t{list->body.u32(0)} * 4);
    for (uint64_t at = 0; at < pieces.size() && text.size() < UINT16_MAX; at += 4) {
      text += ids_.record(pieces.u32(at)).value_or(Record()).body.c_string(4);
    }
  }
  return text += record->body.c_string(4);
}

uint64_t Types::size_of(uint32_t type) {
  const std::scoped_lock guard(lock_);
  constexpr int kMaxWrappers = 16;
  for (int wrappers = 0; wrappers < kMaxWrappers; ++wrappers) {
    if (cv::TypeIndex(type).isSimple()) return cv::getSizeInBytesForTypeIndex(cv::TypeIndex(type));
    const auto record = types_.record(type);
    if (!record) return 0;
    if (const auto found = as_class(*record)) {
      return found->declared_only ? size_of_definition(found->unique_name) : found->size;
    }
    if (record->kind == cv::LF_ARRAY) return read_number(record->body.slice(8)).value;
    if (record->kind == cv::LF_POINTER) return (record->body.u32(4) >> 13) & 0x3f;
    if (record->kind != cv::LF_MODIFIER && record->kind != cv::LF_ENUM) return 0;
    type = record->body.u32(record->kind == cv::LF_ENUM ? 4 : 0);
  }
  return 0;
}

uint64_t Types::size_of_definition(std::string_view name) {
  if (!class_sizes_) {
    class_sizes_.emplace();
    for (uint32_t index = types_.first_index(); index < types_.end_index(); ++index) {
      const auto found = as_class(types_.record(index).value_or(Record()));
      if (!found || found->declared_only) continue;
      // C lets two files define one name differently; the smaller size is true of both.
      uint64_t& size = class_sizes_->try_emplace(found->unique_name, found->size).first->second;
      size = std::min(size, found->size);
    }
  }
  const auto found = class_sizes_->find(name);
  return found == class_sizes_->end() ? 0 : found->second;
}

}  // namespace symres::pdb
