#include "cli/teaching/teacher.hpp"

#include "cli/target.hpp"
#include "wine-support/debugging/companions.hpp"
#include "wine-support/debugging/debugger_rules.hpp"
#include "wine-support/debugging/source_paths.hpp"
#include "wine-support/files/installation.hpp"
#include "wine-support/stacks/landmarks.hpp"

namespace symres::cli {
namespace {

wine::ExceptionStops exception_stops(const Session& session) {
  if (session.setting("stop-at") == "first-chance") return wine::ExceptionStops::first_chance;
  return session.setting("stop-at") == "unhandled" ? wine::ExceptionStops::unhandled
                                                   : wine::ExceptionStops::none;
}

std::string key_for(const PlacedModule& placed) {
  const PlacedModule::Description& module = placed.description();
  return fmt::format("{:x} {:x} {} {}", module.range.begin.value, module.range.size(), module.version,
                     module.path);
}

std::optional<RuntimeAddress> code_of(const PlacedModule& placed) {
  if (!placed.open()) return std::nullopt;
  const std::vector<Region>& sections = placed.open()->module->image().layout().sections;
  auto found = std::ranges::find(sections, ".text", &Region::name);
  if (found == sections.end()) found = std::ranges::find_if(sections, &Region::executable);
  if (found == sections.end()) return std::nullopt;
  return placed.address_of(found->range.begin);
}

RuntimeRange placed_range(const PlacedModule& placed, OffsetRange range) {
  return {placed.address_of(range.begin), placed.address_of(range.end)};
}

}  // namespace

// One lesson in the making.
class Teacher::Round {
 public:
  Round(Teacher& teacher, const Target& target, Session& session)
      : teacher_(teacher),
        space_(target.space),
        process_(*target.process),
        session_(session),
        debugger_(*session.debugger()) {}

  void add_modules(Lesson& lesson, std::optional<RuntimeAddress> leaving) {
    // A core may have been opened without its program.
    const bool elf_is_hidden =
        wine::has_preloader(space_) || debugger_.target().kind == Debugger::Target::Kind::core;
    std::vector<const PlacedModule*> fresh;
    std::map<std::string, Share> shares;
    for (const PlacedModule& placed : space_.modules()) {
      if (placed.description().format == Format::elf && !elf_is_hidden &&
          placed.description().name != wine::kUnixLibrary)
        continue;
      if (auto known = teacher_.shares_.extract(key_for(placed))) {
        shares.insert(std::move(known));
      } else {
        fresh.push_back(&placed);
      }
    }
    teacher_.shares_ = std::move(shares);
    withdraw_what_is_known();
    prepare(fresh, elf_is_hidden);
    for (const PlacedModule& placed : space_.modules()) {
      if (leaving && placed.description().range.contains(*leaving)) continue;
      if (const auto share = teacher_.shares_.find(key_for(placed)); share != teacher_.shares_.end())
        add(share->second, lesson);
    }
  }

  // It lies in the header of ntdll.dll, where no code is.
  void add_stack_switch(Lesson& lesson) {
    const auto ntdll = space_.named("ntdll.dll");
    if (ntdll.empty()) return;
    const bool wide = is_wide_process();
    std::string& path = teacher_.stack_switch_files_[wide ? 1 : 0];
    if (path.empty()) path = wine::stack_switch_file(wide).value_or("");
    if (path.empty()) return;
    lesson.stack_switch = ntdll.front()->base() + wine::kStackSwitchOffset;
    lesson.files.push_back({path, ntdll.front()->base().value, *lesson.stack_switch});
  }

 private:
  static void add(const Share& share, Lesson& lesson) {
    if (share.file) lesson.files.push_back(*share.file);
    if (share.file && share.replaces) lesson.replaced.push_back(share.file->probe);
    lesson.assisted.insert(lesson.assisted.end(), share.assisted.begin(), share.assisted.end());
    lesson.source_paths.insert(share.source_paths.begin(), share.source_paths.end());
  }

  static Lesson::File file_at(const PlacedModule& placed, std::string path) {
    return {std::move(path), placed.base().value - placed.open()->module->image().layout().base.address.value,
            *code_of(placed)};
  }

  // The debugger's width is that of Wine's Unix side.
  [[nodiscard]] bool is_wide_process() const {
    const auto unix_side = space_.named(wine::kUnixLibrary);
    return !unix_side.empty() && unix_side.front()->open() &&
           unix_side.front()->open()->module->image().architecture().address_size == 8;
  }

  // The debugger may have found a module by itself since the last lesson.
  void withdraw_what_is_known() {
    std::vector<Share*> given;
    std::vector<RuntimeAddress> probes;
    for (auto& [key, share] : teacher_.shares_) {
      if (!share.file || share.replaces) continue;
      given.push_back(&share);
      probes.push_back(share.file->probe);
    }
    const std::vector<bool> is_known = debugger_.has_modules_at(probes);
    for (size_t i = 0; i < given.size(); ++i) {
      if (is_known[i]) given[i]->file.reset();
    }
  }

  void prepare(std::vector<const PlacedModule*> fresh, bool elf_is_hidden) {
    for (const PlacedModule* placed : fresh) teacher_.shares_[key_for(*placed)];
    std::erase_if(fresh, [](const PlacedModule* placed) {
      return !code_of(*placed) || !unwind::can_unwind(placed->open()->module->image().architecture().machine);
    });
    std::vector<RuntimeAddress> probes;
    probes.reserve(fresh.size());
    for (const PlacedModule* placed : fresh) probes.push_back(*code_of(*placed));
    const std::vector<bool> is_known = debugger_.has_modules_at(probes);
    std::vector<const PlacedModule*> windows_modules;
    for (size_t i = 0; i < fresh.size(); ++i) {
      Share& share = teacher_.shares_[key_for(*fresh[i])];
      if (!debugger_.is_lldb()) share.assisted = assisted_ranges(*fresh[i], is_known[i]);
      if (fresh[i]->description().format == Format::elf) {
        prepare_elf(*fresh[i],
                    elf_is_hidden && !is_known[i] && !wine::is_preloader(fresh[i]->description().name),
                    share);
      } else if (!is_known[i]) {
        windows_modules.push_back(fresh[i]);
      }
    }
    prepare_windows_modules(windows_modules);
  }

  void prepare_elf(const PlacedModule& placed, bool is_missing, Share& share) {
    const PlacedModule::Description& module = placed.description();
    const bool needs_correcting = module.name == wine::kUnixLibrary && debugger_.is_lldb();
    if (const auto corrected =
            needs_correcting ? wine::corrected_unix_library(*placed.open()->module) : std::nullopt) {
      share.file = file_at(placed, *corrected);
      share.replaces = true;
    } else if (const auto path = is_missing ? lasting_path(placed) : std::nullopt) {
      share.file = file_at(placed, *path);
    }
  }

  // A path that the debugger can open and a command can hold: the file's own if possible, else a copy's.
  static std::optional<std::string> lasting_path(const PlacedModule& placed) {
    const Module& module = *placed.open()->module;
    if (module.image().is_from_memory()) return std::nullopt;
    const std::string& path = module.path();
    const Bytes contents = module.image().file();
    const Blob local = printable(path) == path ? Blob::map(path).value_or(Blob()) : Blob();
    if (local.bytes().size() == contents.size() &&
        local.bytes().starts_with(contents.slice(0, kPageSize).text()))
      return path;
    const auto copy = wine::copy_for_debugger(module);
    return copy ? std::optional(*copy) : std::nullopt;
  }

  // Where CFI cannot tell the way on, or the debugger has none.
  [[nodiscard]] std::vector<RuntimeRange> assisted_ranges(const PlacedModule& placed,
                                                          bool has_no_companion) const {
    Module& module = *placed.open()->module;
    std::vector<RuntimeRange> ranges;
    if (module.image().format() == Format::elf) {
      if (module.name() != wine::kUnixLibrary) return {};
      for (const unwind::FunctionRules& function : wine::dispatchers_of(module.image()))
        ranges.push_back(placed_range(placed, function.range));
      return ranges.empty() ? std::vector{placed.description().range} : ranges;
    }
    const bool is_narrow = module.image().architecture().machine == Machine::x86;
    if (has_no_companion || equal_ignoring_case(module.name(), "wow64cpu.dll") ||
        (is_narrow && (is_wide_process() || module.debug_sources().has(Source::pdb) ||
                       module.debug_sources().has(Source::breakpad))))
      return {placed.description().range};
    if (!equal_ignoring_case(module.name(), "ntdll.dll")) return {};
    const auto landmarks = wine::find_landmarks(module);
    for (const auto& [range, landmark] : landmarks.entries()) ranges.push_back(placed_range(placed, range));
    return ranges;
  }

  void prepare_windows_modules(const std::vector<const PlacedModule*>& placed) {
    if (placed.empty()) return;
    std::vector<Module*> modules;
    modules.reserve(placed.size());
    for (const PlacedModule* each : placed) modules.push_back(each->open()->module.get());
    const auto companions = wine::companions_of(
        modules, {debugger_.is_lldb(), is_wide_process()}, session_.modules(), [&](double done) {
          session_.console().show_progress(
              modules.size() == 1 ? "converting " + modules.front()->name() : "converting symbols", done);
        });
    const std::string& named_prefix = teacher_.options_.prefix;
    const wine::Prefix prefix(named_prefix.empty() ? process_.variable("WINEPREFIX") : named_prefix);
    for (size_t i = 0; i < placed.size(); ++i) {
      if (companions[i].path.empty()) continue;
      Share& share = teacher_.shares_[key_for(*placed[i])];
      share.file = file_at(*placed[i], companions[i].path);
      share.source_paths = wine::source_substitutions(companions[i].windows_sources, prefix);
    }
  }

  Teacher& teacher_;
  const AddressSpace& space_;
  Process& process_;
  Session& session_;
  Debugger& debugger_;
};

void Teacher::start_over(const Options& options) {
  *this = {};
  options_ = options;
  // The debugger may change its folder.
  for (std::string& place : options_.symbols) place = real_path(place);
}

Lesson Teacher::lesson_for(const Target& target, Session& session, bool at_watch_point) {
  // A download or a new setting may have brought symbols for a module that had none.
  const std::string sources =
      fmt::format("{} {}", session.downloader().arrivals(), session.modules().search_path().key());
  if (std::exchange(sources_, sources) != sources) shares_.clear();
  const bool asks_why = at_watch_point && (unmap_watch_ || !exception_watches_.empty());
  const auto threads = asks_why ? session.debugger()->threads(false) : fail("");
  const Result<Registers> hit = threads ? threads->front().registers : failure_of(threads);
  Lesson lesson;
  Round round(*this, target, session);
  round.add_modules(lesson, hit && unmap_watch_ ? wine::read_unmapping(*unmap_watch_, *hit, *target.process)
                                                : std::nullopt);
  if (!session.debugger()->is_lldb()) round.add_stack_switch(lesson);
  if (session.debugger()->target().kind == Debugger::Target::Kind::core ||
      session.setting("auto-load") == "off")
    return lesson;

  const wine::ExceptionStops stops = exception_stops(session);
  std::string watched = session.setting("stop-at");
  for (const PlacedModule& placed : target.space.modules()) {
    if (wine::holds_watch_points(placed.description().name)) watched += key_for(placed);
  }
  if (std::exchange(watched_modules_, watched) != watched) {
    load_watches_ = wine::load_watch_points(target.space);
    exception_watches_ = wine::exception_watch_points(target.space, stops);
    // LLDB's server remembers a breakpoint whose memory has gone, and never sets one at that address again.
    unmap_watch_ = session.debugger()->is_lldb() ? wine::unmap_watch_point(target.space) : std::nullopt;
  }
  lesson.watches = load_watches_;
  lesson.passed_signals = wine::routine_signals(stops != wine::ExceptionStops::none);
  if (unmap_watch_) lesson.watches.push_back(unmap_watch_->address);
  lesson.is_starting = target.space.named("ntdll.dll").empty();
  lesson.has_both_widths = target.space.named("ntdll.dll").size() > 1;
  for (const wine::ExceptionWatch& watch : exception_watches_) {
    lesson.watches.push_back(watch.address);
    if (hit && hit->pc() == watch.address)
      lesson.exception = wine::read_exception(watch, *hit, *target.process);
  }
  return lesson;
}

Lesson lesson_before_launch(const std::string& loader, Session& session) {
  Lesson lesson{
      .is_starting = true,
      .early_watches = {{std::string(wine::kUnixLibrary), std::string(wine::kMapFunction)}},
      .passed_signals = wine::routine_signals(exception_stops(session) != wine::ExceptionStops::none)};
  const std::string folder(folder_of(real_path(loader)));
  for (const std::string& name : list_folder(folder)) {
    const std::string path = join_path(folder, name);
    if (!wine::is_preloader(name) || real_path(path) != path) continue;
    const auto preloader = session.modules().open(path);
    if (const auto end = preloader ? wine::end_of_preloader((*preloader)->image()) : std::nullopt)
      lesson.early_watches.push_back({path, "", *end});
  }
  return lesson;
}

}  // namespace symres::cli
