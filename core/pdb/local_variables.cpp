#include "core/pdb/local_variables.hpp"

#include <set>

#include <ranges>
#include "core/base/limits.hpp"
#include "core/locations/locate.hpp"
#include "core/pdb/codeview.hpp"
#include "core/pdb/parameters.hpp"

namespace symres::pdb {
namespace {

using enum llvm::codeview::SymbolKind;

class LocalsReader {
 public:
  LocalsReader(const LocalsContext& context, const ModuleVisitor::Flattened& flattened)
      : context_(context),
        pdb_(context.statics.context),
        types_(context.statics.types),
        cpu_(context.callees.cpu()),
        flattened_(flattened),
        function_(flattened.function),
        records_{pdb_.addresses, cpu_, types_},
        scopes_(function_.sites.size() + 1) {}

  std::vector<LocalScope> read() {
    read_procedure();
    read_frame();
    find_code_of_scopes();
    for (const auto& [record, site] : function_.records) add(record, site + 1);
    for (size_t i = 0; i < flattened_.inlinees.size(); ++i)
      scopes_[i + 1].signature = type_of(pdb_.types.function_type(flattened_.inlinees[i]));

    locations::LocatedFunction located = locations::locate(claims_, context_.callees);
    if (located.is_past_limit)
      pdb_.warn(
          fmt::format("{} is past the limit of {} instructions times variables, so its variables on the "
                      "stack are left out",
                      printable(function_.procedure.name), limits::kMostSlotChecks));
    for (size_t i = 0; i < owners_.size(); ++i)
      scopes_[owners_[i].first].variables[owners_[i].second].storage = std::move(located.variables[i]);
    scopes_.front().prologue_end = located.prologue_end;
    for (LocalScope& scope : scopes_) {
      if (scope.variables.size() > 1) settle_namesakes(scope);
      if (const auto self = std::ranges::find(scope.variables, "this", &Variable::name);
          self != scope.variables.end())
        self->excess = types_.outline(scope.signature).this_adjustment;
    }
    match_signature(types_, scopes_.front());
    return std::move(scopes_);
  }

 private:
  TypeId type_of(uint32_t index) { return types_.type_of(index, context_.statics.module); }

  void read_procedure() {
    for (size_t i = 0; i < function_.part_starts.size(); ++i)
      std::ranges::copy(pdb_.addresses.ranges_of(function_.part_starts[i], function_.part_sizes[i]),
                        std::back_inserter(claims_.parts));
    const AddressMap::Original start = function_.part_starts.front();
    claims_.body_start = claims_.entry = *pdb_.addresses.offset_of(start);
    constexpr size_t kMostLines = 64;
    for (const auto& line : flattened_.lines.lines().from({start}) | std::views::take(kMostLines)) {
      const auto offset = pdb_.addresses.offset_of(line.range.begin.value);
      if (offset && line.value.line != 0) claims_.line_starts.push_back(*offset);
    }
    std::ranges::sort(claims_.line_starts);

    const Record& record = function_.records.front().record;
    const auto procedure = as_procedure(record) ? decode_symbol<cv::ProcSym>(record) : std::nullopt;
    if (!procedure) return;
    const uint32_t type = procedure->FunctionType.getIndex();
    const bool is_id = record.kind == S_GPROC32_ID || record.kind == S_LPROC32_ID;
    scopes_.front().signature = type_of(is_id ? pdb_.types.function_type(type) : type);
    expected_ = types_.outline(scopes_.front().signature).parameters;
    claims_.body_start = pdb_.addresses.offset_of(start + procedure->DbgStart).value_or(claims_.entry);
    const auto has = [&](cv::ProcSymFlags flag) { return (procedure->Flags & flag) == flag; };
    // Clang sets the first flag always. It never inlines what it has not optimised.
    claims_.is_optimised =
        context_.is_clang ? !has(cv::ProcSymFlags::IsNoInline) : has(cv::ProcSymFlags::HasOptimizedDebugInfo);
    records_.bases.has_frame_pointer = cpu_ == kX86 && has(cv::ProcSymFlags::HasFP);
  }

  void read_frame() {
    FrameBases& bases = records_.bases;
    const auto base_of = [&](Register name) {
      return FrameBases::Base{static_cast<uint8_t>(cpu_.dwarf_number_of(name))};
    };
    if (cpu_ == kX86)
      bases.virtual_frame =
          context_.virtual_frame_of(claims_.parts.empty() ? OffsetRange() : claims_.parts.front());
    const auto decode_base = [&](unsigned code) -> std::optional<FrameBases::Base> {
      bases.has_frame_pointer |= code == 2;
      if (code == 1) return cpu_ == kX86 ? bases.virtual_frame : base_of(Register::sp);
      if (code == 2) return base_of(Register::bp);
      return code == 3 ? std::optional(base_of(cpu_ == kX86 ? Register::bx : Register::r13)) : std::nullopt;
    };
    for (const auto& [record, site] : function_.records) {
      if (const auto local =
              record.kind == S_LOCAL && site == kNoIndex ? decode_symbol<cv::LocalSym>(record) : std::nullopt)
        ranged_names_.insert(local->Name);
      claims_.is_optimised |=
          record.kind == S_DEFRANGE_REGISTER || record.kind == S_DEFRANGE_SUBFIELD_REGISTER;
      const auto frame = record.kind == S_FRAMEPROC ? decode_symbol<cv::FrameProcSym>(record) : std::nullopt;
      if (!frame) continue;
      const auto flags = static_cast<uint32_t>(frame->Flags);
      bases.locals = decode_base((flags >> 14) & 3);
      bases.parameters = decode_base((flags >> 16) & 3);
      if (cpu_ == kX64 && ((flags >> 14) & 3) == 1) bases.virtual_frame = bases.locals;
      // MSVC sets this flag in unoptimised code too.
      claims_.is_optimised |=
          context_.is_clang &&
          (flags & static_cast<uint32_t>(cv::FrameProcedureOptions::OptimizedForSpeed)) != 0;
    }
    claims_.has_frame_pointer = bases.has_frame_pointer;
  }

  void find_code_of_scopes() {
    code_.resize(scopes_.size());
    code_.front() = claims_.parts;
    const size_t first_scope = flattened_.unit.scopes.size() - flattened_.site_of_scope.size();
    for (const auto& [range, scope] : flattened_.scope_ranges) {
      for (uint32_t site = flattened_.site_of_scope[scope - first_scope]; site != kNoIndex;
           site = function_.sites[site].parent) {
        std::vector<OffsetRange>& code = code_[site + 1];
        if (!code.empty() && code.back().end == range.begin) {
          code.back().end = range.end;
        } else {
          code.push_back(range);
        }
      }
    }
  }

  void add(const Record& record, uint32_t scope) {
    if (is_range_record(record)) {
      if (takes_ranges_) records_.add_range_record(record, code_here(scope), claims_.variables.back());
      return;
    }
    takes_ranges_ = false;
    if (record.kind == S_BLOCK32) {
      open_block(record, scope);
    } else if (record.kind == S_END && !open_blocks_.empty()) {
      open_blocks_.pop_back();
    } else if (const auto local =
                   record.kind == S_LOCAL ? decode_symbol<cv::LocalSym>(record) : std::nullopt) {
      const bool is_parameter = (local->Flags & cv::LocalSymFlags::IsParameter) != cv::LocalSymFlags::None;
      takes_ranges_ = add_located(local->Name, type_of(local->Type.getIndex()), is_parameter, scope);
    } else if (const auto fixed = records_.fixed_variable_of(record)) {
      add_fixed(*fixed, scope);
    } else if (auto variable = context_.statics.variable_of(record)) {
      // Clang gives a variable one constant for all of its scope if it is constant in any part.
      if (record.kind == S_CONSTANT && context_.is_clang && claims_.is_optimised)
        variable->storage = storage::Ranges();
      variable->block = block_in(scope);
      variable->is_external = false;
      scopes_[scope].variables.push_back(std::move(*variable));
    }
  }

  void open_block(const Record& record, uint32_t scope) {
    uint32_t number = block_in(scope);
    const auto block = decode_symbol<cv::BlockSym>(record);
    const AddressMap::Ranges ranges =
        block ? pdb_.addresses.ranges_of({block->Segment, block->CodeOffset}, block->CodeSize)
              : AddressMap::Ranges();
    if (ranges.size() == 1 && open_blocks_.size() < limits::kDeepestInlining) {
      scopes_[scope].blocks.push_back({ranges.front(), number});
      number = static_cast<uint32_t>(scopes_[scope].blocks.size() - 1);
    }
    open_blocks_.emplace_back(scope, number);
  }

  [[nodiscard]] uint32_t block_in(uint32_t scope) const {
    return !open_blocks_.empty() && open_blocks_.back().first == scope ? open_blocks_.back().second
                                                                       : kNoIndex;
  }

  [[nodiscard]] std::span<const OffsetRange> code_here(uint32_t scope) const {
    const uint32_t block = block_in(scope);
    if (block == kNoIndex) return code_[scope];
    return {&scopes_[scope].blocks[block].range, 1};
  }

  // Adds a variable whose place the code decides, and returns whether claims about it can be used.
  bool add_located(std::string_view name, TypeId type, bool is_parameter, uint32_t scope) {
    if (type == kVoid || (name.empty() && (scope != 0 || !is_parameter))) return false;
    scopes_[scope].variables.push_back({.name = std::string(name),
                                        .type = type,
                                        .block = is_parameter ? kNoIndex : block_in(scope),
                                        .is_parameter = is_parameter});
    const Type outline = types_.outline(unqualified(types_, type));
    // Clang describes the structure itself, and MSVC the pointer that the caller passes.
    const Passing passing = is_parameter && scope == 0 && cpu_ == kX64 && !context_.is_clang
                                ? passing_of(types_, type)
                                : Passing::by_value;
    if (!context_.statics.is_usable(type) || outline.is_incomplete || passing == Passing::unknown)
      return false;
    owners_.emplace_back(scope, scopes_[scope].variables.size() - 1);
    claims_.variables.push_back({.type = type,
                                 .size = static_cast<uint32_t>(outline.size),
                                 .inline_depth = scope == 0 ? 0 : function_.sites[scope - 1].depth,
                                 .is_parameter = is_parameter,
                                 .is_aggregate = is_record(outline.kind) || outline.kind == TypeKind::array,
                                 .is_passed_by_pointer = passing == Passing::by_pointer});
    return true;
  }

  // These records do not mark parameters, but list them first. MSVC repeats the variables that have ranges.
  void add_fixed(const LocationRecords::FixedVariable& fixed, uint32_t scope) {
    if (!ranged_names_.empty() && (ranged_names_.contains(fixed.name) || scope != 0)) return;
    const TypeId type = type_of(fixed.type);
    bool is_parameter = fixed.name == "this" || fixed.name.starts_with("__$ReturnUdt");
    if (!is_parameter && ranged_names_.empty() && scope == 0 && open_blocks_.empty()) {
      const auto match =
          std::ranges::find_if(expected_, [&](TypeId each) { return may_be_parameter(types_, type, each); });
      is_parameter = match != expected_.end();
      expected_.erase(expected_.begin(), is_parameter ? match + 1 : expected_.end());
    }
    if (!add_located(fixed.name, type, is_parameter, scope) || !fixed.claim) return;
    for (const OffsetRange range : code_here(scope)) {
      locations::LocationClaim& claim = claims_.variables.back().claims.emplace_back(*fixed.claim);
      claim.range = range;
      claim.is_home = claims_.is_optimised;
    }
  }

  const LocalsContext& context_;
  const PdbContext& pdb_;
  TypeReader& types_;
  const Cpu& cpu_;
  const ModuleVisitor::Flattened& flattened_;
  const Function& function_;
  LocationRecords records_;
  std::vector<LocalScope> scopes_;
  std::vector<std::vector<OffsetRange>> code_;  // By scope
  locations::FunctionClaims claims_;
  std::vector<std::pair<uint32_t, size_t>> owners_;  // For each claimed variable, its scope and position
  std::vector<std::pair<uint32_t, uint32_t>> open_blocks_;  // Each with its scope
  std::set<std::string_view> ranged_names_;
  std::vector<TypeId> expected_;  // The parameters that no record has matched yet
  bool takes_ranges_ = false;
};

}  // namespace

std::vector<LocalScope> read_locals(const LocalsContext& context, const ModuleVisitor::Flattened& flattened) {
  return LocalsReader(context, flattened).read();
}

}  // namespace symres::pdb
