#include "cli/target.hpp"

#include "cli/address_syntax.hpp"
#include "cli/debugged_process.hpp"
#include "core/process/core_process.hpp"
#include "wine-support/discovery/process_modules.hpp"

namespace symres::cli {
namespace {

void report(Reason reason, const std::string& message, Session& session, Target& target) {
  session.console().error(message);
  target.failure = {reason, message};
}

void add_file(const std::string& argument, Session& session, Target& target) {
  std::string path = argument;
  std::optional<uint64_t> base;
  if (const size_t at = argument.rfind('@'); at != std::string::npos && !path_exists(argument)) {
    base = parse_hex_address(argument.substr(at + 1));
    if (base) path.resize(at);
    if (!base && path_exists(argument.substr(0, at))) {
      report(Reason::bad_address, fmt::format("{}: what follows '@' is not a hexadecimal base", argument),
             session, target);
      return;
    }
  }
  const auto module = session.modules().open(path);
  if (!module) {
    const Reason reason = path_exists(path) ? Reason::bad_file : Reason::file_not_found;
    report(reason, fmt::format("{}: {}", path, module.error().message), session, target);
    return;
  }
  target.space.add({{*module}, {base.value_or((*module)->image().layout().base.address.value)}});
}

template <typename P>
void add_process(Result<std::unique_ptr<P>> process, Session& session, Target& target) {
  const auto images = process ? session.images_of(**process) : failure_of(process);
  if (!images) {
    report(Reason::no_module, images.error().message, session, target);
    return;
  }
  target.process = std::move(*process);
  target.space = wine::place_images(*images, *target.process, session.modules());
}

void add_debugged(Debugger& debugger, Session& session, Target& target) {
  using Kind = Debugger::Target::Kind;
  const Debugger::Target selected = debugger.target();
  if (selected.kind == Kind::none) {
    report(Reason::no_module, "there is no process; start one, or name a file with -e", session, target);
  } else if (selected.kind == Kind::program) {
    add_file(selected.path, session, target);
  } else if (selected.kind == Kind::core) {
    add_process(CoreProcess::open(selected.path, session.modules().warn()), session, target);
  } else {
    add_process<Process>(std::make_unique<DebuggedProcess>(debugger, selected), session, target);
  }
}

}  // namespace

Result<Target> open_target(const Options& options, Session& session) {
  Target target;
  if (options.pid) {
    add_process(LiveProcess::open(*options.pid), session, target);
  } else if (!options.core.empty()) {
    add_process(CoreProcess::open(options.core, session.modules().warn()), session, target);
  } else if (options.executables.empty()) {
    if (session.debugger() == nullptr) return fail("name what to look in, with -e FILE, -p PID or -c CORE");
    add_debugged(*session.debugger(), session, target);
  }
  for (const std::string& argument : options.executables) add_file(argument, session, target);
  return target;
}

}  // namespace symres::cli
