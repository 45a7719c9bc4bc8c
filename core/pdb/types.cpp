#include "core/pdb/types.hpp"

#include <llvm/DebugInfo/CodeView/TypeRecordHelpers.h>
#include <llvm/DebugInfo/PDB/Native/RawTypes.h>

namespace symres::pdb {

namespace cv = llvm::codeview;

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
    name = as_tag(*owner).value_or(TagRecord()).name;
  }
  if (!name.empty()) name += "::";
  return name += record->body.c_string(8);
}

uint32_t Types::function_type(uint32_t id) {
  const std::scoped_lock guard(lock_);
  const auto record = ids_.record(id);
  return record && (record->kind == cv::LF_FUNC_ID || record->kind == cv::LF_MFUNC_ID) ? record->body.u32(4)
                                                                                       : 0;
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
    if (const auto found = as_tag(*record); found && is_record(found->kind)) {
      return found->is_forward_reference ? size_of_definition(found->unique_name) : found->size;
    }
    if (record->kind == cv::LF_ARRAY) return array_size(*record);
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
      const auto found = as_tag(types_.record(index).value_or(Record()));
      if (!found || found->is_forward_reference || !is_record(found->kind)) continue;
      // C lets two files define one name differently; the smaller size is true of both.
      uint64_t& size = class_sizes_->try_emplace(found->unique_name, found->size).first->second;
      size = std::min(size, found->size);
    }
  }
  const auto found = class_sizes_->find(name);
  return found == class_sizes_->end() ? 0 : found->second;
}

}  // namespace symres::pdb
