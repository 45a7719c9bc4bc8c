#include "core/dwarf/line_table.hpp"

#include "core/base/limits.hpp"

namespace symres::dwarf {
namespace {

constexpr size_t kMostFiles = size_t{1} << 20;
constexpr size_t kLongestPath = 4096;

std::string under(std::string_view folder, std::string_view path) {
  if (folder.size() + path.size() > kLongestPath) return {};
  if (is_absolute(path)) return std::string(path);
  while (!folder.empty() && path.starts_with("./")) path.remove_prefix(2);
  return path.empty() || path == "." ? std::string(folder) : join_path(folder, path);
}

struct LineHeader {
  Encoding encoding;
  uint8_t instruction_size = 1;
  int8_t line_base = 0;
  uint8_t line_range = 0;
  uint8_t first_special = 0;
  Bytes operand_counts;  // Of the standard opcodes, from 1
};

class FileListReader {
 public:
  FileListReader(const Unit& unit, UnitContents& contents,
                 const std::function<void(std::string_view)>& note_path)
      : unit_(unit), contents_(contents), note_path_(note_path) {}

  void read(Cursor& cursor, const Encoding& encoding) {
    if (encoding.version >= 5) {
      read_list(cursor, encoding, [&](std::string_view path, uint64_t) { add_folder(path); });
      read_list(cursor, encoding, [&](std::string_view path, uint64_t folder) { add_file(path, folder); });
      return;
    }
    // Before DWARF 5, folders and files count from one, and folder zero is the build folder, which is not
    // listed.
    folders_.emplace_back(unit_.string_of(unit_.find(unit_.root(), dw::DW_AT_comp_dir)).value_or(""));
    contents_.files.emplace_back();
    for (std::string_view path; folders_.size() < kMostFiles && !(path = cursor.c_string()).empty();)
      add_folder(path);
    for (std::string_view path; contents_.files.size() < kMostFiles && !(path = cursor.c_string()).empty();) {
      add_file(path, cursor.unsigned_leb());
      cursor.unsigned_leb();  // Its time and size
      cursor.unsigned_leb();
    }
  }

 private:
  template <typename Add>
  void read_list(Cursor& cursor, const Encoding& encoding, Add add) {
    std::vector<std::pair<uint64_t, uint16_t>> columns(cursor.u8());
    for (auto& [content, form] : columns) {
      content = cursor.unsigned_leb();
      form = static_cast<uint16_t>(cursor.unsigned_leb());
    }
    const uint64_t count = cursor.unsigned_leb();
    if (count > std::min(kMostFiles, cursor.remaining())) cursor.fail();
    for (uint64_t i = 0; i < count && !cursor.has_failed(); ++i) {
      std::optional<std::string_view> path;
      uint64_t folder = 0;
      for (const auto& [content, form] : columns) {
        const Value value = read_value(cursor, form, size_of_form(form, encoding), encoding);
        if (content == dw::DW_LNCT_directory_index) folder = value.number;
        if (content != dw::DW_LNCT_path) continue;
        path = unit_.string_of(value, unit_.sections().lines);
        if (!path && value.is_in_alternate()) path = "";
      }
      path ? add(*path, folder) : cursor.fail();
    }
  }

  void add_folder(std::string_view path) {
    if (note_path_) note_path_(path);
    folders_.push_back(folders_.empty() ? std::string(path) : under(folders_.front(), path));
  }

  void add_file(std::string_view path, uint64_t folder) {
    if (note_path_) note_path_(path);
    const std::string_view start = folder < folders_.size() ? folders_[folder] : std::string_view();
    contents_.files.push_back(path.empty() ? path : contents_.strings.keep(under(start, path)));
  }

  const Unit& unit_;
  UnitContents& contents_;
  const std::function<void(std::string_view)>& note_path_;
  std::vector<std::string> folders_;
};

class LineMachine {
 public:
  LineMachine(const LineHeader& header, const Placement& placement, UnitContents& contents)
      : header_(header), placement_(placement), lines_(contents.lines), kept_(lines_.size()) {}

  bool run(Cursor program, const LineObservers& observers) {
    lines_.reserve(std::min(program.remaining() / 4, limits::kMostItemsInUnit));
    while (!program.at_end() && lines_.size() < limits::kMostItemsInUnit) {
      const uint8_t opcode = program.u8();
      if (opcode >= header_.first_special) {
        const unsigned step = opcode - header_.first_special;
        advance(step / header_.line_range);
        position_.line +=
            static_cast<uint32_t>(header_.line_base + static_cast<int>(step % header_.line_range));
        add_row();
      } else if (opcode == 0) {
        run_extended(program);
      } else {
        run_standard(opcode, program);
      }
      if (observers.row && (opcode >= header_.first_special || opcode == dw::DW_LNS_copy))
        observers.row({address_, position_.line, program.position() - 1});
    }
    lines_.resize(kept_);
    return program.at_end() && !program.has_failed() && !sequence_start_;
  }

 private:
  static constexpr SourcePosition kFirstPosition = {.file = 1, .line = 1};

  void advance(uint64_t instructions) { address_ = address_ + (instructions * header_.instruction_size); }

  // A row lasts until the next one.
  void add_row() {
    if (!sequence_start_) {
      sequence_start_ = address_;
    } else if (row_address_ < address_) {
      lines_.push_back({{{row_address_ - placement_.base}, {address_ - placement_.base}}, row_position_});
    }
    row_address_ = address_;
    row_position_ = position_;
  }

  void end_sequence() {
    add_row();
    if (placement_.code_range({*sequence_start_, address_})) kept_ = lines_.size();
    lines_.resize(kept_);
    sequence_start_.reset();
    address_ = {};
    position_ = kFirstPosition;
  }

  void run_extended(Cursor& program) {
    const uint64_t size = program.unsigned_leb();
    if (size == 0) return;  // Padding
    const uint8_t opcode = program.u8();
    if (opcode == dw::DW_LNE_set_address) {
      if (size != 5 && size != 9) return program.fail();
      address_ = {program.integer(static_cast<unsigned>(size - 1))};
    } else if (opcode == dw::DW_LNE_end_sequence) {
      size == 1 ? end_sequence() : program.fail();
    } else {
      program.skip(size - 1);
    }
  }

  void run_standard(uint8_t opcode, Cursor& program) {
    switch (opcode) {
      case dw::DW_LNS_copy:
        return add_row();
      case dw::DW_LNS_advance_pc:
        return advance(program.unsigned_leb());
      case dw::DW_LNS_const_add_pc:
        return advance((255U - header_.first_special) / header_.line_range);
      case dw::DW_LNS_fixed_advance_pc:
        address_ = address_ + program.integer(2);
        break;
      case dw::DW_LNS_advance_line:
        position_.line += static_cast<uint32_t>(program.signed_leb());
        break;
      case dw::DW_LNS_set_file:
        position_.file = static_cast<uint32_t>(program.unsigned_leb());
        break;
      case dw::DW_LNS_set_column:
        position_.column = static_cast<uint32_t>(program.unsigned_leb());
        break;
      default:
        for (unsigned rest = header_.operand_counts.u8(opcode - 1U); rest != 0; --rest)
          program.unsigned_leb();
    }
  }

  const LineHeader& header_;
  const Placement& placement_;
  std::vector<RangeMap<SourcePosition>::Entry>& lines_;
  size_t kept_;  // The lines of whole sequences
  LinkAddress address_;
  SourcePosition position_ = kFirstPosition;
  std::optional<LinkAddress> sequence_start_;
  LinkAddress row_address_;
  SourcePosition row_position_;
};

}  // namespace

Result<void> read_lines(const Unit& unit, const Placement& placement, UnitContents& contents,
                        const LineObservers& observers) {
  const Value start = unit.find(unit.root(), dw::DW_AT_stmt_list);
  if (!start) return {};
  Cursor cursor = unit.sections().at(unit.sections().lines, start.number);
  LineHeader header{unit.header().encoding};
  Encoding& encoding = header.encoding;
  encoding.offset_size = cursor.enter_table();
  encoding.version = static_cast<uint16_t>(cursor.integer(2));
  if (encoding.version >= 5 && (cursor.u8() != encoding.address_size || cursor.u8() != 0)) cursor.fail();
  const uint64_t header_size = cursor.integer(encoding.offset_size);
  Cursor program = cursor;
  program.skip(header_size);
  header.instruction_size = cursor.u8();
  // The next fields are the operations in one instruction, from version 4 on, and whether rows start as
  // statements.
  if (encoding.version >= 4 && cursor.u8() == 0) cursor.fail();
  cursor.skip(1);
  header.line_base = static_cast<int8_t>(cursor.u8());
  header.line_range = cursor.u8();
  header.first_special = cursor.u8();
  header.operand_counts = unit.sections().lines.slice(cursor.position());
  cursor.skip(uint64_t{header.first_special} - 1);
  if (encoding.version < 2 || encoding.version > 5 || header.line_range == 0) cursor.fail();
  FileListReader(unit, contents, observers.path).read(cursor, encoding);
  if (cursor.has_failed() || program.has_failed() || cursor.position() > program.position()) {
    contents.files.clear();
    return fail("the header of the line table at {:#x} cannot be read", start.number);
  }
  if (LineMachine(header, placement, contents).run(program, observers)) return {};
  return fail("the line table at {:#x} cannot be read to its end", start.number);
}

}  // namespace symres::dwarf
