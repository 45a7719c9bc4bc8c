#include "plugin-lldb/command_rewriting.hpp"

#include <lldb/API/SBCommandInterpreter.h>
#include <lldb/API/SBCommandReturnObject.h>
#include <lldb/API/SBFile.h>
#include <lldb/API/SBFrame.h>
#include <lldb/API/SBProcess.h>

#include <cstdlib>
#include <regex>

#include "plugin-lldb/narrow_pointers.hpp"
#include "plugin-lldb/queries.hpp"

namespace symres::plugin {
namespace {

// Returns where the program's arguments start among the words of `process launch`.
size_t first_operand(const std::vector<std::string>& words) {
  static const std::regex kTakesValue(
      "-[ACEPXaeikopvw]|--(arch|disable-aslr|environment|plugin|script-class|shell-expand-args|std(in|out|"
      "err)|"
      "structured-data-(key|value)|working-dir)");
  size_t at = 0;
  while (at < words.size() && words[at].starts_with('-') && words[at] != "--")
    at += std::regex_match(words[at], kTakesValue) ? 2 : 1;
  return std::min(words.size(), at < words.size() && words[at] == "--" ? at + 1 : at);
}

// Returns the command's name, its options and its expression, or no match.
std::smatch parts_of_expression_command(const std::string& command) {
  static const std::regex kCommand(R"((\S+)\s+(?:(--|-.*?\s--)(?:\s|$))?(.*))");
  std::smatch parts;
  std::regex_match(command, parts, kCommand);
  return parts;
}

}  // namespace

std::string expression_in(const std::string& command) { return parts_of_expression_command(command).str(3); }

// Only the single quote is special between single quotes.
std::string quoted_word(const std::string& word) {
  return "'" + std::regex_replace(word, std::regex("'"), R"('"'"')") + "'";
}

std::optional<std::string> put_program_first(lldb::SBTarget& target, const char** words) {
  const std::string program = text_of(std::getenv(protocol::kProgramVariable));
  if (program.empty()) return std::nullopt;
  std::vector<std::string> given;
  // The first two words are the command's name.
  for (const char** word = words + 2; *word != nullptr; ++word) given.emplace_back(*word);
  const size_t operands = first_operand(given);
  if (operands < given.size() && given[operands] == program) return std::nullopt;
  // LLDB keeps the last launch's arguments for the next one.
  if (operands == given.size()) {
    lldb::SBLaunchInfo launch = target.GetLaunchInfo();
    for (uint32_t i = 0; i < launch.GetNumArguments(); ++i)
      given.push_back(text_of(launch.GetArgumentAtIndex(i)));
    if (operands < given.size() && given[operands] == program) return std::nullopt;
  }
  std::string command = "process launch";
  for (size_t i = 0; i < operands; ++i) command += given[i] == "--" ? "" : " " + quoted_word(given[i]);
  command += " -- " + quoted_word(program);
  for (size_t i = operands; i < given.size(); ++i) command += " " + quoted_word(given[i]);
  return command;
}

bool is_above_unix_code(lldb::SBTarget& target, const protocol::DebuggerState& state) {
  const auto is_in_windows_code = [&](const lldb::SBFrame& frame) {
    return std::ranges::any_of(state.windows_modules,
                               [pc = frame.GetPC()](const protocol::WindowsModule& module) {
                                 return module.begin <= pc && pc < module.end;
                               });
  };
  lldb::SBThread thread = target.GetProcess().GetSelectedThread();
  return is_in_windows_code(thread.GetSelectedFrame()) && !is_in_windows_code(thread.GetFrameAtIndex(0));
}

std::optional<std::string> without_running_code(const std::string& command,
                                                const lldb::SBFrame& wow64_frame) {
  const std::smatch parts = parts_of_expression_command(command);
  if (parts.empty() || std::regex_search(parts.str(2), std::regex("--allow-jit|-j"))) return std::nullopt;
  return parts.str(1) + (wow64_frame.IsValid() ? " --apply-fixits false" : "") + " --allow-jit false " +
         (parts[2].matched ? parts.str(2) : "--") + " " +
         (wow64_frame.IsValid() ? with_ordinary_pointers(parts.str(3), wow64_frame) : parts.str(3));
}

std::optional<std::string> disassemble_as_x86(lldb::SBTarget& target, const protocol::DebuggerState& state,
                                              const char** words) {
  const uint64_t pc = target.GetProcess().GetSelectedThread().GetSelectedFrame().GetPC();
  const auto holds_frame = [&](const protocol::WindowsModule& module) {
    return module.is_32_bit && module.begin <= pc && pc < module.end;
  };
  if (!state.is_wow64 || std::ranges::none_of(state.windows_modules, holds_frame)) return std::nullopt;
  std::string command = "disassemble --arch i386";
  for (const char** word = words + 1; *word != nullptr; ++word) {
    if (std::regex_match(*word, std::regex("-A.*|--arch.*"))) return std::nullopt;
    command += " " + quoted_word(*word);
  }
  return command;
}

// SBDebugger's own HandleCommand would hold the target's lock, which internal breakpoints need.
void run_instead(lldb::SBDebugger debugger, const std::string& command) {
  lldb::SBCommandReturnObject result;
  result.SetImmediateOutputFile(debugger.GetOutputFile());
  debugger.GetCommandInterpreter().HandleCommand(command.c_str(), result);
  // LLDB 22 writes an expression's errors to no immediate file.
  result.PutError(debugger.GetErrorFile());
}

}  // namespace symres::plugin
