#include "wine-support/debugger/companions.hpp"

#include "core/base/isolation.hpp"
#include "core/base/mapped_file.hpp"
#include "core/cache/cache.hpp"
#include "core/companion/companion.hpp"
#include "core/locate/open_image.hpp"
#include "wine-support/debugger/debugger_rules.hpp"
#include "wine-support/unwind/layouts.hpp"

namespace symres::wine {
namespace {

// Returns the name of a companion's cache entry. Its version must change whenever the contents of companions
// do. The debugger shows the file's name as the module's.
std::string entry_name(std::string_view key, std::string_view module) {
  return fmt::format("companions/10-{}/{}", key, cache::safe_name(module));
}

Result<std::string> find_or_store(const std::string& name, const std::function<std::string()>& write) {
  const auto found = cache::find_checksummed(name);
  return found ? found->path : cache::store_checksummed(name, write());
}

struct Conversion {
  Module* module = nullptr;
  std::string entry;
  companion::CompanionOptions options;
  std::optional<Companion> made;
};

std::optional<Companion> find_companion(const std::string& entry) {
  const auto found = cache::find_checksummed(entry);
  if (!found) return std::nullopt;
  return Companion{found->path, companion::windows_sources(found->contents.bytes())};
}

IsolatedJob job_for(const Conversion& conversion, ModuleCache& cache) {
  return [&conversion, &cache](const Warn& warn, const Progress& progress) {
    cache.redirect_warnings(warn);
    companion::CompanionOptions options = conversion.options;
    std::ranges::move(rules_for_entry_points(*conversion.module), std::back_inserter(options.rules));
    const Warn about_module = warn_about(
        conversion.module->path().empty() ? conversion.module->name() : conversion.module->path(), warn);
    return cache::store_checksummed(
               conversion.entry, companion::write(*conversion.module, options, about_module, progress).runs)
        .map([](const std::string&) {});
  };
}

std::optional<companion::TebSearch> plan_teb_search(const DebuggerTraits& debugger, const Cpu& cpu) {
  std::optional<companion::ThreadList> list;
  if (cpu == *debugger.cpu) {
    const auto thread = debugger.first_thread();
    if (!thread) return std::nullopt;
    list = {thread->record.value, thread->links, thread->is_teb};
  }
  const layouts::TebLayout& layout = layouts::teb_of(cpu);
  return companion::TebSearch{list,
                              layouts::kX86TebOffset,
                              layout.self,
                              layout.stack_base,
                              layout.stack_allocation,
                              layout.tls_array,
                              layout.tls_slots,
                              layout.thread_id};
}

Conversion plan_conversion(Module& module, const DebuggerTraits& debugger) {
  Conversion conversion{&module};
  companion::CompanionOptions& options = conversion.options;
  options.reader = debugger.dwarf_reader;
  options.as_x64 = *debugger.cpu == kX64 && module.image().architecture().machine == Machine::x86;
  options.with_registers = debugger.has_registers;
  std::string key = companion::key_of(module) + (options.with_registers ? "" : "-bare") +
                    (options.as_x64 ? "-x64" : "") +
                    (options.reader == companion::DwarfReader::lldb ? "-lldb" : "");
  if (debugger.adjust) debugger.adjust(module, options);
  if (!options.with_contents) key += "-empty";
  if (!has_code(module.image())) key += fmt::format("-{:x}", options.size);
  if (!options.rules.empty())
    key += cache::digest(companion::write_frames(*cpu_of(module.image()), false, options.rules));
  // Wine puts these at the same addresses in every run, so they seldom cost a conversion.
  const bool has_threads = static_cast<bool>(debugger.first_thread);
  if (has_threads && companion::has_emulated_thread_locals(module))
    options.emulated_tls = debugger.emulated_tls(module);
  if (const auto& tls = options.emulated_tls)
    key += cache::digest(fmt::format("{} {} {}", tls->key, tls->pthread_slot.value_or(0), tls->zeros))
               .substr(0, 8);
  if (has_threads && (options.emulated_tls || companion::has_native_thread_locals(module)))
    options.tebs = plan_teb_search(debugger, *cpu_of(module.image()));
  if (options.tebs) {
    const companion::ThreadList list = options.tebs->list.value_or(companion::ThreadList());
    key += fmt::format("-{:x}-{:x}", list.first, list.links);
  }
  conversion.entry = entry_name(key, module.name());
  conversion.made = find_companion(conversion.entry);
  return conversion;
}

// Each attempt leaves out more, since what crashes a conversion is nearly always the debug information.
struct Attempt {
  bool with_variables;
  bool with_debug_info;
  std::string_view loss;
};
constexpr auto kAttempts = std::to_array<Attempt>({
    {true, true, ""},
    {false, true,
     "its types and variables could not be converted, so the debugger gets only functions and lines"},
    {false, false, "its debug information could not be converted, so the debugger gets only its symbols"},
});

}  // namespace

std::vector<Companion> companions_of(const std::vector<Module*>& modules, const DebuggerTraits& debugger,
                                     ModuleCache& cache, const Progress& progress) {
  std::vector<Conversion> conversions;
  conversions.reserve(modules.size());
  // Making a key reads the whole image, of which little is needed again.
  constexpr uint64_t kMostKeptMapped = uint64_t{8} << 20;
  uint64_t mapped = 0;
  for (Module* module : modules) {
    conversions.push_back(plan_conversion(*module, debugger));
    mapped += module->image().file().size();
    if (mapped < kMostKeptMapped) continue;
    release_idle_pages();
    mapped = 0;
  }

  for (const Attempt& attempt : kAttempts) {
    std::vector<Conversion*> due;
    std::vector<IsolatedJob> jobs;
    for (Conversion& conversion : conversions) {
      const bool is_repeat = !attempt.with_variables && attempt.with_debug_info;
      if (conversion.made || (is_repeat && !conversion.module->debug_sources().has(Source::pdb))) continue;
      conversion.options.with_variables = attempt.with_variables;
      conversion.options.with_debug_info = attempt.with_debug_info;
      due.push_back(&conversion);
      jobs.push_back(job_for(conversion, cache));
    }
    // A conversion reads the module in another process. Reading it here would meet the same damage again.
    const Warn warn_once = [&](const std::string& warning) {
      cache.warn()(warning);
      for (const Conversion* each : due) {
        if (warning.starts_with(each->module->path() + ": its DWARF is damaged"))
          each->module->debug_sources().note_reported_damage();
      }
    };
    const std::vector<Result<void>> results = run_isolated(jobs, warn_once, progress);
    for (size_t i = 0; i < due.size(); ++i) {
      const std::string& name = due[i]->module->name();
      if (results[i]) due[i]->made = find_companion(due[i]->entry);
      if (results[i] && !attempt.loss.empty()) cache.warn()(fmt::format("{}: {}", name, attempt.loss));
      if (!results[i] && &attempt == &kAttempts.back())
        cache.warn()(
            fmt::format("{}: the debugger gets nothing of it: {}", name, results[i].error().message));
    }
  }

  std::vector<Companion> companions;
  companions.reserve(conversions.size());
  for (const Conversion& conversion : conversions)
    companions.push_back(conversion.made.value_or(Companion()));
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

Result<std::string> placeholder_file(std::string_view name, const Cpu& cpu, OffsetRange range,
                                     const std::vector<unwind::FunctionRules>& rules) {
  std::string contents = companion::write_placeholder(cpu, range, rules);
  return find_or_store(entry_name(cache::digest(contents), name), [&] { return contents; });
}

Result<std::string> null_function_file() {
  return find_or_store(entry_name("null", "symres"), companion::write_x86_null_function);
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
