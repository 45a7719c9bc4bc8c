#include "cli/target.hpp"

#include "cli/address_syntax.hpp"
#include "cli/debugged_process.hpp"
#include "core/locate/open_image.hpp"
#include "core/process/core_process.hpp"
#include "wine-support/discovery/dumped_modules.hpp"
#include "wine-support/discovery/process_modules.hpp"
#include "wine-support/run/running_programs.hpp"
#include "wine-support/stacks/thread_block.hpp"

namespace symres::cli {
namespace {

class TargetOpener {
 public:
  TargetOpener(const Options& options, Session& session, WantedThreads wanted)
      : options_(options), session_(session), wanted_(wanted) {}

  void add_file(const std::string& argument) {
    std::string path = argument;
    std::optional<uint64_t> base;
    if (const size_t at = argument.rfind('@'); at != std::string::npos && !path_exists(argument)) {
      base = parse_hex_address(argument.substr(at + 1));
      if (base) path.resize(at);
      if (!base && path_exists(argument.substr(0, at))) {
        report(Reason::bad_address, fmt::format("{}: what follows '@' is not a hexadecimal base", argument));
        return;
      }
    }
    const auto module = session_.modules().open(path);
    if (!module) {
      report(path_exists(path) ? Reason::bad_file : Reason::file_not_found,
             fmt::format("{}: {}", path, module.error().message));
    } else if (base || !is_dumped(**module)) {
      target_.space.add({{*module}, {base.value_or((*module)->image().layout().base.address.value)}});
    }
  }

  void add_live() {
    auto process = pid_of(options_.process).and_then([](uint64_t pid) {
      return LiveProcess::open(pid, wine::find_stack_memory);
    });
    const LiveProcess* live = process ? process->get() : nullptr;
    const auto added = process ? add_process(std::move(*process)) : failure_of(process);
    if (!added) report(Reason::no_module, added.error().message);
    if (added && options_.verbose && wanted_ != WantedThreads::none) {
      const std::chrono::duration<double, std::milli> stopped = live->time_stopped();
      session_.console().note(fmt::format("the process was stopped for {:.1f} ms", stopped.count()));
    }
  }

  void add_dump(const std::string& path) {
    const Warn warn = warn_about(path, session_.modules().warn());
    const auto added = Blob::map(path).and_then([&](const Blob& file) -> Result<void> {
      if (Minidump::has_magic(file.bytes()))
        return Minidump::open(file, warn).and_then([&](auto dump) { return add_minidump(std::move(dump)); });
      if (!elf::has_magic(file.bytes())) return fail("it is neither an ELF core dump nor a minidump");
      return CoreProcess::open(file, warn).and_then([&](auto core) { return add_process(std::move(core)); });
    });
    if (!added) report(Reason::no_module, fmt::format("{}: {}", path, added.error().message));
  }

  void add_debugged(Debugger& debugger) {
    using Kind = Debugger::Target::Kind;
    const Debugger::Target selected = debugger.target();
    if (selected.kind == Kind::none) {
      report(Reason::no_module, "there is no process; start one, or name a file with -e");
    } else if (selected.kind == Kind::program) {
      add_file(selected.path);
    } else if (selected.kind == Kind::core) {
      add_dump(selected.path);
      std::ranges::stable_partition(target_.threads, [&](const Thread& thread) {
        return (thread.id ? thread.id : thread.windows_id) == selected.thread;
      });
    } else if (const auto added = add_process(std::make_unique<DebuggedProcess>(debugger, selected));
               !added) {
      report(Reason::no_module, added.error().message);
    }
  }

  Target take() { return std::move(target_); }

 private:
  void report(Reason reason, const std::string& message) {
    session_.console().error(message);
    target_.failure = {reason, message};
  }

  Result<void> read_threads(Process& process) {
    if (wanted_ == WantedThreads::none) return {};
    return process.threads(wanted_ == WantedThreads::all).map([&](std::vector<Thread> threads) {
      target_.threads = std::move(threads);
    });
  }

  // Threads come first, so that a live process's modules are those of the same moment.
  Result<void> add_process(std::unique_ptr<Process> process) {
    const auto images = read_threads(*process).and_then([&] { return session_.images_of(*process); });
    if (!images) return failure_of(images);
    target_.process = std::move(process);
    target_.space = wine::place_images(*images, *target_.process, session_.modules());
    return {};
  }

  Result<void> add_minidump(std::unique_ptr<Minidump> dump) {
    if (auto read = read_threads(*dump); !read) return read;
    const auto files = std::make_shared<wine::ModuleFiles>(session_.modules(), options_.executables,
                                                           options_.prefix, options_.wine);
    target_.space = wine::place_dumped_modules(*dump, session_.modules(), files);
    target_.process = std::move(dump);
    return {};
  }

  // A file that is named beside a minidump is a candidate for the module of its name.
  [[nodiscard]] bool is_dumped(const Module& module) const {
    return dynamic_cast<const Minidump*>(target_.process.get()) != nullptr &&
           !target_.space.named(module.name()).empty();
  }

  const Options& options_;
  Session& session_;
  WantedThreads wanted_;
  Target target_;
};

}  // namespace

Result<uint64_t> pid_of(const std::string& process) {
  if (const auto pid = parse_decimal(process)) return *pid;
  return wine::find_process(process);
}

Result<Target> open_target(const Options& options, Session& session, WantedThreads wanted) {
  TargetOpener opener(options, session, wanted);
  if (!options.process.empty()) {
    opener.add_live();
  } else if (!options.core.empty()) {
    opener.add_dump(options.core);
  } else if (options.executables.empty()) {
    if (session.debugger() == nullptr) return fail("name what to look in, with -e FILE, -p PID or -c CORE");
    opener.add_debugged(*session.debugger());
  }
  for (const std::string& argument : options.executables) opener.add_file(argument);
  return opener.take();
}

}  // namespace symres::cli
