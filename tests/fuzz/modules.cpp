#include "core/cache/paged.hpp"
#include "core/companion/companion.hpp"
#include "core/locate/open_image.hpp"
#include "core/resolve/module_cache.hpp"
#include "core/resolve/symbol_search.hpp"
#include "tests/fuzz/targets.hpp"

namespace symres::fuzz {
namespace {

std::vector<ModuleOffset> offsets_in(const Layout& layout) {
  constexpr size_t kMostSections = 24;
  std::vector<ModuleOffset> offsets;
  for (const Region& section :
       std::span(layout.sections).first(std::min(layout.sections.size(), kMostSections))) {
    for (uint64_t at = 0; at < std::min<uint64_t>(section.range.size(), section.executable ? 400 : 16);
         at += 7)
      offsets.push_back(section.range.begin + at);
  }
  return offsets;
}

std::string summary_of(const Location& location) {
  std::string text =
      location.symbol == nullptr ? "" : location.symbol->name + hex(location.symbol->start.value);
  for (const Frame& frame : location.frames)
    text += fmt::format(" {} {}:{}", frame.function, frame.file, frame.line);
  return text.append(location.near ? location.near->symbol : "");
}

void exercise(Result<std::unique_ptr<Image>> image) {
  if (!image) return;
  static_cast<void>((*image)->forwarders());
  static_cast<void>((*image)->probes());
  const auto module = ModuleCache(ignore).adopt("fuzzed", "", std::move(*image));
  const std::vector<ModuleOffset> offsets = offsets_in(module->image().layout());
  Location location;
  if (!offsets.empty()) module->prepare(std::span(offsets).last(1));
  for (const ModuleOffset offset : offsets) {
    module->explain(offset, NameStyle::demangled, location);
    require(printable(summary_of(location)).find('\n') == std::string::npos);
  }
  find_symbols(*module, "no such name");
  const Machine machine = module->image().architecture().machine;
  if (module->image().format() == Format::pe && (machine == Machine::x86 || machine == Machine::x86_64))
    companion::write(*module, {.reader = companion::DwarfReader::lldb}, ignore, [](double) {});
}

void exercise_file(Bytes input) { exercise(read_image(Blob(std::string(input.text())), ignore)); }

void exercise_both_ways(Bytes input) {
  exercise_file(input);
  if (input.size() % 8 == 1) exercise(read_loaded_image(Blob(std::string(input.text())), {0x400000}));
}

}  // namespace

void read_pe(Bytes input) {
  if (!input.starts_with("\x7f")) exercise_both_ways(input);
}

void read_elf(Bytes input) {
  if (input.starts_with("\x7f")) exercise_both_ways(input);
}

// Breakpad's files too, which stand for PDBs.
void read_pdb(Bytes input) {
  if (input.starts_with("M") && !input.starts_with("MZ")) exercise_file(input);
}

// As if the checksums were right, which a fuzzer could not make them.
void read_index(Bytes input) {
  static const auto kModule = ModuleCache(ignore).open(environment("SYMRES_FUZZ_MODULE")).value();
  const Blob bytes{std::string(input.text())};
  if (const auto paged = cache::read_paged(bytes, "")) paged->check_all();
  ModuleTables tables(kModule->image(), kModule->debug_sources(), {bytes});
  if (!tables.is_indexed()) return;
  Namer namer(tables, kModule->debug_sources(), kModule->image().layout(), NameStyle::demangled);
  Location location;
  for (const ModuleOffset offset : offsets_in(kModule->image().layout())) {
    namer.name(offset, location);
    summary_of(location);
  }
  for (const SymbolTable::Entry& entry : tables.symbols().entries())
    static_cast<void>(tables.symbols().claims_of(entry));
  for (const UnitTable* unit : tables.all_units()) static_cast<void>(unit->function(0));
}

}  // namespace symres::fuzz
