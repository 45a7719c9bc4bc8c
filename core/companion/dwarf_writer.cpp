#include "core/companion/dwarf_writer.hpp"

#include <ranges>

#include "core/companion/address_tables.hpp"
#include "core/model/names.hpp"
#include "core/names/demangle.hpp"

namespace symres::companion {
namespace {

namespace dw = llvm::dwarf;

void extend(std::vector<OffsetRange>& ranges, OffsetRange next) {
  if (!ranges.empty() && ranges.back().end == next.begin) {
    ranges.back().end = next.end;
  } else {
    ranges.push_back(next);
  }
}

// Makes up a mangled name from `parts`, because GDB 16 drops the namespaces of a function whose linkage name
// is not mangled. It uses Itanium's form for a name without a signature, in which a part can be any text.
std::string linkage_name_for(const std::vector<std::string>& parts) {
  if (parts.size() == 1) return parts.front();
  std::string name = "_ZN";
  for (const std::string& part : parts) name.append(std::to_string(part.size())).append(part);
  return name + "E";
}

}  // namespace

class DwarfWriter::Unit {
 public:
  Unit(DwarfWriter& writer, const FlattenedUnit& table, const std::function<bool(ModuleOffset)>& holds)
      : writer_(writer),
        out_(writer.entries_),
        table_(table),
        code_of_(table.scopes.size()),
        children_(table.scopes.size()) {
    // A scope's code is its own and that of every call inlined into it, so scopes nest by construction.
    for (const auto& [range, innermost] : table.innermost_scopes.entries()) {
      if (!holds(range.begin)) continue;
      extend(code_, range);
      for (uint32_t scope = innermost; scope != kNoIndex; scope = table.scopes[scope].parent)
        extend(code_of_[scope], range);
    }
    for (uint32_t scope = 0; scope < code_of_.size(); ++scope) {
      const uint32_t parent = table.scopes[scope].parent;
      if (!code_of_[scope].empty()) (parent == kNoIndex ? functions_ : children_[parent]).push_back(scope);
    }
  }

  void write() {
    if (code_.empty()) return;
    const std::vector<LineRow> rows = line_rows();
    write_address_set(out_.begin_unit(), code_, writer_.base_, writer_.address_size_, writer_.address_index_);
    out_.text(dw::DW_AT_producer, "symres").number(dw::DW_AT_language, dw::DW_LANG_C_plus_plus);
    // The first code is often a header's, but the unit's name should be its source file.
    const auto is_source = [](const std::string& file) {
      return contains(to_lower(file.substr(without_extension(file).size())), ".c");
    };
    const auto source = std::ranges::find_if(files_, is_source);
    if (!files_.empty()) out_.text(dw::DW_AT_name, source == files_.end() ? files_.front() : *source);
    out_.section_offset(dw::DW_AT_stmt_list, writer_.elf_.size_of(".debug_line") + writer_.lines_.size())
        .address(dw::DW_AT_low_pc, 0);
    add_range_list(code_);
    out_.entry(dw::DW_TAG_compile_unit, true);
    write_inlined_functions();
    std::ranges::stable_sort(functions_, {},
                             [&](uint32_t scope) { return table_.scopes[scope].name.qualified; });
    for (const uint32_t function : functions_) {
      for (const OffsetRange part : code_of_[function]) write_part(function, part);
    }
    enter_namespaces({});
    out_.end_children();
    out_.end_unit();
    write_line_table(files_, rows, writer_.address_size_, writer_.lines_);
    writer_.source_files_.insert(files_.begin(), files_.end());
  }

 private:
  [[nodiscard]] LinkAddress linked(ModuleOffset offset) const { return writer_.base_ + offset.value; }

  // Returns a file's index in our list, which has only the files that are used. Backslashes become slashes,
  // since debuggers on Linux split paths at slashes only.
  std::optional<uint32_t> file_for(SourcePosition position) {
    if (position.file >= table_.files.size() || table_.files[position.file].empty()) return std::nullopt;
    const auto [known, added] = file_index_.try_emplace(position.file, static_cast<uint32_t>(files_.size()));
    if (added)
      std::ranges::replace(files_.emplace_back(with_controls_masked(table_.files[position.file])), '\\', '/');
    return known->second;
  }

  std::vector<LineRow> line_rows() {
    std::vector<LineRow> rows;
    for (const OffsetRange code : code_) {
      for (const auto& [range, position] : table_.positions.from(code.begin)) {
        if (range.begin >= code.end) break;
        if (const auto file = file_for(position))
          rows.push_back({{linked(std::max(range.begin, code.begin)), linked(std::min(range.end, code.end))},
                          {*file, position.line, position.column}});
      }
    }
    return rows;
  }

  void add_range_list(const std::vector<OffsetRange>& ranges) {
    ByteWriter& list = writer_.ranges_;
    const unsigned word = writer_.address_size_;
    out_.section_offset(dw::DW_AT_ranges, writer_.elf_.size_of(".debug_ranges") + list.size());
    for (const OffsetRange range : ranges)
      list.integer(linked(range.begin).value, word).integer(linked(range.end).value, word);
    list.integer(0, word).integer(0, word);
  }

  void add_code(const std::vector<OffsetRange>& ranges) {
    if (ranges.size() > 1) {
      add_range_list(ranges);
    } else {
      out_.address(dw::DW_AT_low_pc, linked(ranges.front().begin).value)
          .number(dw::DW_AT_high_pc, ranges.front().size());
    }
  }

  void add_position(dw::Attribute file_attribute, dw::Attribute line_attribute, SourcePosition position) {
    if (const auto file = file_for(position))
      out_.number(file_attribute, *file + 1).number(line_attribute, position.line);
  }

  // Classes become namespaces too, since a method needs no more of its class than the name.
  void enter_namespaces(std::span<const std::string_view> path) {
    const auto shared = static_cast<size_t>(std::ranges::mismatch(open_, path).in1 - open_.begin());
    for (; open_.size() > shared; open_.pop_back()) out_.end_children();
    for (const std::string_view name : path.subspan(shared)) {
      out_.text(dw::DW_AT_name, name).entry(dw::DW_TAG_namespace, true);
      open_.push_back(name);
    }
  }

  // LLDB finds a function by its last name and shows its linkage name, which therefore is never left out.
  void add_name(const FunctionName& name, std::string_view suffix = "") {
    const std::string_view qualified =
        name.qualified.empty() ? name.linkage : without_parameters(name.qualified);
    const std::vector<std::string_view> path = split_qualified(qualified.empty() ? "(unnamed)" : qualified);
    enter_namespaces(std::span(path).first(path.size() - 1));
    std::vector<std::string> parts(path.begin(), path.end());
    out_.text(dw::DW_AT_name, parts.back().append(suffix));
    out_.text(dw::DW_AT_linkage_name, name.linkage.starts_with("_Z")
                                          ? std::string(name.linkage).append(suffix)
                                          : linkage_name_for(parts));
  }

  void write_inlined_functions() {
    for (const std::vector<uint32_t>& calls : children_) {
      for (const uint32_t call : calls) origin_of_[key_of(call)];
    }
    for (auto& [name, origin] : origin_of_) {
      add_name({name.first, name.second});
      origin = out_.number(dw::DW_AT_inline, dw::DW_INL_inlined).entry(dw::DW_TAG_subprogram, false);
    }
  }

  [[nodiscard]] std::pair<std::string_view, std::string_view> key_of(uint32_t scope) const {
    return {table_.scopes[scope].name.qualified, table_.scopes[scope].name.linkage};
  }

  [[nodiscard]] std::vector<OffsetRange> code_within(uint32_t scope, OffsetRange part) const {
    std::vector<OffsetRange> ranges;
    std::ranges::copy_if(code_of_[scope], std::back_inserter(ranges),
                         [part](OffsetRange range) { return part.contains(range.begin); });
    return ranges;
  }

  // Returns the calls inlined into `scope` within `part`, in reverse, so that the next is at the back.
  [[nodiscard]] std::vector<uint32_t> calls_within(uint32_t scope, OffsetRange part) const {
    std::vector<uint32_t> calls;
    std::ranges::copy_if(children_[scope] | std::views::reverse, std::back_inserter(calls),
                         [&](uint32_t call) { return !code_within(call, part).empty(); });
    return calls;
  }

  // Writes one part of a function. LLDB 19 mistakes a function in several parts, so each part becomes a
  // function of its own, as its symbol is.
  void write_part(uint32_t index, OffsetRange part) {
    const Scope& function = table_.scopes[index];
    add_name(function.name, part.contains(function.entry) ? "" : ".split");
    if (const auto* first = table_.positions.find(part.begin))
      add_position(dw::DW_AT_decl_file, dw::DW_AT_decl_line, first->value);
    if (function.binding != Binding::local) out_.flag(dw::DW_AT_external);
    add_code({part});
    std::vector<std::vector<uint32_t>> open_lists;
    const auto write_entry = [&](dw::Tag tag, uint32_t scope) {
      std::vector<uint32_t> calls = calls_within(scope, part);
      out_.entry(tag, !calls.empty());
      if (!calls.empty()) open_lists.push_back(std::move(calls));
    };
    write_entry(dw::DW_TAG_subprogram, index);
    while (!open_lists.empty()) {
      if (open_lists.back().empty()) {
        out_.end_children();
        open_lists.pop_back();
        continue;
      }
      const uint32_t call = open_lists.back().back();
      open_lists.back().pop_back();
      out_.reference(dw::DW_AT_abstract_origin, origin_of_.at(key_of(call)));
      add_position(dw::DW_AT_call_file, dw::DW_AT_call_line, table_.scopes[call].call);
      add_code(code_within(call, part));
      write_entry(dw::DW_TAG_inlined_subroutine, call);
    }
  }

  DwarfWriter& writer_;
  DieWriter& out_;
  const FlattenedUnit& table_;
  std::vector<OffsetRange> code_;
  std::vector<std::vector<OffsetRange>> code_of_;  // By scope
  std::vector<std::vector<uint32_t>> children_;
  std::vector<uint32_t> functions_;
  std::vector<std::string> files_;
  std::map<uint32_t, uint32_t> file_index_;
  std::vector<std::string_view> open_;
  std::map<std::pair<std::string_view, std::string_view>, uint64_t> origin_of_;
};

DwarfWriter::DwarfWriter(const Cpu& cpu, LinkAddress base, ElfWriter& elf)
    : address_size_(cpu.word_size),
      base_(base),
      elf_(elf),
      entries_(address_size_,
               {elf.size_of(".debug_info"), elf.size_of(".debug_abbrev"), elf.size_of(".debug_str")}) {}

void DwarfWriter::add_unit(const FlattenedUnit& unit, const std::function<bool(ModuleOffset)>& holds) {
  Unit(*this, unit, holds).write();
}

void DwarfWriter::finish() {
  if (lines_.size() == 0) return;
  elf_.add(".debug_info", entries_.take_info());
  elf_.add(".debug_abbrev", entries_.take_abbreviations());
  elf_.add(".debug_str", entries_.take_strings());
  elf_.add(".debug_line", lines_.take());
  elf_.add(".debug_ranges", ranges_.take());
  elf_.add(".debug_aranges", address_index_.take());
}

}  // namespace symres::companion
