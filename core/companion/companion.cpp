#include "core/companion/companion.hpp"

#include <ranges>

#include "core/base/mapped_file.hpp"
#include "core/cache/cache.hpp"
#include "core/companion/cfi_writer.hpp"
#include "core/companion/code_unit_writer.hpp"
#include "core/companion/dwarf_copy.hpp"
#include "core/companion/dwarf_thread_locals.hpp"
#include "core/companion/dwarf_writer.hpp"
#include "core/companion/symbols.hpp"
#include "core/companion/thunks.hpp"
#include "core/companion/x64_translation.hpp"
#include "core/elf/headers.hpp"
#include "core/unwind/module_rules.hpp"

namespace symres::companion {
namespace {

constexpr std::string_view kSourcesSection = ".symres_sources";

void add_windows_sources(const std::set<std::string>& files, ElfWriter& elf) {
  ByteWriter list;
  for (std::string file : files) {
    std::ranges::replace(file, '\\', '/');
    if (file.size() > 2 && file[1] == ':') list.c_string(file);
  }
  elf.add(std::string(kSourcesSection), list.take());
}

// Copies the module's DWARF if the debugger can read it as it is, and returns whether it has. It fails if the
// DWARF is damaged.
Result<bool> try_copying_dwarf(Module& module, const CompanionOptions& options, ElfWriter& elf,
                               PatchablePrologues& prologues, const Progress& progress) {
  const Layout& layout = module.image().layout();
  const DebugSources::DwarfHolder holder = module.debug_sources().dwarf_holder();
  auto scan = dwarf::scan(*holder.image, layout, progress);
  if (!scan) return failure_of(scan);
  if (scan->needs_other_files || !options.with_registers || holder.base != layout.base.address) return false;
  // LLDB 19 takes a function in several parts to cover everything between them, and then cannot unwind what
  // lies there. It gets only the first part in the DWARF; the others still have symbols and lines.
  if (options.reader != DwarfReader::lldb) scan->after_first_parts.clear();
  DwarfOriginal original{*holder.image, module, std::move(*scan),
                         module.debug_sources().debug_info().size() > 1};
  auto copied = copy_dwarf(original, options, elf);
  if (!copied) return false;
  prologues = std::move(*copied);
  add_windows_sources(original.scan.source_files, elf);
  return true;
}

// A module can have both DWARF and a PDB, each for a part of its code.
PatchablePrologues add_debug_info(Module& module, const CompanionOptions& options, ElfWriter& elf,
                                  const Warn& warn, const Progress& progress) {
  const auto& sources = module.debug_sources().debug_info();
  const Image& image = module.image();
  std::vector<UnitMap> written;
  PatchablePrologues prologues;
  for (const auto& info : sources) {
    const auto copied = info->source() == Source::dwarf
                            ? try_copying_dwarf(module, options, elf, prologues, progress)
                            : false;
    if (!copied) {
      warn(fmt::format("its DWARF is damaged, so the debugger gets none of it: {}", copied.error().message));
      continue;
    }
    if (*copied && sources.size() == 1) break;
    UnitMap map = info->read_unit_map();
    if (!*copied) {
      UnitOutput out(*cpu_of(image), image.layout().base.address, options, elf);
      auto declarations =
          options.with_variables && options.with_registers ? info->open_declarations(image) : nullptr;
      const bool has_types = declarations != nullptr;
      const auto tls = image.tls_directory();
      const auto threads =
          options.tebs && tls ? std::optional(ThreadStorage{*options.tebs, *tls}) : std::nullopt;
      constexpr size_t kKeyLength = 10;
      const std::string key = has_types ? key_of(module).substr(0, kKeyLength) : "";
      release_idle_pages();  // Making the key has read the whole image.
      add_windows_sources(
          write_dwarf({*info, map, written, declarations.get(), threads, key, cxx_abi_of(module)}, out,
                      progress),
          elf);
      declarations.reset();
      if (const auto added = out.finish(has_types && &info == &sources.back()); !added)
        warn(fmt::format("the debugger gets only its symbols: {}", added.error().message));
    }
    written.push_back(std::move(map));
  }
  return prologues;
}

void add_unwind_rules(Module& module, const CompanionOptions& options, ElfWriter& elf,
                      const Progress& progress) {
  const Layout& layout = module.image().layout();
  const Cpu& cpu = *cpu_of(module.image());
  CfiWriter frames(options.as_x64 ? kX64 : cpu, cpu.word_size, layout.base.address,
                   CallingConvention::windows);
  const auto add = [&](const unwind::FunctionRules& function) {
    if (!layout.is_code(function.range.begin)) return;
    frames.add(options.as_x64 ? as_x64_rules(function, options.reader) : function);
    progress(static_cast<double>(function.range.begin.value) / static_cast<double>(layout.size));
  };
  // GDB asks the engine where CFI says nothing. LLDB would guess, and overlook the arguments that callees
  // pop. Under WoW64 it would even guess by the rules of 64-bit code.
  using enum unwind::ModuleRules::Coverage;
  unwind::ModuleRules(module).for_each(options.rules, add,
                                       options.reader == DwarfReader::gdb ? as_recorded
                                       : options.as_x64                   ? all_code
                                                                          : without_searches);
  elf.add(".debug_frame", frames.take());
}

}  // namespace

FileParts write(Module& module, const CompanionOptions& options, const Warn& warn, const Progress& progress) {
  // Each part of the input is needed only briefly, and a PDB can have a gigabyte.
  constexpr double kReleaseInterval = 0.04;
  double released = 0;
  const Progress report_and_release = [&](double done) {
    progress(done);
    if (done < released + kReleaseInterval && done < 1) return;
    released = done;
    release_idle_pages();
  };
  const Cpu& cpu = *cpu_of(module.image());
  ElfWriter elf(cpu, options.as_x64);
  const std::vector<SymbolTable::Entry> entries =
      entries_with_thunks(module.table_with_variables(), module.image());
  add_sections(module.image(), options.size, entries, elf);
  if (!options.with_contents) elf.leave_out_contents();
  if (options.as_x64 && options.reader == DwarfReader::lldb) respell_prologues(module.image(), entries, elf);
  report_and_release(0.1);

  PatchablePrologues prologues;
  if (options.with_debug_info)
    prologues = add_debug_info(module, options, elf, warn,
                               [&](double done) { report_and_release(0.1 + (0.7 * done)); });
  add_symbols(module, entries, prologues, options, elf);
  if (options.reader == DwarfReader::lldb && elf.size_of(".debug_info") != 0) {
    UnitOutput out(cpu, module.image().layout().base.address, options, elf);
    write_thunk_unit(entries, out);
    // If there is no room for it, LLDB steps over the call.
    static_cast<void>(out.finish(elf.size_of(".debug_names") != 0));
  }
  if (options.with_registers)
    add_unwind_rules(module, options, elf, [&](double done) { report_and_release(0.8 + (0.2 * done)); });
  return elf.finish();
}

bool has_native_thread_locals(Module& module) {
  const auto directory = module.image().tls_directory();
  // MinGW's start-up code puts one word there.
  return directory && (module.debug_sources().has(Source::pdb) ||
                       (module.debug_sources().has(Source::dwarf) &&
                        directory->initial_values.size() > module.image().architecture().address_size));
}

bool has_emulated_thread_locals(Module& module) {
  // Only MinGW's start-up code matters here, and it always has this directory. Wine's own DLLs have none.
  return module.image().tls_directory() && module.debug_sources().has(Source::dwarf) &&
         !emulated_variables(module).empty();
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

std::string write_stub(const Cpu& cpu, uint64_t entry, std::string_view symbol, std::string_view debug_name) {
  const Bytes code("\xcc\xcc");
  ElfWriter elf(cpu);
  elf.add_loaded(".text", entry, code.size(), code, true);
  elf.add_symbols({{std::string(symbol), entry, code.size()}});
  UnitOutput out(cpu, {}, CompanionOptions(), elf);
  write_code_unit(
      out,
      FlattenedUnit({.scopes = {{.name = {debug_name}, .entry = {entry}}},
                     .scope_ranges = {{OffsetRange::of_size({entry}, code.size()), 0}}}),
      [](ModuleOffset) { return true; }, nullptr);
  return out.finish(false) ? elf.finish().joined() : "";
}

std::string write_frames(const Cpu& cpu, bool as_x64, const std::vector<unwind::FunctionRules>& rules) {
  CfiWriter frames(as_x64 ? kX64 : cpu, cpu.word_size, {}, CallingConvention::windows);
  for (const unwind::FunctionRules& function : rules)
    frames.add(as_x64 ? as_x64_rules(function, DwarfReader::lldb) : function);
  return frames.take();
}

std::string write_placeholder(const Cpu& cpu, OffsetRange range,
                              const std::vector<unwind::FunctionRules>& rules) {
  ElfWriter elf(cpu);
  elf.add_loaded(".text", range.begin.value, range.size(), {}, true);
  elf.leave_out_contents();
  elf.add_symbols(
      {{range.begin.value == 0 ? "__ImageBase" : "<generated>", range.begin.value, range.size()}});
  elf.add(".debug_frame", write_frames(cpu, false, rules));
  return elf.finish().joined();
}

std::string write_x86_null_function() {
  const Bytes code("\xcc");
  ElfWriter elf(kX86, true);
  elf.add_loaded(".text", 0, code.size(), code, true);
  elf.add_symbols({{"<null pointer>", 0, code.size()}});
  elf.add(".debug_frame",
          write_frames(kX86, true,
                       {{OffsetRange::of_size({}, code.size()),
                         {{{}, unwind::rules_for_pushes({}, kX86, unwind::UnwindMethod::cfi)}}}}));
  return elf.finish().joined();
}

std::string write_with_rules(const Image& image, const std::vector<unwind::FunctionRules>& rules) {
  CfiWriter frames(*cpu_of(image), image.architecture().address_size, image.layout().base.address,
                   CallingConvention::system_v);
  std::map<uint64_t, uint64_t> sizes;
  for (const unwind::FunctionRules& function : rules) {
    frames.add(function);
    sizes[image.layout().link_address_of(function.range.begin).value] = function.range.size();
  }
  std::string file = with_section(image.file(), *cpu_of(image), ".debug_frame", frames.take());
  // LLDB 22 uses the rules at a symbol's start for all that the symbol covers.
  limit_symbols(file, *cpu_of(image), sizes);
  return file;
}

}  // namespace symres::companion
