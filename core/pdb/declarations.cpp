#include "core/pdb/declarations.hpp"

#include <set>

#include "core/pdb/codeview.hpp"
#include "core/pdb/frame_data.hpp"
#include "core/pdb/local_variables.hpp"

namespace symres::pdb {
namespace {

using enum llvm::codeview::SymbolKind;

std::optional<ModuleOffset> address_of(const Variable& variable) {
  if (const auto* fixed = std::get_if<storage::Static>(&variable.storage)) return fixed->address;
  const auto* local = std::get_if<storage::ThreadLocal>(&variable.storage);
  return local != nullptr ? std::optional(local->initial_value) : std::nullopt;
}

// The virtual frame is the variable $T0 of an x86 function's frame program.
std::optional<FrameBases::Base> virtual_frame_in(std::string_view program) {
  if (contains(program, "@ =")) return FrameBases::Base{locations::kRealignedStackPointer};
  if (contains(program, "$eip $T0 ^ =")) return FrameBases::Base{locations::kReturnAddressSlot};
  if (contains(program, "$eip $T0 4 + ^ =")) return FrameBases::Base{locations::kReturnAddressSlot, -4};
  return std::nullopt;
}

// Keeps one of the entries that agree, and none of those that give one name different meanings.
template <typename Entry, typename IsSame>
void drop_repeats_and_conflicts(std::vector<Entry>& entries, IsSame is_same) {
  std::ranges::stable_sort(entries, {}, &Entry::name);
  std::vector<Entry> kept;
  for (auto first = entries.begin(); first != entries.end();) {
    const auto last =
        std::find_if(first, entries.end(), [&](const Entry& each) { return each.name != first->name; });
    if (std::all_of(first + 1, last, [&](const Entry& each) { return is_same(*first, each); }))
      kept.push_back(std::move(*first));
    first = last;
  }
  entries = std::move(kept);
}

class PdbDeclarations final : public Declarations, private ModuleVisitor {
 public:
  PdbDeclarations(const PdbContext& context, const Image& image)
      : context_(context),
        image_(image),
        cpu_(*cpu_of(image)),
        callees_(cpu_, [&image](ModuleOffset offset) { return image.bytes_at(offset); }),
        globals_(context.pdb.container.read(context.pdb.symbol_records)),
        types_(context.pdb, context.names, cpu_.word_size,
               [this](std::string_view unique_name) { return base_tables_of(unique_name); }) {
    context_.tls = image.tls_directory();
    std::vector<RangeMap<uint32_t>::Entry> contributions;
    context.pdb.for_each_contribution([&](const Contribution& each) {
      for (const OffsetRange range : context.addresses.ranges_of(each.start, each.size)) {
        if (each.module < context.pdb.modules.size() && !context.layout.is_code(range.begin))
          contributions.push_back({range, each.module});
      }
    });
    module_of_data_ = RangeMap<uint32_t>(std::move(contributions));
    for_each_record(globals_.bytes(), [&](const Record& record) { note_global(record); });
    if (cpu_ != kX86) return;
    for (const FrameData& frame : read_frame_data(context.pdb, context.addresses, context.names))
      virtual_frames_[frame.range.begin] = virtual_frame_in(frame.program);
  }

  TypeSource& types() override { return types_; }

  UnitDeclarations read_unit(uint64_t module) override {
    module_ = static_cast<uint32_t>(module);
    unit_ = {};
    unit_.contents = read_module(context_, context_.pdb.modules[module], this);
    // These come last, since they may repeat the static variables of functions.
    for (const Record& record : statics_of_module_[module_]) add_to_unit(record);
    return std::move(unit_);
  }

  GlobalDeclarations read_globals() override {
    GlobalDeclarations result;
    std::vector<Variable> constants;
    for_each_record(globals_.bytes(), [&](const Record& record) {
      const StaticVariables reader{context_, types_, module_of(record)};
      if (auto alias = reader.alias_of(record)) result.aliases.push_back(std::move(*alias));
      auto variable = reader.variable_of(record);
      if (variable && record.kind == S_CONSTANT) {
        constants.push_back(std::move(*variable));
      } else if (variable && is_new(*variable)) {
        result.variables.push_back(std::move(*variable));
      }
    });
    drop_repeats_and_conflicts(constants, [](const Variable& one, const Variable& other) {
      return std::get<storage::Constant>(one.storage).bytes ==
             std::get<storage::Constant>(other.storage).bytes;
    });
    std::ranges::move(constants, std::back_inserter(result.variables));
    drop_repeats_and_conflicts(result.aliases, [&](const TypeAlias& one, const TypeAlias& other) {
      return one.type == other.type || (spelling_of(types_, one.type) == spelling_of(types_, other.type) &&
                                        !types_.definition_number(one.type));
    });
    return result;
  }

  void finish() override {
    if (types_.has_met_damage())
      context_.warn("some of its types are damaged, so types and members may be missing");
  }

 private:
  [[nodiscard]] std::optional<uint32_t> module_of(const Record& record) const {
    const auto address = data_address(context_, record);
    const auto* found = address ? module_of_data_.find(*address) : nullptr;
    return found != nullptr ? std::optional(found->value) : std::nullopt;
  }

  void note_global(const Record& record) {
    // A variable must be in its file's unit: other files may use the name of a static one, and only there
    // does LLDB mind the namespace that a function is in.
    const bool is_variable = record.kind == S_LDATA32 || record.kind == S_LTHREAD32 ||
                             record.kind == S_GDATA32 || record.kind == S_GTHREAD32;
    if (const auto module = is_variable ? module_of(record) : std::nullopt)
      statics_of_module_[*module].push_back(record);
    const std::string_view name = record.kind == S_PUB32 ? record.body.c_string(10) : "";
    const auto address =
        name.starts_with("??_8") ? context_.addresses.offset_of(place_at(record.body, 4)) : std::nullopt;
    if (address) base_tables_.emplace(name, *address);
  }

  // The tables of `.?AUDerived@@` are called `??_8Derived@@7B`, followed by the path to each one's base.
  [[nodiscard]] std::vector<Bytes> base_tables_of(std::string_view unique_name) const {
    std::vector<Bytes> tables;
    if (!unique_name.starts_with(".?A") || unique_name.size() < 4) return tables;
    const std::string start = fmt::format("??_8{}7B", unique_name.substr(4));
    for (auto table = base_tables_.lower_bound(start);
         table != base_tables_.end() && table->first.starts_with(start); ++table)
      tables.push_back(image_.bytes_at(table->second));
    return tables;
  }

  bool is_new(const Variable& variable) {
    const auto address = address_of(variable);
    return !address || given_.emplace(address->value, std::hash<std::string>()(variable.name)).second;
  }

  void visit_outer_records(std::span<const Record> records) override {
    is_clang_ = false;
    for (const Record& record : records) {
      if (const auto compiler =
              record.kind == S_COMPILE3 ? decode_symbol<cv::Compile3Sym>(record) : std::nullopt) {
        unit_.is_c = compiler->getLanguage() == cv::SourceLanguage::C;
        is_clang_ = !compiler->Version.starts_with("Microsoft");
      }
      add_to_unit(record);
    }
  }

  void add_to_unit(const Record& record) {
    const StaticVariables reader{context_, types_, module_};
    if (auto alias = reader.alias_of(record)) unit_.aliases.push_back(std::move(*alias));
    if (auto variable = reader.variable_of(record); variable && is_new(*variable))
      unit_.variables.push_back(std::move(*variable));
  }

  void visit_function(const Flattened& flattened) override {
    const auto virtual_frame_of = [&](OffsetRange code) -> std::optional<FrameBases::Base> {
      const auto after = virtual_frames_.lower_bound(code.end);
      if (after == virtual_frames_.begin() || std::prev(after)->first < code.begin) return std::nullopt;
      return std::prev(after)->second;
    };
    const auto first = static_cast<uint32_t>(unit_.locals.size());
    for (LocalScope& scope :
         read_locals({{context_, types_, module_}, callees_, virtual_frame_of, is_clang_}, flattened)) {
      for (const Variable& variable : scope.variables) is_new(variable);
      unit_.locals.push_back(std::move(scope));
    }
    for (const uint32_t site : flattened.site_of_scope) unit_.locals_of_scope.push_back(first + site + 1);
  }

  PdbContext context_;
  const Image& image_;
  const Cpu& cpu_;
  locations::Callees callees_;
  Blob globals_;
  TypeReader types_;
  RangeMap<uint32_t> module_of_data_;
  std::map<uint32_t, std::vector<Record>> statics_of_module_;
  std::map<std::string_view, ModuleOffset, std::less<>> base_tables_;
  std::map<ModuleOffset, std::optional<FrameBases::Base>> virtual_frames_;
  std::set<std::pair<uint64_t, size_t>> given_;  // The address and a hash of the name of each static variable

  // The members below describe the unit that is being read.
  uint32_t module_ = 0;
  bool is_clang_ = false;
  UnitDeclarations unit_;
};

}  // namespace

std::unique_ptr<Declarations> open_declarations(const PdbContext& context, const Image& image) {
  return std::make_unique<PdbDeclarations>(context, image);
}

}  // namespace symres::pdb
