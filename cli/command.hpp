#pragma once

#include <span>
#include <string_view>

#include "cli/options.hpp"
#include "cli/session.hpp"

namespace symres::cli {

inline constexpr int kSuccess = 0;
inline constexpr int kUnusableInput = 1;
inline constexpr int kBadUsage = 2;

// One command, the same in the shell and in both debuggers.
struct Command {
  std::string_view name;
  std::string_view summary;
  std::string_view operands;  // As the usage line shows them
  size_t min_operands = 0;
  size_t max_operands = SIZE_MAX;
  std::vector<OptionGroup> options;
  std::string_view details;  // Follows the options in --help, and ends with examples
  int (*run)(const Options& options, Session& session) = nullptr;
  enum class Place : uint8_t { anywhere, shell, debugger, adapter };  // The last is for no user
  Place place = Place::anywhere;
  bool wraps_program = false;  // Everything from the first operand on belongs to that program
  Downloader::Eagerness downloads = Downloader::Eagerness::on_need;

  [[nodiscard]] bool is_offered(bool in_debugger) const {
    return place == Place::anywhere || place == (in_debugger ? Place::debugger : Place::shell);
  }
};

Command addr_command();
Command sym_command();
Command modules_command();
Command info_command();
Command bt_command();
Command annotate_command();
Command run_command();
Command load_command();
Command gdb_command();
Command lldb_command();
Command fetch_command();
Command index_command();
Command cache_command();
Command perf_map_command();
Command doctor_command();
Command setup_command();
Command sync_command();
Command unwind_command();
Command compare_command();

std::span<const Command> all_commands();

// Says what is wrong and where to read more.
int bad_usage(Session& session, std::string_view command, std::string_view problem);

}  // namespace symres::cli
