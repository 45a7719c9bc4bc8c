#include "wine-support/debugger/companions.hpp"

#include "core/base/isolation.hpp"
#include "core/cache/cache.hpp"
#include "core/companion/companion.hpp"
#include "core/locate/open_image.hpp"
#include "wine-support/debugger/debugger_rules.hpp"

namespace symres::wine {
namespace {

// Returns the name of a companion's cache entry. Its version must change whenever the contents of companions
// do. The debugger shows the file's name as the module's.
std::string entry_name(std::string_view key, std::string_view module) {
  return fmt::format("companions/2-{}/{}", key, cache::safe_name(module));
}

Result<std::string> find_or_store(const std::string& name, const std::function<std::string()>& write) {
  const auto found = cache::find_checksummed(name);
  return found ? found->path : cache::store_checksummed(name, write());
}

struct Conversion {
  Module* module = nullptr;
  std::string entry;
  companion::CompanionOptions options;
  std::optional<cache::ChecksummedEntry> made;
};

IsolatedJob job_for(const Conversion& conversion, ModuleCache& cache) {
  return [&conversion, &cache](const Warn& warn, const Progress& progress) {
    cache.redirect_warnings(warn);
    companion::CompanionOptions options = conversion.options;
    options.rules = rules_for_entry_points(*conversion.module);
    const Warn about_module = warn_about(
        conversion.module->path().empty() ? conversion.module->name() : conversion.module->path(), warn);
    return cache::store_checksummed(conversion.entry,
                                    companion::write(*conversion.module, options, about_module, progress))
        .map([](const std::string&) {});
  };
}

}  // namespace

std::vector<Companion> companions_of(const std::vector<Module*>& modules, DebuggerTraits reader,
                                     ModuleCache& cache, const Progress& progress) {
  std::vector<Conversion> conversions;
  for (Module* module : modules) {
    const bool as_x64 = *reader.cpu == kX64 && module->image().architecture().machine == Machine::x86;
    const std::string entry = entry_name(companion::key_of(*module) + (as_x64 ? "-x64" : "") +
                                             (reader.needs_contiguous_functions ? "-contiguous" : ""),
                                         module->name());
    conversions.push_back({module,
                           entry,
                           {.as_x64 = as_x64, .contiguous_functions = reader.needs_contiguous_functions},
                           cache::find_checksummed(entry)});
  }
  // What crashes the first attempt is nearly always the debug information.
  for (const bool with_debug_info : {true, false}) {
    std::vector<Conversion*> due;
    std::vector<IsolatedJob> jobs;
    for (Conversion& conversion : conversions) {
      if (conversion.made) continue;
      conversion.options.with_debug_info = with_debug_info;
      due.push_back(&conversion);
      jobs.push_back(job_for(conversion, cache));
    }
    const std::vector<Result<void>> results = run_isolated(jobs, cache.warn(), progress);
    for (size_t i = 0; i < due.size(); ++i) {
      if (results[i]) due[i]->made = cache::find_checksummed(due[i]->entry);
      if (with_debug_info) continue;
      cache.warn()(fmt::format(
          "{}: {}", due[i]->module->name(),
          results[i] ? "its debug information could not be converted, so the debugger gets only its symbols"
                     : "the debugger gets nothing of it: " + results[i].error().message));
    }
  }
  std::vector<Companion> companions;
  companions.reserve(conversions.size());
  for (const Conversion& conversion : conversions)
    companions.push_back(
        conversion.made
            ? Companion{conversion.made->path, companion::windows_sources(conversion.made->contents.bytes())}
            : Companion());
  return companions;
}

std::optional<std::string> corrected_unix_library(Module& ntdll) {
  const Image& image = ntdll.image();
  const std::vector<unwind::FunctionRules> rules = corrected_dispatchers(image);
  if (rules.empty() || image.is_from_memory() || image.has_section(".debug_frame") ||
      !image.has_section(".eh_frame"))
    return std::nullopt;
  const auto path = find_or_store(entry_name(cache::digest(image.file().text()), ntdll.name()),
                                  [&] { return companion::write_with_rules(image, rules); });
  return path ? std::optional(*path) : std::nullopt;
}

Result<std::string> copy_for_debugger(const Module& module) {
  const std::string_view contents = module.image().file().text();
  return find_or_store(entry_name(cache::digest(contents) + "-copy", module.name()),
                       [&] { return std::string(contents); });
}

Result<std::string> stack_switch_file(const Cpu& cpu) {
  return find_or_store(entry_name(word_for(cpu.machine), "symres"), [&] {
    return companion::write_stub(cpu, kStackSwitchOffset, "__morestack", "<Wine switches stacks>");
  });
}

std::optional<RuntimeAddress> stack_switch_address(const AddressSpace& space) {
  const auto ntdll = space.named("ntdll.dll");
  return ntdll.empty() ? std::nullopt : std::optional(ntdll.front()->base() + kStackSwitchOffset);
}

}  // namespace symres::wine
