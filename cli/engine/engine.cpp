#include "cli/engine/engine.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <csignal>

#include "cli/command.hpp"
#include "cli/dispatch.hpp"
#include "cli/engine/adapter.hpp"
#include "cli/reference/reference.hpp"

namespace symres::cli {
namespace {

using protocol::Message;

// The build asks for these.
int write_reference(const std::string& name) {
  const std::map<std::string, std::string (*)()> writers = {{"commands", adapter_commands},
                                                            {"manual", manual_page},
                                                            {"bash", bash_completion},
                                                            {"zsh", zsh_completion},
                                                            {"fish", fish_completion}};
  return writers.contains(name) && write_all(STDOUT_FILENO, writers.at(name)()) ? kSuccess : kUnusableInput;
}

// A debugger passes on its blocked signals and whatever it had open, such as the inferior's terminal.
void drop_inheritance() {
  sigset_t none;
  sigemptyset(&none);
  ::sigprocmask(SIG_SETMASK, &none, nullptr);
  for (const std::string& name : list_folder("/proc/self/fd")) {
    if (const auto number = parse_decimal(name); number && *number > STDERR_FILENO)
      ::close(static_cast<int>(*number));
  }
}

int serve(AdapterLink& link) {
  const Message hello = link.receive();
  link.send({"hello", std::string(protocol::kVersion)});
  if (hello.size() != 3 || hello[0] != "hello" || hello[1] != protocol::kVersion) return kUnusableInput;

  AdapterConsole console(link);
  AdapterDebugger debugger(link, hello[2] == "lldb");
  Session session(console, &debugger);
  while (true) {
    // run, the debugger's folder, whether its output is a terminal, its settings, the words of the command
    const Message request = link.receive();
    if (request.size() < 4 || request.front() != "run") return kUnusableInput;
    link.set_busy(true);
    console.set_terminal(request[2] == "1");
    session.take_settings(request[3]);
    if (::chdir(request[1].c_str()) != 0)
      console.warn(fmt::format("{}: {}", request[1], system_error_text()));
    const int status = dispatch(std::span(request).subspan(4), session);
    console.end_progress();
    console.flush();
    link.set_busy(false);
    link.send({"done", std::to_string(status)});
  }
}

}  // namespace

int run_engine(std::span<const std::string> words) {
  if (words.size() == 3 && words[1] == "--describe") return write_reference(words[2]);
  if (words.size() != 1 || ::isatty(STDIN_FILENO) != 0) {
    write_all(STDERR_FILENO,
              "symres: `symres engine` is started by the debugger adapters; see `symres setup --help`\n");
    return kBadUsage;
  }
  drop_inheritance();
  constexpr uint64_t kDefaultPatience = 60;
  AdapterLink link(
      STDIN_FILENO,
      std::chrono::seconds(parse_decimal(environment("SYMRES_TIMEOUT")).value_or(kDefaultPatience)));
  return serve(link);
}

}  // namespace symres::cli
