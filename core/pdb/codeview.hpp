#pragma once

#include <llvm/DebugInfo/CodeView/SymbolDeserializer.h>
#include <llvm/DebugInfo/CodeView/TypeDeserializer.h>

#include "core/pdb/records.hpp"

// These functions decode records with LLVM's classes. Only the conversion for a debugger uses them, which
// runs in a child process.
namespace symres::pdb {

namespace cv = llvm::codeview;

// Returns the bytes of a record that first_record() gave, with its length and kind.
inline llvm::ArrayRef<uint8_t> whole_record(const Record& record) {
  return {record.body.data() - 4, record.size()};
}

// The two functions below return nothing for a damaged record.
template <typename T>
std::optional<T> decode_type(const Record& record) {
  if (record.body.empty()) return std::nullopt;
  return llvm::expectedToOptional(cv::TypeDeserializer::deserializeAs<T>(whole_record(record)));
}

template <typename T>
std::optional<T> decode_symbol(const Record& record) {
  if (record.body.empty()) return std::nullopt;
  return llvm::expectedToOptional(
      cv::SymbolDeserializer::deserializeAs<T>(cv::CVSymbol(whole_record(record))));
}

}  // namespace symres::pdb
