#include "core/breakpad/sym_info.hpp"

#include <map>
#include <mutex>
#include <unordered_map>

#include "core/breakpad/records.hpp"
#include "core/model/names.hpp"

namespace symres::breakpad {
namespace {

// What the dumpers write where they know none.
std::string_view real_name(std::string_view name) {
  const bool is_stand_in =
      name.starts_with("<name omitted") || name.starts_with("<unknown") || name.starts_with("<.");
  return is_stand_in ? "" : name;
}

OffsetRange read_range(Fields& fields) {
  const ModuleOffset start{fields.hex()};
  return OffsetRange::of_size(start, fields.hex());
}

// Each function is a unit of its own.
class SymInfo final : public DebugInfo {
 public:
  SymInfo(Bytes file, Warn warn) : file_(file), warn_(std::move(warn)) {}

  [[nodiscard]] Source source() const override { return Source::breakpad; }
  std::vector<FrameData> frame_data() override {
    scan();
    return frames_;
  }

  void claim_symbols(SymbolClaims& claims) override {
    scan();
    claims.symbols.insert(claims.symbols.end(), publics_.begin(), publics_.end());
    for (const auto& [range, name, body] : functions_) {
      claims.bounds.push_back({range, range.begin});
      if (!name.empty())
        claims.symbols.push_back({{name},
                                  range.begin,
                                  range.size(),
                                  Extent::sized,
                                  SymbolKind::function,
                                  Binding::global,
                                  Source::breakpad});
    }
  }

 private:
  struct Function {
    OffsetRange range;
    std::string_view name;
    std::string_view body;  // From the next line to the end of the file
  };
  using Names = std::unordered_map<uint32_t, std::string_view>;

  void scan() {
    std::call_once(scanned_, [&] {
      size_t damaged = 0;
      for (Lines lines(file_); !lines.rest().empty();) {
        Fields fields = lines.next();
        read_record(fields, lines.rest());
        damaged += fields.is_sound() ? 0 : 1;
      }
      if (damaged != 0) warn_(fmt::format("{} of its lines are damaged, so names may be missing", damaged));
    });
  }

  static std::string_view name_in(const Names& names, uint32_t number) {
    const auto found = names.find(number);
    return found == names.end() ? "" : found->second;
  }

  void read_record(Fields& fields, std::string_view following) {
    const std::string_view kind = fields.word();
    if (kind == "FILE" || kind == "INLINE_ORIGIN") {
      const uint32_t number = fields.decimal();
      if (fields.is_sound()) (kind == "FILE" ? files_ : origins_)[number] = fields.rest();
    } else if (kind == "FUNC") {
      fields.skip_multiple_mark();
      const OffsetRange range = read_range(fields);
      fields.hex();  // The size of its parameters
      if (fields.is_sound() && !range.empty())
        functions_.push_back({range, real_name(fields.rest()), following});
    } else if (kind == "PUBLIC") {
      fields.skip_multiple_mark();
      const ModuleOffset start{fields.hex()};
      fields.hex();
      if (fields.is_sound() && !real_name(fields.rest()).empty())
        publics_.push_back({.name = {fields.rest()}, .start = start, .source = Source::breakpad});
    } else if (kind == "STACK" && fields.word() == "WIN") {
      read_frame(fields);
    }
  }

  // The kind, the range, then the sizes of the prologue, epilogue, parameters, saved registers, locals and
  // deepest stack
  void read_frame(Fields& fields) {
    fields.word();
    FrameData frame{read_range(fields)};
    std::array<uint32_t, 6> sizes = {};
    for (uint32_t& size : sizes) size = static_cast<uint32_t>(fields.hex());
    frame.saved_registers_size = sizes[3];
    frame.locals_size = sizes[4];
    const bool has_program = fields.word() == "1";
    frame.program =
        has_program ? std::string(fields.rest()) : frameless_program(frame.locals_size, fields.rest() == "1");
    if (fields.is_sound()) frames_.push_back(std::move(frame));
  }

  UnitRanges read_unit_ranges() override {
    scan();
    UnitRanges ranges;
    for (UnitId i = 0; i < functions_.size(); ++i) ranges.push_back({functions_[i].range, i});
    return ranges;
  }

  UnitContents read_unit(UnitId id) override {
    const Function& function = functions_[id];
    UnitContents unit{
        .scopes = {{.name = {function.name}, .entry = function.range.begin, .binding = Binding::global}},
        .scope_ranges = {{function.range, 0}}};
    std::map<uint32_t, uint32_t> local_files;
    const auto read_position = [&](Fields& fields) {
      const uint32_t line = fields.decimal();
      const uint32_t number = fields.decimal();
      const auto [known, added] = local_files.try_emplace(number, static_cast<uint32_t>(unit.files.size()));
      if (added) unit.files.push_back(name_in(files_, number));
      return SourcePosition{known->second, line};
    };
    std::vector<uint32_t> open_scopes = {0};
    for (Lines lines{Bytes(function.body)}; !lines.rest().empty();) {
      Fields fields = lines.next();
      if (fields.rest().empty() || fields.rest().starts_with("INLINE_ORIGIN ")) continue;
      if (!fields.rest().starts_with("INLINE ")) {
        const OffsetRange range = read_range(fields);
        if (!fields.is_sound()) break;
        if (const SourcePosition position = read_position(fields); fields.is_sound())
          unit.lines.push_back({range, position});
        continue;
      }
      // Its depth, the call's line and file, what is called, and the ranges
      fields.word();
      const size_t depth = fields.decimal();
      const SourcePosition call = read_position(fields);
      const std::string_view name = without_parameters(real_name(name_in(origins_, fields.decimal())));
      if (!fields.is_sound() || depth >= open_scopes.size()) continue;
      unit.scopes.push_back({.name = {name}, .parent = open_scopes[depth], .call = call});
      open_scopes.resize(depth + 1);
      open_scopes.push_back(static_cast<uint32_t>(unit.scopes.size() - 1));
      while (!fields.rest().empty()) {
        if (const OffsetRange range = read_range(fields); fields.is_sound())
          unit.scope_ranges.push_back({range, open_scopes.back()});
      }
    }
    return unit;
  }

  Bytes file_;
  Warn warn_;
  std::once_flag scanned_;
  Names files_;
  Names origins_;
  std::vector<Function> functions_;
  std::vector<RawSymbol> publics_;
  std::vector<FrameData> frames_;
};

}  // namespace

std::unique_ptr<DebugInfo> read_sym_info(Bytes file, const Warn& warn) {
  return std::make_unique<SymInfo>(file, warn);
}

}  // namespace symres::breakpad
