#include "plugin-lldb/questions.hpp"

#include <lldb/API/SBExpressionOptions.h>
#include <lldb/API/SBFrame.h>
#include <lldb/API/SBPlatform.h>
#include <lldb/API/SBProcess.h>
#include <lldb/API/SBTarget.h>
#include <lldb/API/SBThread.h>

#include <algorithm>
#include <array>
#include <climits>
#include <span>

// Older LLDBs lack this, and calling what is missing would end them.
#pragma weak _ZN4lldb9SBProcess11GetCoreFileEv
extern "C" void
_ZN4lldb9SBProcess11GetCoreFileEv();  // NOLINT(bugprone-reserved-identifier,readability-identifier-naming)

namespace symres::plugin {
namespace {

using protocol::Message;

Message describe_target(lldb::SBTarget& target) {
  lldb::SBProcess process = target.GetProcess();
  if (!has_process(target)) {
    const std::string program = path_of(target.GetExecutable());
    return {"answer", program.empty() ? "none" : "program", "0", program, "0"};
  }
  const std::string pid = std::to_string(process.GetProcessID());
  const std::string thread = std::to_string(process.GetSelectedThread().GetThreadID());
  const std::string plugin = text_of(process.GetPluginName());
  if ((plugin == "elf-core" || plugin == "minidump") && _ZN4lldb9SBProcess11GetCoreFileEv != nullptr) {
    return {"answer", "core", pid, path_of(process.GetCoreFile()), thread};
  }
  const bool local = plugin == "gdb-remote" && text_of(target.GetPlatform().GetName()) == "host";
  return {"answer", local ? "local" : "remote", pid, "", thread};
}

Message read_memory(lldb::SBTarget& target, uint64_t address, uint64_t size) {
  std::string bytes(size, '\0');
  lldb::SBError error;
  bytes.resize(target.GetProcess().ReadMemory(address, bytes.data(), bytes.size(), error));
  return {"answer", bytes};
}

Message evaluate(lldb::SBTarget& target, const std::string& expression) {
  lldb::SBFrame frame = target.GetProcess().GetSelectedThread().GetSelectedFrame();
  // A register needs no compiler, which takes a tenth of a second to start.
  lldb::SBValue value =
      expression.starts_with('$') ? frame.FindRegister(expression.c_str() + 1) : lldb::SBValue();
  if (!value.IsValid()) {
    value = frame.IsValid() ? frame.EvaluateExpression(expression.c_str())
                            : target.EvaluateExpression(expression.c_str());
  }
  if (value.GetError().Fail()) {
    const std::string message = text_of(value.GetError().GetCString());
    const size_t start = message.find_first_not_of('\n');
    return {"refuse", start == std::string::npos ? "it cannot be evaluated" : message.substr(start)};
  }
  lldb::SBError error;
  uint64_t number = value.GetValueAsUnsigned(error);
  if (error.Fail()) return {"refuse", "its value is not a number or a pointer"};
  // A negative int in a 32-bit process is an address above 2 GiB.
  if (value.GetByteSize() != 0 && value.GetByteSize() < sizeof number)
    number &= (uint64_t{1} << (8 * value.GetByteSize())) - 1;
  return {"answer", std::to_string(number)};
}

Message program_counter(lldb::SBTarget& target) {
  lldb::SBThread thread = target.GetProcess().GetSelectedThread();
  const lldb::SBFrame frame = thread.GetSelectedFrame();
  if (!frame.IsValid()) return {"refuse", "there is no stopped process, so give an address"};
  bool is_caller = false;
  for (uint32_t i = 0; i < frame.GetFrameID() && !is_caller; ++i)
    is_caller = !thread.GetFrameAtIndex(i).IsInlined();
  return {"answer", std::to_string(frame.GetPC()), is_caller ? "1" : "0"};
}

void describe_thread(lldb::SBThread thread, std::span<const std::string> registers, Message& answer) {
  std::string values;
  lldb::SBFrame frame = thread.GetFrameAtIndex(0);
  for (const std::string& name : registers) {
    lldb::SBError error;
    const uint64_t value = frame.FindRegister(name.c_str()).GetValueAsUnsigned(error);
    if (error.Success()) values += name + "=" + std::to_string(value) + " ";
  }
  answer.insert(answer.end(), {std::to_string(thread.GetThreadID()), text_of(thread.GetName()), values});
}

Message describe_threads(Subject& subject, bool all, std::span<const std::string> registers) {
  lldb::SBProcess process = subject.target.GetProcess();
  const lldb::SBThread& selected = subject.thread;
  if (!selected.IsValid()) return {"refuse", "the process is running; interrupt it first"};
  Message answer = {"answer"};
  describe_thread(selected, registers, answer);
  for (uint32_t i = 0; all && i < process.GetNumThreads(); ++i) {
    const lldb::SBThread thread = process.GetThreadAtIndex(i);
    if (thread.GetThreadID() != selected.GetThreadID()) describe_thread(thread, registers, answer);
  }
  return answer;
}

Message find_own_modules(Subject& subject, std::span<const std::string> addresses) {
  Message answer = {"answer"};
  for (const std::string& address : addresses) {
    const lldb::SBModule module = subject.target.ResolveLoadAddress(std::stoull(address)).GetModule();
    answer.emplace_back(module.IsValid() && std::ranges::count(subject.given, module) == 0 ? "1" : "0");
  }
  return answer;
}

}  // namespace

std::string text_of(const char* text) { return text == nullptr ? "" : text; }

std::string path_of(const lldb::SBFileSpec& file) {
  std::array<char, PATH_MAX> path = {};
  file.GetPath(path.data(), path.size());
  return path.data();
}

Subject selection_in(lldb::SBTarget target) { return {target, target.GetProcess().GetSelectedThread()}; }

bool has_process(lldb::SBTarget& target) {
  const lldb::StateType state = target.GetProcess().GetState();
  return state != lldb::eStateInvalid && state != lldb::eStateExited && state != lldb::eStateDetached &&
         state != lldb::eStateUnloaded;
}

Message answer_question(Subject& subject, const Message& question) {
  lldb::SBTarget& target = subject.target;
  const std::string& what = question.at(1);
  if (what == "target") return describe_target(target);
  if (what == "read") return read_memory(target, std::stoull(question.at(2)), std::stoull(question.at(3)));
  if (what == "evaluate") return evaluate(target, question.at(2));
  if (what == "threads")
    return describe_threads(subject, question.at(2) == "1", std::span(question).subspan(3));
  if (what == "modules-at") return find_own_modules(subject, std::span(question).subspan(2));
  if (what == "pc") return program_counter(target);
  return {"refuse", "LLDB cannot tell"};
}

}  // namespace symres::plugin
