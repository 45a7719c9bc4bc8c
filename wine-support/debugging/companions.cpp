#include "wine-support/debugging/companions.hpp"

#include "core/base/isolation.hpp"
#include "core/cache/cache.hpp"
#include "core/companion/companion.hpp"
#include "core/locate/open_image.hpp"
#include "wine-support/debugging/debugger_rules.hpp"

namespace symres::wine {
namespace {

// The version changes with anything that a companion holds. The debugger shows the file's name as the
// module's.
std::string entry_name(std::string_view key, std::string_view module) {
  return fmt::format("companions/2-{}/{}", key, cache::safe_name(module));
}

Result<std::string> find_or_store(const std::string& name, const std::function<std::string()>& write) {
  const auto found = cache::find_sealed(name);
  return found ? found->path : cache::store_sealed(name, write());
}

struct Order {
  Module* module = nullptr;
  std::string entry;
  companion::Recipe recipe;
  std::optional<cache::Sealed> made;
};

IsolatedJob job_for(const Order& order, ModuleCache& cache) {
  return [&order, &cache](const Warn& warn, const Progress& progress) {
    cache.divert_warnings(warn);
    companion::Recipe recipe = order.recipe;
    recipe.rules = rules_for_entry_points(*order.module);
    const Warn about_module =
        warn_about(order.module->path().empty() ? order.module->name() : order.module->path(), warn);
    return cache::store_sealed(order.entry, companion::write(*order.module, recipe, about_module, progress))
        .map([](const std::string&) {});
  };
}

}  // namespace

std::vector<Companion> companions_of(const std::vector<Module*>& modules, Reader reader, ModuleCache& cache,
                                     const Progress& progress) {
  std::vector<Order> orders;
  for (Module* module : modules) {
    const bool widen = reader.has_wide_process && module->image().architecture().machine == Machine::x86;
    const std::string entry =
        entry_name(companion::key_of(*module) + (widen ? "-wide" : "") + (reader.is_lldb ? "-lldb" : ""),
                   module->name());
    orders.push_back(
        {module, entry, {.widen = widen, .contiguous_functions = reader.is_lldb}, cache::find_sealed(entry)});
  }
  // What crashes the first attempt is nearly always the debug information.
  for (const bool with_debug_info : {true, false}) {
    std::vector<Order*> due;
    std::vector<IsolatedJob> jobs;
    for (Order& order : orders) {
      if (order.made) continue;
      order.recipe.with_debug_info = with_debug_info;
      due.push_back(&order);
      jobs.push_back(job_for(order, cache));
    }
    const std::vector<Result<void>> results = run_isolated(jobs, cache.warn(), progress);
    for (size_t i = 0; i < due.size(); ++i) {
      if (results[i]) due[i]->made = cache::find_sealed(due[i]->entry);
      if (with_debug_info) continue;
      cache.warn()(fmt::format(
          "{}: {}", due[i]->module->name(),
          results[i] ? "its debug information could not be converted, so the debugger gets only its symbols"
                     : "the debugger gets nothing of it: " + results[i].error().message));
    }
  }
  std::vector<Companion> companions;
  companions.reserve(orders.size());
  for (const Order& order : orders)
    companions.push_back(
        order.made ? Companion{order.made->path, companion::windows_sources(order.made->contents.bytes())}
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

Result<std::string> stack_switch_file(bool wide) {
  return find_or_store(entry_name(wide ? "64" : "32", "symres"), [&] {
    return companion::write_stub(wide, kStackSwitchOffset, "__morestack", "<Wine switches stacks>");
  });
}

}  // namespace symres::wine
