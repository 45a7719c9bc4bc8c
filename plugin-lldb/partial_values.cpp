#include "plugin-lldb/partial_values.hpp"

#include <lldb/API/SBCommandInterpreter.h>
#include <lldb/API/SBCommandReturnObject.h>
#include <lldb/API/SBError.h>
#include <lldb/API/SBExpressionOptions.h>
#include <lldb/API/SBFile.h>
#include <lldb/API/SBProcess.h>
#include <lldb/API/SBThread.h>
#include <lldb/API/SBType.h>
#include <lldb/API/SBValue.h>

#include <regex>

#include "plugin-lldb/command_rewriting.hpp"
#include "plugin-lldb/queries.hpp"

namespace symres::plugin {

std::optional<std::string> why_result_is_partial(const std::string& command, lldb::SBFrame frame) {
  constexpr size_t kLargestValue = size_t{1} << 30;
  // In a core, only a change to one of LLDB's own variables would show that an expression has run twice.
  static const std::regex kChangesVariable(R"(\$\w+[^=!<>]*(=[^=]|\+\+|--|[;({])|(\+\+|--)\s*\$)");
  const std::string expression = expression_in(command);
  if (expression.empty() || std::regex_search(expression, kChangesVariable)) return std::nullopt;
  lldb::SBExpressionOptions options;
  options.SetSuppressPersistentResult(true);
  lldb::SBValue pointer = frame.EvaluateExpression(("&(" + expression + ")").c_str(), options);
  const lldb::addr_t address = pointer.GetValueAsUnsigned(LLDB_INVALID_ADDRESS);
  const size_t size = pointer.GetType().GetPointeeType().GetByteSize();
  if (address == LLDB_INVALID_ADDRESS || size > kLargestValue) return std::nullopt;
  std::string bytes(size, '\0');
  lldb::SBError error;
  const size_t held = frame.GetThread().GetProcess().ReadMemory(address, bytes.data(), size, error);
  if (held == 0 || held == size) return std::nullopt;
  return "error: the dump has only the first " + std::to_string(held) + " of this value's " +
         std::to_string(size) + " bytes; print its parts, or use `frame variable`\n";
}

std::optional<std::string> read_whole_memory(lldb::SBDebugger debugger, const char** words) {
  static const std::regex kShortRead(R"(all bytes \((\d+)/(\d+)\))");
  std::string command = "memory read";
  for (const char** word = words + 2; *word != nullptr; ++word) command += " " + quoted_word(*word);
  lldb::SBCommandReturnObject result;
  debugger.GetCommandInterpreter().HandleCommand(command.c_str(), result);
  const std::string warnings = text_of(result.GetError());
  if (std::smatch counts; std::regex_search(warnings, counts, kShortRead))
    return "error: the dump has only the first " + counts.str(1) + " of these " + counts.str(2) + " bytes\n";
  result.PutOutput(debugger.GetOutputFile());
  result.PutError(debugger.GetErrorFile());
  return std::nullopt;
}

}  // namespace symres::plugin
