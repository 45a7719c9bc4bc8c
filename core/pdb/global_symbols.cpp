#include "core/pdb/global_symbols.hpp"

#include "core/model/linker_names.hpp"
#include "core/pdb/frame_data.hpp"
#include "core/pdb/module_reader.hpp"

namespace symres::pdb {
namespace {

namespace cv = llvm::codeview;
using enum llvm::codeview::SymbolKind;

void claim_public(const GlobalSymbols& from, Bytes body, SymbolClaims& claims) {
  const auto start = from.addresses.offset_of(place_at(body, 4));
  const std::string_view name = start && claims.wants(*start) ? body.c_string(10) : "";
  if (name.empty() || is_pe_edge_marker(name)) return;
  constexpr auto kCode =
      static_cast<uint32_t>(cv::PublicSymFlags::Code) | static_cast<uint32_t>(cv::PublicSymFlags::Function);
  const bool code = (body.u32(0) & kCode) != 0 && !is_pe_table_in_code(name);
  const bool decorated = from.pdb.machine == Machine::x86 && !name.starts_with("__imp_");
  claims.symbols.push_back({.name = {name, decorated ? Decoration::x86_symbol : Decoration::none},
                            .start = *start,
                            .extent = Extent::unknown,
                            .kind = code ? SymbolKind::function : SymbolKind::data,
                            .source = Source::pdb});
}

void claim_sized_code(const GlobalSymbols& from, const Procedure& code, SymbolClaims& claims) {
  const AddressMap::Ranges parts = from.addresses.ranges_of(code.start, code.size);
  if (parts.empty() || code.name.empty() || code.size == 0 ||
      !claims.wants(parts.front().begin, parts.front().size()))
    return;
  claims.symbols.push_back({.name = {code.name},
                            .start = parts.front().begin,
                            .size = parts.front().size(),
                            .extent = Extent::sized,
                            .binding = code.binding,
                            .source = Source::pdb});
}

struct Reference {
  Bytes name;
  Blob procedure;  // The start of its record
};

// Prefetches the procedure record that a reference points at. A reference holds a checksum, the record's
// offset in its module, the module counted from one, and the name. The records lie all over the file, so each
// is fetched some time before it is read.
Reference fetch_procedure(const PdbFile& pdb, Bytes reference) {
  const size_t module = reference.u16(8);
  if (module == 0 || module > pdb.modules.size()) return {};
  constexpr uint64_t kFixedPart = 39;
  Blob record = pdb.container.read(pdb.modules[module - 1].stream, reference.u32(4), kFixedPart);
  __builtin_prefetch(record.bytes().data());
  __builtin_prefetch(record.bytes().slice(kFixedPart - 1).data());
  return {reference.slice(10), std::move(record)};
}

void claim_procedure(const GlobalSymbols& from, const Reference& reference, SymbolClaims& claims) {
  const Bytes record = reference.procedure.bytes();
  if (auto procedure = as_procedure({record.u16(2), record.slice(4)})) {
    procedure->name = reference.name.c_string(0);
    claim_sized_code(from, *procedure, claims);
  }
}

// Adds a claim for the incremental linker's `jmp`. Its record holds a kind, a size, two offsets and their two
// sections.
void claim_trampoline(const GlobalSymbols& from, Bytes body, SymbolClaims& claims) {
  const auto start = from.addresses.offset_of(SectionOffset{body.u16(12), body.u32(4)});
  if (!start) return;
  claims.symbols.push_back(
      {.name = {.suffix = "@thunk"},
       .start = *start,
       .size = body.u16(2),
       .extent = Extent::sized,
       .kind = SymbolKind::stub,
       .binding = Binding::local,
       .source = Source::pdb,
       .named_after = from.addresses.offset_of(SectionOffset{body.u16(14), body.u32(8)})});
}

// The linker makes trampolines and import thunks, in modules that have no source lines.
void claim_linker_code(const GlobalSymbols& from, SymbolClaims& claims) {
  for (const ModuleStream& module : from.pdb.modules) {
    if (module.lines_size != 0) continue;
    for_each_record(claims.buffers.emplace_back(read_symbol_records(from.pdb, module)).bytes(),
                    [&](const Record& record) {
                      if (record.kind == S_TRAMPOLINE) claim_trampoline(from, record.body, claims);
                      if (const auto thunk = as_thunk(record)) claim_sized_code(from, *thunk, claims);
                    });
  }
}

}  // namespace

void GlobalSymbols::claim_code(SymbolClaims& claims) const {
  const Bytes records = claims.buffers.emplace_back(pdb.container.read(pdb.symbol_records)).bytes();
  constexpr uint64_t kShortRecord = 32;
  claims.make_room_for(records.size() / kShortRecord);
  std::vector<Reference> references;
  const auto follow_references = [&] {
    for (const Reference& reference : references) claim_procedure(*this, reference, claims);
    references.clear();
  };
  const bool whole = for_each_record(records, [&](const Record& record) {
    constexpr size_t kFetchedAtOnce = 32;
    if (record.kind == S_PUB32) claim_public(*this, record.body, claims);
    if (record.kind == S_PROCREF || record.kind == S_LPROCREF)
      references.push_back(fetch_procedure(pdb, record.body));
    if (references.size() == kFetchedAtOnce) follow_references();
    claims.has_variables_in_code |= is_variable_in_code(record, addresses, layout);
  });
  follow_references();
  if (!whole) warn("its global symbols are damaged, so names may be missing");
  claim_linker_code(*this, claims);
  claim_frame_bounds(pdb, addresses, claims);
  pdb.for_each_contribution([&](const Contribution& contribution) {
    for (const OffsetRange range : addresses.ranges_of(contribution.start, contribution.size)) {
      if (claims.wants(range.end)) claims.boundaries.push_back(range.end);
    }
  });
}

void GlobalSymbols::claim_variables(Types& types, SymbolClaims& claims) const {
  const auto claim = [&](const Record& record) {
    const auto variable = as_variable(record);
    const auto start = variable ? addresses.offset_of(variable->start) : std::nullopt;
    if (!start || variable->name.empty()) return;
    const uint64_t size = types.size_of(variable->type);
    claims.symbols.push_back({.name = {claims.strings.keep(std::string(variable->name))},
                              .start = *start,
                              .size = size,
                              .extent = size == 0 ? Extent::unknown : Extent::sized,
                              .kind = SymbolKind::data,
                              .binding = variable->binding,
                              .source = Source::pdb});
  };
  for_each_record(pdb.container.read(pdb.symbol_records).bytes(), claim);
  // A function's static variables are listed only in its module.
  for (const ModuleStream& module : pdb.modules)
    for_each_record(read_symbol_records(pdb, module).bytes(), claim);
}

}  // namespace symres::pdb
