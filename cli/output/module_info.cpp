#include "cli/output/module_info.hpp"

#include "cli/output/json.hpp"
#include "cli/output/table.hpp"
#include "wine-support/modules/debug_file_advice.hpp"

namespace symres::cli {
namespace {

using Rows = std::vector<std::vector<std::string>>;

// Returns how many names or bounds each source gave. Debug information is not counted, since that would read
// all of it.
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

}  // namespace

std::string module_info_text(Module& module, bool verbose) {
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
  if (sources.debug_file().empty()) add_rows(rows, "Advice", {wine::debug_file_advice(image)});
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

std::string module_info_json(Module& module) {
  return JsonObject::line([&](JsonObject& json) { write_info(json, module); });
}

std::string notes_info(const std::string& path, const Identity& identity, bool as_json) {
  if (!as_json)
    return format_table(
        {{"File", printable(path)}, {"Format", "ELF notes"}, {"Build id", identity.build_id}});
  return JsonObject::line([&](JsonObject& json) {
    json.text("path", path);
    json.text("format", "notes");
    write_identity(json, identity);
  });
}

}  // namespace symres::cli
