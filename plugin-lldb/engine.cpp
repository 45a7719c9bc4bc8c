#include "plugin-lldb/engine.hpp"

#include <lldb/API/SBCommandInterpreter.h>
#include <lldb/API/SBFile.h>
#include <unistd.h>

#include <filesystem>
#include <sstream>

namespace symres::plugin {
namespace {

bool is_terminal(FILE* file) { return file != nullptr && ::isatty(::fileno(file)) != 0; }

}  // namespace

Outcome Engine::run(const protocol::Message& request, QueryContext& subject) {
  using namespace protocol;
  // An expression can run into a breakpoint whose commands call us again.
  const std::unique_lock lock(in_use_, std::try_to_lock);
  if (!lock) return {.diagnostics = "symres is busy with another command\n"};

  std::error_code ignored;
  Context context{std::filesystem::current_path(ignored), is_terminal(debugger_.GetOutputFileHandle()),
                  debugger_.GetUseColor()};
  for (const auto& [name, value] : settings_) context.settings.push_back({name, value});
  Outcome outcome;
  const auto take = [&](const Message& message) {
    if (holds<Output>(message)) outcome.output += from_message<Output>(message).text;
    if (holds<Diagnostic>(message)) outcome.diagnostics += from_message<Diagnostic>(message).text;
    if (holds<Progress>(message) && is_terminal(debugger_.GetErrorFileHandle()))
      tell(from_message<Progress>(message).text);
    if (holds<DebuggerState>(message)) outcome.state = from_message<DebuggerState>(message);
    return answer_query(subject, message);
  };
  lldb::SBCommandInterpreter interpreter = debugger_.GetCommandInterpreter();
  outcome.succeeded = process_.run(
      context, request, {.take = take, .is_interrupted = [&] { return interpreter.WasInterrupted(); }});
  return outcome;
}

void Engine::tell(const std::string& text) {
  lldb::SBFile file = debugger_.GetErrorFile();
  size_t written = 0;
  file.Write(reinterpret_cast<const uint8_t*>(text.data()), text.size(), &written);
  file.Flush();
}

// Passes an outcome to LLDB, which takes C strings and puts its own "error: " or "warning: " before each
// message.
void report(Outcome outcome, lldb::SBCommandReturnObject& result) {
  std::erase(outcome.output, '\0');
  if (!outcome.output.empty()) result.Printf("%s", outcome.output.c_str());
  std::istringstream lines(outcome.diagnostics);
  for (std::string line; std::getline(lines, line);) {
    constexpr std::string_view kWarning = "warning: ";
    const size_t warning = line.find(kWarning);
    if (warning != std::string::npos) line.erase(warning, kWarning.size());
    if (outcome.succeeded || warning != std::string::npos) {
      result.AppendWarning(line.c_str());
    } else {
      result.SetError(line.c_str());
    }
  }
  result.SetStatus(outcome.succeeded ? lldb::eReturnStatusSuccessFinishResult : lldb::eReturnStatusFailed);
}

}  // namespace symres::plugin
