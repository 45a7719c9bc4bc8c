#pragma once

#include "wine-support/crash/crash_report.hpp"
#include "wine-support/logs/state/processes.hpp"

namespace symres::wine {

// When an address deserves a line.
enum class ReportPolicy : uint8_t {
  always,   // A frame: say why, too, if it has no name
  if_any,   // One of very many: say once per module why it has none
  if_code,  // A value that is probably no code address at all
};

// An address in the text. It is tied to its module when read, because modules come and go, and is
// looked up later, when the lines after it have added their clues.
struct LogAddress {
  uint64_t line = 0;
  LogContext context = LogContext::trace;
  AddressKind kind = AddressKind::instruction;
  ReportPolicy policy = ReportPolicy::always;
  ThreadId thread;
  std::optional<RuntimeAddress> address;
  ModulePointer module;
  ModuleOffset offset;
  bool may_move = true;  // To a module that later lines reveal
  const char* why_no_module = nullptr;
  std::string label;                     // The register or the word that held it
  std::string logged_name;               // What the log calls the function
  std::shared_ptr<const Answer> answer;  // If the dialect has looked it up itself
  std::shared_ptr<FaultState> fault;     // Set if the instruction here raised an exception

  // Ties the address to `holder`, which may be null, and gives it the address as a clue.
  void place_in(const ModulePointer& holder);
  // Gives the modules the clue that this frame may have called `callee`.
  void link_to(const LogAddress& callee) const;
};

}  // namespace symres::wine
