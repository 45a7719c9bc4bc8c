#include "core/pdb/module_lines.hpp"

#include <llvm/DebugInfo/CodeView/DebugLinesSubsection.h>

namespace symres::pdb {

namespace cv = llvm::codeview;

uint32_t real_line(uint32_t line) {
  const bool marker =
      line == cv::LineInfo::AlwaysStepIntoLineNumber || line == cv::LineInfo::NeverStepIntoLineNumber;
  return marker || line > cv::LineInfo::StartLineMask ? 0 : line;
}

ModuleLines::ModuleLines(Bytes subsections, Bytes names, const AddressMap& addresses,
                         std::vector<std::string_view>& files)
    : names_(names), files_(files) {
  using Kind = cv::DebugSubsectionKind;
  std::vector<RangeMap<SourcePosition>::Entry> lines;
  lines.reserve(subsections.size() / 8);
  for_each_subsection(subsections, Kind::FileChecksums, [&](Bytes body) { checksums_ = body; });
  for_each_subsection(subsections, Kind::Lines, [&](Bytes body) { read_lines(body, addresses, lines); });
  for_each_subsection(subsections, Kind::InlineeLines, [&](Bytes body) { read_inlinees(body); });
  lines_ = RangeMap<SourcePosition>(std::move(lines));
}

// One function's lines come in a block per file, and the blocks interleave in the code.
void ModuleLines::read_lines(Bytes body, const AddressMap& addresses,
                             std::vector<RangeMap<SourcePosition>::Entry>& lines) {
  const auto header = body.record<cv::LineFragmentHeader>(0);
  const auto start =
      header ? addresses.original_of({header->RelocSegment, header->RelocOffset}) : std::nullopt;
  // Functions folded into one each keep their lines. Those of the first go with its name.
  if (!start || !described_.insert(*start).second) return;

  std::vector<std::pair<uint32_t, SourcePosition>> rows;
  rows.reserve(body.size() / 8);
  Bytes blocks = body.slice(sizeof *header);
  while (const auto block = blocks.record<cv::LineBlockFragmentHeader>(0)) {
    if (block->BlockSize < sizeof *block) break;
    const uint32_t file = file_at(block->NameIndex);
    const Bytes entries =
        blocks.slice(0, block->BlockSize).slice(sizeof *block, uint64_t{block->NumLines} * 8);
    const bool has_columns = (header->Flags & cv::LF_HaveColumns) != 0;
    const Bytes columns = has_columns ? blocks.slice(sizeof *block + entries.size()) : Bytes();
    for (uint64_t i = 0; entries.holds(i * 8, 8); ++i) {
      const uint32_t line = real_line(entries.u32((i * 8) + 4) & cv::LineInfo::StartLineMask);
      rows.emplace_back(entries.u32(i * 8), SourcePosition{file, line, columns.u16(i * 4)});
    }
    blocks = blocks.slice(block->BlockSize);
  }
  radix_sort(rows, [](const auto& row) { return row.first; });
  for (size_t i = 0; i < rows.size(); ++i) {
    const uint32_t end =
        std::min<uint32_t>(i + 1 < rows.size() ? rows[i + 1].first : UINT32_MAX, header->CodeSize);
    lines.push_back({{{*start + rows[i].first}, {*start + end}}, rows[i].second});
  }
}

void ModuleLines::read_inlinees(Bytes body) {
  const bool lists_more_files = body.u32(0) != 0;
  for (uint64_t at = 4; body.holds(at, 12);) {
    inlinees_.emplace(body.u32(at), SourcePosition{file_at(body.u32(at + 4)), body.u32(at + 8)});
    at += 12;
    if (lists_more_files) at += 4 + (uint64_t{body.u32(at)} * 4);
  }
}

SourcePosition ModuleLines::start_of_inlinee(uint32_t id) const {
  const auto found = inlinees_.find(id);
  return found == inlinees_.end() ? SourcePosition() : found->second;
}

uint32_t ModuleLines::file_at(uint32_t checksum_offset) {
  if (!checksums_.holds(checksum_offset, 4)) return kNoIndex;
  const auto [entry, added] =
      file_indexes_.try_emplace(checksum_offset, static_cast<uint32_t>(files_.size()));
  if (added) files_.push_back(names_.c_string(checksums_.u32(checksum_offset)));
  return entry->second;
}

}  // namespace symres::pdb
