#include "core/pdb/pdb_file.hpp"

#include <llvm/DebugInfo/PDB/Native/RawTypes.h>
#include <llvm/Object/COFF.h>

#include "core/pe/headers.hpp"

namespace symres::pdb {
namespace {

namespace raw = llvm::pdb;

// The info stream ends with a hash table from names to streams. Its pairs follow two bit sets.
uint32_t find_named_stream(Bytes info, std::string_view wanted) {
  uint64_t position = sizeof(raw::InfoStreamHeader);
  const Bytes names = info.slice(position + 4, info.u32(position));
  position += 4 + names.size();
  const uint64_t count = info.u32(position);
  position += 8;
  for (int set = 0; set < 2; ++set) position += 4 + (uint64_t{info.u32(position)} * 4);
  const Bytes pairs = info.slice(position, count * 8);
  for (uint64_t at = 0; pairs.holds(at, 8); at += 8) {
    if (names.c_string(pairs.u32(at)) == wanted) return pairs.u32(at + 4);
  }
  return UINT32_MAX;
}

std::vector<ModuleStream> read_modules(Bytes list) {
  std::vector<ModuleStream> modules;
  while (const auto header = list.record<raw::ModuleInfoHeader>(0)) {
    modules.push_back({header->ModDiStream, header->SymBytes, uint64_t{header->SymBytes} + header->C11Bytes,
                       header->C13Bytes});
    uint64_t size = sizeof *header;
    for (int name = 0; name < 2; ++name) size += list.c_string(size).size() + 1;
    list = list.slice(align_up(size, 4));
  }
  return modules;
}

std::vector<Contribution> read_contributions(Bytes list) {
  std::vector<Contribution> contributions;
  const uint64_t stride =
      list.u32(0) == raw::DbiSecContribV2 ? sizeof(raw::SectionContrib2) : sizeof(raw::SectionContrib);
  for (uint64_t at = 4; const auto entry = list.record<raw::SectionContrib>(at); at += stride) {
    contributions.push_back(
        {{entry->ISect, static_cast<uint32_t>(entry->Off)}, static_cast<uint32_t>(entry->Size), entry->Imod});
  }
  return contributions;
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

  pdb.modules = read_modules(Bytes(substream(0)));
  pdb.contributions = read_contributions(Bytes(substream(1)));
  const std::string streams = substream(6);
  for (uint64_t at = 0; at + 2 <= streams.size(); at += 2)
    pdb.debug_streams.push_back(Bytes(streams).u16(at));
  return {};
}

}  // namespace

Result<PdbFile> read_pdb_file(Blob file) {
  auto container = Container::open(std::move(file));
  if (!container) return failure_of(container);
  PdbFile pdb{.container = std::move(*container)};

  const std::string info = pdb.container.read(raw::StreamPDB);
  const auto info_header = Bytes(info).record<raw::InfoStreamHeader>(0);
  if (!info_header) return fail("its PDB stream is damaged");
  pdb.names = find_named_stream(Bytes(info), "/names");

  // Tools that add to a PDB raise the age in its info stream. The image knows the DBI stream's.
  const auto dbi = Bytes(pdb.container.read(raw::StreamDBI, 0, sizeof(raw::DbiStreamHeader)))
                       .record<raw::DbiStreamHeader>(0);
  const uint32_t age = dbi && dbi->Age != 0 ? dbi->Age : info_header->Age;
  pdb.identity =
      Identity::from_guid(Bytes(info).slice(offsetof(raw::InfoStreamHeader, Guid), 16).text(), age);
  if (!dbi) return pdb;

  pdb.machine = pe::machine_from(dbi->MachineType);
  pdb.symbol_records = dbi->SymRecordStreamIndex;
  if (const auto read = read_dbi_substreams(*dbi, pdb); !read) return failure_of(read);
  return pdb;
}

std::string PdbFile::read_debug_stream(raw::DbgHeaderType type) const {
  const auto index = static_cast<size_t>(type);
  return index < debug_streams.size() && debug_streams[index] != UINT16_MAX
             ? container.read(debug_streams[index])
             : "";
}

std::vector<Region> PdbFile::read_sections(raw::DbgHeaderType type) const {
  using Header = llvm::object::coff_section;
  const std::string stream = read_debug_stream(type);
  const Bytes table(stream);
  std::vector<Region> sections;
  for (uint64_t at = 0; const auto header = table.record<Header>(at); at += sizeof(Header)) {
    sections.push_back({.name = std::string(table.padded_string(at, llvm::COFF::NameSize)),
                        .range = OffsetRange::of_size({header->VirtualAddress}, header->VirtualSize),
                        .executable = (header->Characteristics & llvm::COFF::IMAGE_SCN_MEM_EXECUTE) != 0});
  }
  return sections;
}

}  // namespace symres::pdb
