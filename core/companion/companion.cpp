#include "core/companion/companion.hpp"

#include <ranges>
#include "core/cache/cache.hpp"
#include "core/companion/cfi_writer.hpp"
#include "core/companion/dwarf_copy.hpp"
#include "core/companion/dwarf_writer.hpp"
#include "core/companion/symbols.hpp"
#include "core/elf/headers.hpp"
#include "core/unwind/module_rules.hpp"

namespace symres::companion {
namespace {

constexpr std::string_view kSourcesSection = ".symres_sources";

bool is_wide(const Image& image) { return image.architecture().machine == Machine::x86_64; }

void add_windows_sources(const std::set<std::string>& files, ElfWriter& elf) {
  ByteWriter list;
  for (std::string file : files) {
    std::ranges::replace(file, '\\', '/');
    if (file.size() > 2 && file[1] == ':') list.c_string(file);
  }
  elf.add(std::string(kSourcesSection), list.take());
}

using UnitMap = RangeMap<DebugInfo::UnitId>;

// It keeps no unit. Each is written for the offsets that it answers for, and no other unit or earlier source.
void write_units(DebugInfo& info, const UnitMap& map, const std::vector<UnitMap>& earlier,
                 DwarfWriter& writer, const Progress& progress) {
  std::set<DebugInfo::UnitId> units;
  for (const auto& entry : map.entries()) units.insert(entry.value);
  double done = 0;
  for (const DebugInfo::UnitId unit : units) {
    writer.add_unit(SettledUnit(info.read_unit(unit)), [&](ModuleOffset offset) {
      const auto holds = [&](const UnitMap& other) { return other.find(offset) != nullptr; };
      return holds(map) && map.find(offset)->value == unit && std::ranges::none_of(earlier, holds);
    });
    progress(++done / static_cast<double>(units.size()));
  }
}

// Copies the module's DWARF if the debugger can read it as it is, and returns whether it has. It fails if the
// DWARF is damaged.
Result<bool> try_copying_dwarf(Module& module, const Recipe& recipe, ElfWriter& elf,
                               const Progress& progress) {
  const Layout& layout = module.image().layout();
  const DebugSources::DwarfHolder holder = module.debug_sources().dwarf_holder();
  auto survey = dwarf::survey(*holder.image, layout, progress);
  if (!survey) return failure_of(survey);
  if (survey->needs_other_files || recipe.widen || holder.base != layout.base.address) return false;
  if (!recipe.contiguous_functions) survey->after_first_parts.clear();
  copy_dwarf(*holder.image, *survey, layout.base.address, module.debug_sources().debug_info().size() > 1,
             elf);
  add_windows_sources(survey->source_files, elf);
  return true;
}

// A module can have both DWARF and a PDB, each for a part of its code.
void add_debug_info(Module& module, const Recipe& recipe, ElfWriter& elf, const Warn& warn,
                    const Progress& progress) {
  const auto& sources = module.debug_sources().debug_info();
  std::vector<UnitMap> written;
  for (const auto& info : sources) {
    const auto copied =
        info->source() == Source::dwarf ? try_copying_dwarf(module, recipe, elf, progress) : false;
    if (!copied) {
      warn(fmt::format("its DWARF is damaged, so the debugger gets none of it: {}", copied.error().message));
      continue;
    }
    if (*copied && sources.size() == 1) return;
    UnitMap map = info->read_unit_map();
    if (!*copied) {
      DwarfWriter writer(is_wide(module.image()) || recipe.widen, module.image().layout().base.address, elf);
      write_units(*info, map, written, writer, progress);
      writer.finish();
      add_windows_sources(writer.source_files(), elf);
    }
    written.push_back(std::move(map));
  }
}

}  // namespace

std::string write(Module& module, const Recipe& recipe, const Warn& warn, const Progress& progress) {
  const bool wide = is_wide(module.image()) || recipe.widen;
  ElfWriter elf(wide);
  add_sections_and_symbols(module, elf);
  progress(0.1);

  CfiWriter frames(wide, module.image().layout().base.address, true);
  const auto size = static_cast<double>(module.image().layout().size);
  unwind::ModuleRules(module).for_each(recipe.rules, [&](const unwind::FunctionRules& function) {
    if (!module.image().layout().is_code(function.range.begin)) return;
    frames.add(recipe.widen ? widened(function) : function);
    progress(0.1 + (0.2 * static_cast<double>(function.range.begin.value) / size));
  });
  elf.add(".debug_frame", frames.take());

  if (recipe.with_debug_info)
    add_debug_info(module, recipe, elf, warn, [&](double done) { progress(0.3 + (0.7 * done)); });
  return elf.finish();
}

// Ids are not enough: MinGW can leave out both the timestamp and the debug id.
std::string key_of(Module& module) {
  std::string key = cache::digest(module.image().file().text());
  for (const DebugFile& file : module.debug_sources().files() | std::views::drop(1))
    key += file_stamp(file.path);
  return cache::digest(key);
}

std::vector<std::string> windows_sources(Bytes companion) {
  std::vector<std::string> files;
  for (const elf::Section& section : elf::read_headers(companion).value_or(elf::Headers()).sections) {
    if (section.name != kSourcesSection) continue;
    for (const std::string_view file : split(section.contents.text(), {"\0", 1})) files.emplace_back(file);
  }
  return files;
}

std::string write_stub(bool wide, uint64_t entry, std::string_view symbol, std::string_view debug_name) {
  const Bytes code("\xcc\xcc");
  ElfWriter elf(wide);
  elf.add_loaded(".text", entry, code.size(), code, true);
  elf.add_symbols({{std::string(symbol), entry, code.size()}});
  DwarfWriter writer(wide, {}, elf);
  writer.add_unit(SettledUnit({.scopes = {{.name = {debug_name}, .entry = {entry}}},
                               .scope_ranges = {{OffsetRange::of_size({entry}, code.size()), 0}}}),
                  [](ModuleOffset) { return true; });
  writer.finish();
  return elf.finish();
}

std::string write_with_rules(const Image& image, const std::vector<unwind::FunctionRules>& rules) {
  CfiWriter frames(is_wide(image), image.layout().base.address, false);
  std::map<uint64_t, uint64_t> sizes;
  for (const unwind::FunctionRules& function : rules) {
    frames.add(function);
    sizes[image.layout().link_address_of(function.range.begin).value] = function.range.size();
  }
  std::string file = with_section(image.file(), is_wide(image), ".debug_frame", frames.take());
  // LLDB 22 uses the rules at a symbol's start for all that the symbol covers.
  limit_symbols(file, is_wide(image), sizes);
  return file;
}

}  // namespace symres::companion
