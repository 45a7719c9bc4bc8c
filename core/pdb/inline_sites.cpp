#include "core/pdb/inline_sites.hpp"

#include <llvm/DebugInfo/CodeView/SymbolRecord.h>

namespace symres::pdb {

namespace cv = llvm::codeview;

void decode_inline_site(Bytes annotations, SourcePosition first_line,
                        std::span<const AddressMap::Original> parts, size_t first_part, ModuleLines& module,
                        std::vector<LineSpan>& spans) {
  spans.clear();
  AddressMap::Original base = parts[first_part];
  uint32_t offset = 0;
  SourcePosition position = first_line;
  bool open = false;  // The last span runs until the next one starts.

  const auto begin_span = [&](uint32_t advance) {
    offset += advance;
    if (open) spans.back().end = base + offset;
    // Without the function's first line, the steps from it say nothing.
    const uint32_t line = first_line.file == kNoIndex ? 0 : real_line(position.line);
    spans.push_back({base + offset, base + offset, {position.file, line, position.column}});
    open = true;
  };
  const auto end_span = [&](uint32_t length) {
    if (std::exchange(open, false)) spans.back().end = spans.back().begin + length;
  };

  const cv::BinaryAnnotationIterator first(llvm::ArrayRef<uint8_t>(annotations.data(), annotations.size()));
  for (const auto& step : llvm::make_range(first, cv::BinaryAnnotationIterator())) {
    using enum cv::BinaryAnnotationsOpCode;
    switch (step.OpCode) {
      case CodeOffset:
        offset = step.U1;
        break;
      case ChangeCodeOffsetBase:
        if (step.U1 >= parts.size()) return;
        base = parts[step.U1];
        offset = 0;
        open = false;
        break;
      case ChangeCodeOffset:
        begin_span(step.U1);
        break;
      case ChangeCodeLength:
        end_span(step.U1);
        offset += step.U1;
        break;
      case ChangeCodeLengthAndCodeOffset:
        // Unlike ChangeCodeLength, this annotation's length does not move the offset.
        begin_span(step.U2);
        end_span(step.U1);
        break;
      case ChangeCodeOffsetAndLineOffset:
        position.line += static_cast<uint32_t>(step.S1);
        begin_span(step.U1);
        break;
      case ChangeLineOffset:
        position.line += static_cast<uint32_t>(step.S1);
        break;
      case ChangeFile:
        position.file = module.file_at(step.U1);
        break;
      case ChangeColumnStart:
        position.column = step.U1;
        break;
      default:
        break;
    }
  }
}

}  // namespace symres::pdb
