#include "cli/command.hpp"

namespace symres::cli {

std::span<const Command> all_commands() {
  static const std::vector<Command> kCommands = {
      addr_command(),     sym_command(),   modules_command(), info_command(),     bt_command(),
      annotate_command(), run_command(),   load_command(),    gdb_command(),      lldb_command(),
      fetch_command(),    index_command(), cache_command(),   perf_map_command(), setup_command(),
      doctor_command(),   sync_command(),  unwind_command(),  compare_command()};
  return kCommands;
}

int bad_usage(Session& session, std::string_view command, std::string_view problem) {
  session.console().error(
      fmt::format("{}; see `symres {}{}--help`", problem, command, command.empty() ? "" : " "));
  return kBadUsage;
}

}  // namespace symres::cli
