#include "wine-support/perf/perf_map_writer.hpp"

#include <thread>

#include "core/listings/perf_map.hpp"
#include "core/resolve/symbol_search.hpp"
#include "wine-support/modules/process_modules.hpp"
#include "wine-support/perf/perf_map_file.hpp"

namespace symres::wine {
namespace {

class PerfMapWriter {
 public:
  PerfMapWriter(NameStyle style, Workspace& workspace, LiveProcess& process, PerfMapFile& file)
      : style_(style), workspace_(workspace), process_(process), file_(file) {}

  // Adds the process's new modules to the map, and fails if that cannot be written. A process that has ended
  // has no new modules.
  Result<void> update() {
    const auto images = workspace_.images_of(process_).value_or(std::vector<MappedImage>());
    const auto mappings = process_.mappings().value_or(std::vector<Mapping>());
    const AddressSpace space = place_images(images, process_, workspace_.modules());
    bool has_new_modules = false;
    for (const PlacedModule& module : space.modules()) {
      const PlacedModule::Description& about = module.description();
      const std::string key = fmt::format("{} {} {}", about.range.begin.value, about.version, about.path);
      if (about.format != Format::pe || listed_[about.range.begin] == key ||
          !has_anonymous_code(module, mappings))
        continue;
      listed_[about.range.begin] = key;
      list(module);
      has_new_modules = true;
    }
    if (!has_new_modules && file_stamp(file_.path()) == stamp_) return {};
    return write();
  }

  Result<void> write() {
    return file_.add(lines_).map([&] { stamp_ = file_stamp(file_.path()); });
  }

  [[nodiscard]] WrittenPerfMap written() const { return {file_.path(), lines_.size(), module_count_}; }

 private:
  // Whether the module has code in anonymous memory, which is the only code for which perf reads the map.
  static bool has_anonymous_code(const PlacedModule& module, const std::vector<Mapping>& mappings) {
    return std::ranges::any_of(mappings,
                               [&](const Mapping& mapping) {
                                 return !mapping.is_file() && mapping.executable == true &&
                                        !mapping.writable &&
                                        mapping.range.overlaps(module.description().range);
                               }) ||
           std::ranges::none_of(mappings, [&](const Mapping& mapping) {
             return mapping.is_file() && mapping.file_offset.value != 0 &&
                    mapping.range.overlaps(module.description().range);
           });
  }

  void list(const PlacedModule& module) {
    const RuntimeRange whole = module.description().range;
    std::erase_if(lines_,
                  [&](const std::string& line) { return perf_map::parse_line(line)->range.overlaps(whole); });
    if (!module.open()) return;
    ++module_count_;
    for (const NamedCode& code : list_code(*module.open()->module, style_)) {
      lines_.insert(
          perf_map::line_for(RuntimeRange::of_size(module.address_of(code.range.begin), code.range.size()),
                             module.description().name + "!" + code.name));
    }
  }

  NameStyle style_;
  Workspace& workspace_;
  LiveProcess& process_;
  PerfMapFile& file_;
  std::map<RuntimeAddress, std::string> listed_;
  std::set<std::string> lines_;
  size_t module_count_ = 0;
  std::string stamp_;
};

}  // namespace

Result<WrittenPerfMap> write_perf_map(uint64_t pid, bool follows, NameStyle style, Workspace& workspace) {
  const auto opened = LiveProcess::open(pid, nullptr);
  if (!opened) return failure_of(opened);
  LiveProcess& process = **opened;
  auto file = PerfMapFile::open(pid, process, workspace.modules().warn());
  if (!file) return failure_of(file);
  PerfMapWriter writer(style, workspace, process, *file);
  Result<void> outcome = writer.update();
  if (outcome && !follows && file->is_open_in_process())
    workspace.diagnostics().warn(
        file->path() +
        ": the process writes to it too, and may write over our entries; --follow restores them");
  while (outcome && follows && process.is_running()) {
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
    outcome = process.is_running() ? writer.update() : writer.write();
  }
  return outcome.map([&] { return writer.written(); });
}

}  // namespace symres::wine
