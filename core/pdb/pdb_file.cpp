#include "core/pdb/pdb_file.hpp"

#include <llvm/DebugInfo/PDB/Native/RawTypes.h>
#include <llvm/Object/COFF.h>

#include "core/pe/headers.hpp"

namespace symres::pdb {
namespace {

namespace raw = llvm::pdb;

// The info stream goes on with a hash table from names to streams, and ends with a list of features.
void read_named_streams_and_features(Bytes info, PdbFile& pdb) {
  const uint64_t position = sizeof(raw::InfoStreamHeader);
  const Bytes names = info.slice(position + 4, info.u32(position));
  const Bytes pairs = hash_table_pairs(info.slice(position + 4 + names.size()));
  for (uint64_t at = 0; pairs.holds(at, 8); at += 8) {
    if (names.c_string(pairs.u32(at)) == "/names") pdb.names = pairs.u32(at + 4);
  }
  if (pairs.empty()) return;
  const Bytes features = info.slice(static_cast<uint64_t>(pairs.data() - info.data()) + pairs.size());
  for (uint64_t at = 0; features.holds(at, 4); at += 4)
    pdb.is_fastlink |= features.u32(at) == static_cast<uint32_t>(raw::PdbRaw_FeatureSig::MinimalDebugInfo);
}

// Reads the DBI stream's module list. Each stream goes to one module only, so that all modules together are
// no larger than the file.
std::vector<ModuleStream> read_modules(Bytes list, const Container& container) {
  std::vector<ModuleStream> modules;
  std::vector<bool> taken(UINT16_MAX + 1);
  while (const auto header = list.record<raw::ModuleInfoHeader>(0)) {
    const uint16_t stream = taken[header->ModDiStream] ? UINT16_MAX : uint16_t{header->ModDiStream};
    taken[stream] = container.size_of(stream) != 0;
    modules.push_back({stream, header->SymBytes, uint64_t{header->SymBytes} + header->C11Bytes,
                       header->C13Bytes, list.c_string(sizeof *header)});
    uint64_t size = sizeof *header;
    for (int name = 0; name < 2; ++name) size += list.c_string(size).size() + 1;
    list = list.slice(align_up(size, 4));
  }
  return modules;
}

Result<void> read_dbi_substreams(const raw::DbiStreamHeader& header, PdbFile& pdb) {
  const std::array<int32_t, 7> sizes = {
      header.ModiSubstreamSize, header.SecContrSubstreamSize, header.SectionMapSize,    header.FileInfoSize,
      header.TypeServerSize,    header.ECSubstreamSize,       header.OptionalDbgHdrSize};
  std::array<uint64_t, 8> starts = {sizeof header};
  for (size_t i = 0; i < sizes.size(); ++i) starts[i + 1] = starts[i] + static_cast<uint32_t>(sizes[i]);
  if (starts.back() > pdb.container.size_of(raw::StreamDBI)) return fail("its DBI stream is damaged");
  const auto substream = [&](size_t i) {
    return pdb.container.read(raw::StreamDBI, starts[i], starts[i + 1] - starts[i]);
  };

  pdb.module_list = substream(0);
  pdb.modules = read_modules(pdb.module_list.bytes(), pdb.container);
  pdb.contributions = {{starts[1]}, {starts[2]}};
  const Blob streams = substream(6);
  for (uint64_t at = 0; streams.bytes().holds(at, 2); at += 2)
    pdb.debug_streams.push_back(streams.bytes().u16(at));
  return {};
}

}  // namespace

// The table starts with its count, its capacity and two bit sets.
Bytes hash_table_pairs(Bytes table) {
  uint64_t position = 8;
  for (int set = 0; set < 2; ++set) position += 4 + (uint64_t{table.u32(position)} * 4);
  return table.slice(position, uint64_t{table.u32(0)} * 8);
}

Result<PdbFile> read_pdb_file(Blob file) {
  auto container = Container::open(std::move(file));
  if (!container) return failure_of(container);
  PdbFile pdb{.container = std::move(*container)};

  const Blob info = pdb.container.read(raw::StreamPDB);
  const auto info_header = info.bytes().record<raw::InfoStreamHeader>(0);
  if (!info_header) return fail("its PDB stream is damaged");
  read_named_streams_and_features(info.bytes(), pdb);

  // Tools that add to a PDB raise the age in its info stream. The image knows the DBI stream's.
  const auto dbi = pdb.container.read(raw::StreamDBI, 0, sizeof(raw::DbiStreamHeader))
                       .bytes()
                       .record<raw::DbiStreamHeader>(0);
  const uint32_t age = dbi && dbi->Age != 0 ? dbi->Age : info_header->Age;
  pdb.identity =
      Identity::from_guid(info.bytes().slice(offsetof(raw::InfoStreamHeader, Guid), 16).text(), age);
  if (!dbi) return pdb;

  pdb.machine = pe::machine_from(dbi->MachineType);
  pdb.is_incremental = (dbi->Flags & raw::DbiFlags::FlagIncrementalMask) != 0;
  pdb.symbol_records = dbi->SymRecordStreamIndex;
  if (const auto read = read_dbi_substreams(*dbi, pdb); !read) return failure_of(read);
  return pdb;
}

void PdbFile::for_each_contribution(const std::function<void(const Contribution&)>& visit) const {
  constexpr uint64_t kAtOnce = 1024;
  const bool is_new =
      container.read(raw::StreamDBI, contributions.begin.value, 4).bytes().u32(0) == raw::DbiSecContribV2;
  const uint64_t stride = is_new ? sizeof(raw::SectionContrib2) : sizeof(raw::SectionContrib);
  for (FileOffset start = contributions.begin + 4; start < contributions.end;
       start = start + (stride * kAtOnce)) {
    const Blob list =
        container.read(raw::StreamDBI, start.value, std::min(stride * kAtOnce, contributions.end - start));
    for (uint64_t at = 0; const auto entry = list.bytes().record<raw::SectionContrib>(at); at += stride)
      visit({{entry->ISect, static_cast<uint32_t>(entry->Off)},
             static_cast<uint32_t>(entry->Size),
             entry->Imod});
  }
}

Blob PdbFile::read_debug_stream(raw::DbgHeaderType type) const {
  const auto index = static_cast<size_t>(type);
  return index < debug_streams.size() && debug_streams[index] != UINT16_MAX
             ? container.read(debug_streams[index])
             : Blob();
}

std::vector<Region> PdbFile::read_sections(raw::DbgHeaderType type) const {
  using Header = llvm::object::coff_section;
  const Blob stream = read_debug_stream(type);
  const Bytes table = stream.bytes();
  std::vector<Region> sections;
  for (uint64_t at = 0; const auto header = table.record<Header>(at); at += sizeof(Header)) {
    sections.push_back({.name = std::string(table.padded_string(at, llvm::COFF::NameSize)),
                        .range = OffsetRange::of_size({header->VirtualAddress}, header->VirtualSize),
                        .executable = (header->Characteristics & llvm::COFF::IMAGE_SCN_MEM_EXECUTE) != 0});
  }
  return sections;
}

}  // namespace symres::pdb
