#include <string>
#include <vector>

#include <unistd.h>

#include "cli/app/dispatch.hpp"
#include "cli/app/engine_main.hpp"
#include "cli/app/heap.hpp"
#include "cli/output/shell_console.hpp"

int main(int argc, char** argv) {
  using namespace symres::cli;
  tune_heap();
  const std::vector<std::string> words(argv + 1, argv + argc);
  if (!words.empty() && words.front() == "engine") return run_engine(words);
  ShellConsole console(STDOUT_FILENO);
  symres::wine::Workspace workspace(console.diagnostics());
  const auto as_other_tool = run_as_other_tool(argv[0], words, console, workspace);
  const int status = as_other_tool ? *as_other_tool : dispatch(words, console, workspace, nullptr);
  console.end_progress();
  console.flush();
  return console.has_failed() ? kUnusableInput : status;
}
