#include "cli/commands/table.hpp"
#include "cli/output/json.hpp"
#include "core/cache/cache.hpp"

namespace symres::cli {
namespace {

Result<void> index_module(const PlacedModule& placed, bool as_json, Console& console) {
  const PlacedModule::Opening& opened = placed.open();
  if (!opened) return fail("{}", opened.error().detail);
  Module& module = *opened->module;
  const auto path = module.build_index([&](double done) { console.show_progress(module.name(), done); });
  if (!path) return fail("it is not indexed: {}", path.error().message);
  // Other runs may not find an index in the fallback folder that is used when the cache cannot be.
  if (!path->starts_with(join_path(cache::root(), "")))
    return fail("it is not indexed: the cache, {}, cannot be written; name another folder in $SYMRES_CACHE",
                cache::root());
  const uint64_t size = Blob::map(*path).value_or(Blob()).bytes().size();
  const std::string& debug_file = module.debug_sources().debug_file();
  if (dynamic_cast<const DebugOnlyImage*>(&module.image()) != nullptr)
    console.note(module.name() +
                 ": this index serves only `-e` with this file; index the EXE or DLL for all else");
  if (as_json) {
    console.print(JsonObject::line([&](JsonObject& json) {
      json.text("module", module.name());
      json.text("path", module.path());
      json.text("debug_file", debug_file);
      json.text("index", *path);
      json.hex("size", size);
    }));
  } else {
    console.print(fmt::format("{}: indexed from {}, {:.1f} MB\n", printable(module.name()),
                              word_for(module.debug_sources().best_source()),
                              static_cast<double>(size) / (1 << 20)));
  }
  console.flush();
  return {};
}

// Returns whether all of the target was indexed.
bool index_target(const wine::Target& target, const Invocation& call) {
  bool is_whole = !target.failure;
  for (const PlacedModule& module : target.space.modules()) {
    // Some of a process's modules have no file, which is not an error.
    if (target.process && (!module.open() || module.open()->module->image().mapping() == nullptr)) continue;
    if (const auto indexed = index_module(module, call.options.output.json, call.console); !indexed) {
      call.console.error(fmt::format("{}: {}", module.description().path, indexed.error().message));
      is_whole = false;
    }
  }
  return is_whole;
}

class IndexCommand final : public Command {
 public:
  void declare_options(OptionList& options, SharedOptions& shared) override { shared.declare_usual(options); }

  int run(const Invocation& call) override {
    wine::TargetRequest& request = call.options.target;
    std::vector<std::string> files = call.operands;
    std::ranges::copy(std::exchange(request.files, {}), std::back_inserter(files));
    const bool has_process = request.names_process() || (files.empty() && call.debugger() != nullptr);
    if (files.empty() && !has_process) return call.bad_usage("expected FILE..., -p PID or -c CORE");
    bool is_whole = !has_process || index_target(*call.open_target(), call);
    // One file at a time keeps memory low.
    for (const std::string& file : files) {
      is_whole &= index_target(wine::open_target({.files = {file}}, call.workspace), call);
      call.workspace.modules().trim();
    }
    return is_whole ? kSuccess : kUnusableInput;
  }
};

}  // namespace

CommandInfo index_command() {
  return {
      .name = "index",
      .summary = "Save a module's look-up tables, so that later runs start at once",
      .operands = {.usage = "[FILE...]"},
      .details = R"(Name the EXE, DLL or ELF file; its debug file is found as usual. Answers are the same with
and without an index, and one is never used once any of its files has changed. A run that
reads nearly all of a module saves its index unasked.

Examples:
  symres index game.exe *.dll
  symres index -s build/pdbs game.exe
  symres index -p game.exe)",
      .make = make_command<IndexCommand>};
}

}  // namespace symres::cli
