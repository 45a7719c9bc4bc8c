#include "core/listings/perf_map.hpp"

#include <thread>

#include "cli/command.hpp"
#include "cli/target.hpp"
#include "core/resolve/symbol_search.hpp"
#include "wine-support/discovery/process_modules.hpp"
#include "wine-support/profiles/perf_map_file.hpp"

namespace symres::cli {
namespace {

class PerfMapKeeper {
 public:
  PerfMapKeeper(const Options& options, Session& session, LiveProcess& process, wine::PerfMapFile& file)
      : options_(options), session_(session), process_(process), file_(file) {}

  // Fails if the file cannot be written. A process that has ended has no new modules.
  Result<void> update() {
    const auto images = session_.images_of(process_).value_or(std::vector<wine::MappedImage>());
    const auto mappings = process_.mappings().value_or(std::vector<Mapping>());
    const AddressSpace space = wine::place_images(images, process_, session_.modules());
    bool has_news = false;
    for (const PlacedModule& module : space.modules()) {
      const PlacedModule::Description& about = module.description();
      const std::string key = fmt::format("{} {} {}", about.range.begin.value, about.version, about.path);
      if (about.format != Format::pe || listed_[about.range.begin] == key ||
          !has_anonymous_code(module, mappings))
        continue;
      listed_[about.range.begin] = key;
      list(module);
      has_news = true;
    }
    if (!has_news && file_stamp(file_.path()) == stamp_) return {};
    return write();
  }

  Result<void> write() {
    return file_.add(lines_).map([&] { stamp_ = file_stamp(file_.path()); });
  }

  [[nodiscard]] std::string summary() const {
    return fmt::format("{}: {} functions of {} modules\n", file_.path(), lines_.size(), module_count_);
  }

 private:
  // perf reads the map for no other.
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
    for (const NamedCode& code : list_code(*module.open()->module, options_.name_style())) {
      lines_.insert(
          perf_map::line_for(RuntimeRange::of_size(module.address_of(code.range.begin), code.range.size()),
                             module.description().name + "!" + code.name));
    }
  }

  const Options& options_;
  Session& session_;
  LiveProcess& process_;
  wine::PerfMapFile& file_;
  std::map<RuntimeAddress, std::string> listed_;
  std::set<std::string> lines_;
  size_t module_count_ = 0;
  std::string stamp_;
};

Result<void> keep_perf_map(uint64_t pid, LiveProcess& process, const Options& options, Session& session) {
  auto file = wine::PerfMapFile::open(pid, process, session.modules().warn());
  if (!file) return failure_of(file);
  PerfMapKeeper keeper(options, session, process, *file);
  Result<void> outcome = keeper.update();
  if (outcome && !options.follow && file->is_open_in_process())
    session.console().warn(
        file->path() +
        ": the process writes to it too, and may write over our entries; --follow restores them");
  while (outcome && options.follow && process.is_running()) {
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
    outcome = process.is_running() ? keeper.update() : keeper.write();
  }
  return outcome.map([&] { session.console().print(keeper.summary()); });
}

int run_perf_map(const Options& options, Session& session) {
  if (options.process.empty()) return bad_usage(session, "perf-map", "expected -p PID");
  const auto outcome = pid_of(options.process).and_then([&](uint64_t pid) {
    return LiveProcess::open(pid, nullptr).and_then([&](const auto& process) {
      return keep_perf_map(pid, *process, options, session);
    });
  });
  if (!outcome) session.console().error(outcome.error().message);
  return outcome ? kSuccess : kUnusableInput;
}

}  // namespace

Command perf_map_command() {
  return {
      .name = "perf-map",
      .summary = "Write the names of a process's Windows code for `perf report`",
      .max_operands = 0,
      .options = {OptionGroup::perf_map, OptionGroup::search},
      .details =
          R"(It adds to /tmp/perf-PID.map, and leaves a JIT's entries there alone. perf reads that file only
for anonymous memory, which leaves out Wine's own DLLs; `symres annotate` names those too.

Examples:
  symres perf-map -p game.exe && perf record -p $(pgrep game.exe) sleep 10 && perf report
  symres perf-map --follow -p game.exe &)",
      .run = run_perf_map,
      .place = Command::Place::shell};
}

}  // namespace symres::cli
