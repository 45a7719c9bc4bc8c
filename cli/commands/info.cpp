#include "cli/command.hpp"
#include "cli/output/json.hpp"
#include "cli/output/location_text.hpp"
#include "cli/target.hpp"
#include "core/elf/notes.hpp"
#include "wine-support/files/installation.hpp"

namespace symres::cli {
namespace {

using Rows = std::vector<std::vector<std::string>>;

// How many names or bounds each source gave; debug information is not counted, since that reads it all.
std::vector<std::pair<Source, std::optional<uint64_t>>> sources_of(Module& module) {
  std::map<Source, std::optional<uint64_t>> counts;
  const SymbolTable& table = module.table();
  for (size_t i = 0; i < table.claim_count(); ++i) {
    std::optional<uint64_t>& count = counts[table.claim(i).source];
    count = count.value_or(0) + 1;
  }
  if (table.bounds_count() != 0) counts[Source::bounds] = table.bounds_count();
  for (const auto& info : module.debug_sources().debug_info()) counts.try_emplace(info->source());
  return {counts.begin(), counts.end()};
}

std::string_view machine_word(const Image& image) {
  if (!image.is_hybrid()) return word_for(image.architecture().machine);
  return image.architecture().machine == Machine::arm64 ? "arm64x" : "arm64ec";
}

void write_identity(JsonObject& json, const Identity& identity) {
  json.text("code_id", identity.code_id);
  json.text("debug_id", identity.debug_id);
  json.text("build_id", identity.build_id);
}

void write_info(JsonObject& json, Module& module) {
  const Image& image = module.image();
  json.text("module", module.name());
  json.text("path", module.path());
  json.text("format", word_for(image.format()));
  json.text("machine", machine_word(image));
  json.number("bits", image.architecture().address_size * 8);
  json.hex("image_base", image.layout().base.address);
  json.text("image_base_from", word_for(image.layout().base.method));
  json.hex("size", image.layout().size);
  write_identity(json, image.identity());
  json.text("pdb_path", image.debug_links().pdb_path);
  json.text("debuglink", image.debug_links().debuglink ? image.debug_links().debuglink->name : "");
  json.text("debug_file", module.debug_sources().debug_file());
  json.text("index", module.index_path());
  const auto sources = sources_of(module);
  json.objects("sources", sources.size(), [&](JsonObject& item, size_t i) {
    item.text("source", word_for(sources[i].first));
    item.number("count", sources[i].second);
  });
  const std::vector<SearchStep>& steps = module.debug_sources().finder().steps();
  json.objects("searched", steps.size(), [&](JsonObject& item, size_t i) {
    item.text("path", steps[i].path);
    item.text("outcome", word_for(steps[i].outcome));
    item.text("detail", steps[i].why);
  });
  const std::vector<Forwarder> forwarders = image.forwarders();
  json.objects("forwarders", forwarders.size(), [&](JsonObject& item, size_t i) {
    item.text("name", forwarders[i].name);
    item.text("target", forwarders[i].target);
  });
  const std::vector<Probe> probes = image.probes();
  json.objects("probes", probes.size(), [&](JsonObject& item, size_t i) {
    item.text("provider", probes[i].provider);
    item.text("name", probes[i].name);
    item.hex("address", probes[i].address);
    item.hex("semaphore", probes[i].semaphore.value == 0 ? std::nullopt : std::optional(probes[i].semaphore));
    item.text("arguments", probes[i].arguments);
  });
}

void add_rows(Rows& rows, std::string label, const std::vector<std::string>& values) {
  for (const std::string& value : values) {
    if (!value.empty()) rows.push_back({std::exchange(label, ""), printable(value)});
  }
}

std::string advice_for(const Image& image) {
  if (wine::is_builtin(image.file()))
    return "install Wine's debug symbols, or name an unstripped build of it with -s";
  if (const std::string& pdb = image.debug_links().pdb_path; !pdb.empty())
    return fmt::format(
        "name the folder of {} with -s DIR, or a symbol server with -s 'srv*URL' or -s microsoft",
        base_name(pdb));
  if (image.format() == Format::elf)
    return "install its debug package, or name your distribution's server in DEBUGINFOD_URLS";
  return "name its debug file or an unstripped build of it with -s";
}

std::string info_text(Module& module, bool verbose) {
  const Image& image = module.image();
  const Identity& identity = image.identity();
  const Layout& layout = image.layout();
  Rows rows;
  add_rows(rows, "File", {module.path().empty() ? module.name() : module.path()});
  add_rows(rows, "Format",
           {fmt::format("{}, {}, {}-bit{}", image.format() == Format::pe ? "PE" : "ELF", machine_word(image),
                        image.architecture().address_size * 8,
                        image.architecture().little_endian ? "" : ", big-endian")});
  add_rows(rows, "Image base",
           {fmt::format("{}, {}", hex(layout.base.address.value), describe(layout.base.method))});
  add_rows(rows, "Size", {hex(layout.size)});
  if (image.format() == Format::pe) {
    add_rows(rows, "Code id", {identity.code_id});
    add_rows(rows, "Debug id", {identity.debug_id.empty() ? "none" : identity.debug_id});
  }
  if (image.debug_links().pdb_path.empty()) add_rows(rows, "Build id", {identity.build_id});
  add_rows(rows, "PDB name", {image.debug_links().pdb_path});
  if (const auto& link = image.debug_links().debuglink)
    add_rows(rows, "Debuglink", {fmt::format("{}, CRC {:08x}", link->name, link->crc)});
  const DebugSources& sources = module.debug_sources();
  add_rows(rows, "Debug file", {sources.debug_file().empty() ? "none" : sources.debug_file()});

  add_rows(rows, "Index", {module.index_path()});
  std::vector<std::string> lines;
  for (const auto& [source, count] : sources_of(module)) {
    lines.push_back(count ? fmt::format("{} ({})", word_for(source), *count) : std::string(word_for(source)));
  }
  add_rows(rows, "Sources", {lines.empty() ? "none" : join(lines, ", ")});
  lines.clear();
  for (const SearchStep& step : sources.finder().steps()) lines.push_back(describe(step));
  add_rows(rows, "Searched", std::exchange(lines, {}));
  if (sources.debug_file().empty()) add_rows(rows, "Advice", {advice_for(image)});
  for (const Forwarder& forwarder : image.forwarders())
    lines.push_back(forwarder.name + " -> " + forwarder.target);
  constexpr size_t kForwardersShown = 10;
  if (!verbose && lines.size() > kForwardersShown) {
    lines[kForwardersShown] = fmt::format("and {} more; -v lists them", lines.size() - kForwardersShown);
    lines.resize(kForwardersShown + 1);
  }
  add_rows(rows, "Forwarders", std::exchange(lines, {}));
  for (const Probe& probe : image.probes()) {
    lines.push_back(
        fmt::format("{}:{} at {} {}", probe.provider, probe.name, hex(probe.address.value), probe.arguments));
  }
  add_rows(rows, "Probes", lines);
  return format_table(rows);
}

// A file such as /sys/kernel/notes is no image, but it identifies one.
bool print_raw_notes(const std::string& path, const Options& options, Console& console) {
  const auto file = Blob::map(path);
  const Identity identity = file ? elf::identity_of_raw_notes(file->bytes()) : Identity();
  if (identity.build_id.empty()) return false;
  const auto fill = [&](JsonObject& json) {
    json.text("path", path);
    json.text("format", "notes");
    write_identity(json, identity);
  };
  console.print(options.json ? JsonObject::line(fill)
                             : format_table({{"File", printable(path)},
                                             {"Format", "ELF notes"},
                                             {"Build id", identity.build_id}}));
  return true;
}

Result<std::shared_ptr<Module>> find_module(const std::string& name, const Target* target, Session& session) {
  const auto loaded =
      target == nullptr || path_exists(name) ? std::vector<const PlacedModule*>() : target->space.named(name);
  if (loaded.empty()) return session.modules().open(name);
  const PlacedModule::Opening& opened = loaded.front()->open();
  if (!opened) return fail("{}", opened.error().detail);
  return opened->module;
}

int run_info(const Options& options, Session& session) {
  std::vector<std::string> names = options.operands;
  if (names.empty()) names = options.executables;
  if (names.empty()) return bad_usage(session, "info", "expected FILE...");
  const bool debugging =
      session.debugger() != nullptr && session.debugger()->target().kind != Debugger::Target::Kind::none;
  const auto target = !options.process.empty() || !options.core.empty() || debugging
                          ? open_target(options, session)
                          : fail("");
  int status = target && target->failure ? kUnusableInput : kSuccess;
  for (const std::string& name : names) {
    if (&name != names.data() && !options.json) session.console().print("\n");
    const auto module = find_module(name, target ? &*target : nullptr, session);
    if (module) {
      session.console().print(options.json
                                  ? JsonObject::line([&](JsonObject& json) { write_info(json, **module); })
                                  : info_text(**module, options.verbose));
    } else if (!print_raw_notes(name, options, session.console())) {
      session.console().error(fmt::format("{}: {}", name, module.error().message));
      status = kUnusableInput;
    }
  }
  return status;
}

}  // namespace

Command info_command() {
  return {.name = "info",
          .summary = "A file's identity, image base, symbol sources, and every place searched",
          .operands = "FILE...",
          .options = {OptionGroup::target, OptionGroup::search, OptionGroup::wine, OptionGroup::output},
          .details = R"(With a process, FILE can be the name of one of its modules.

Examples:
  symres info eng.dll
  symres info -s build/pdbs eng.dll
  (gdb) symres info ntdll)",
          .run = run_info};
}

}  // namespace symres::cli
