#include <string>
#include <vector>

#include "cli/dispatch.hpp"
#include "cli/engine/engine.hpp"
#include "cli/heap.hpp"
#include "cli/output/shell_console.hpp"

int main(int argc, char** argv) {
  using namespace symres::cli;
  tune_heap();
  const std::vector<std::string> words(argv + 1, argv + argc);
  if (!words.empty() && words.front() == "engine") return run_engine(words);
  ShellConsole console;
  Session session(console, nullptr);
  const auto as_other_tool = stand_in(argv[0], words, session);
  const int status = as_other_tool ? *as_other_tool : dispatch(words, session);
  console.end_progress();
  console.flush();
  return console.has_failed() ? kUnusableInput : status;
}
