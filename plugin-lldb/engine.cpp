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

Outcome Engine::run(const std::vector<std::string>& words, Subject& subject) {
  Outcome outcome;
  // An expression can run into a breakpoint whose commands call us again.
  const std::unique_lock lock(in_use_, std::try_to_lock);
  if (!lock) return {.complaints = "symres is busy with another command\n"};
  std::string settings;
  for (const auto& [name, value] : settings_) settings.append(name).append("=").append(value).push_back('\0');
  std::error_code ignored;
  const bool colors = debugger_.GetUseColor() && is_terminal(debugger_.GetOutputFileHandle());
  protocol::Message request = {"run", std::filesystem::current_path(ignored), colors ? "1" : "0", settings};
  request.insert(request.end(), words.begin(), words.end());

  lldb::SBCommandInterpreter interpreter = debugger_.GetCommandInterpreter();
  const auto take = [&](const protocol::Message& message) {
    if (message.front() == "out") outcome.output += message.at(1);
    if (message.front() == "err") outcome.complaints += message.at(1);
    if (message.front() == "progress" && is_terminal(debugger_.GetErrorFileHandle())) tell(message.at(1));
    if (message.front() == "lesson") outcome.lesson = message;
  };
  outcome.succeeded = process_.run(
      request,
      {.take = take,
       .answer = [&](const protocol::Message& question) { return answer_question(subject, question); },
       .is_interrupted = [&] { return interpreter.WasInterrupted(); }});
  return outcome;
}

void Engine::tell(const std::string& text) {
  lldb::SBFile file = debugger_.GetErrorFile();
  size_t written = 0;
  file.Write(reinterpret_cast<const uint8_t*>(text.data()), text.size(), &written);
  file.Flush();
}

// LLDB takes C strings, and puts its own "error: " or "warning: " before each message.
void report(Outcome outcome, lldb::SBCommandReturnObject& result) {
  std::erase(outcome.output, '\0');
  if (!outcome.output.empty()) result.Printf("%s", outcome.output.c_str());
  std::istringstream lines(outcome.complaints);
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
