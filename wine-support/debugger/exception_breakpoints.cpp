#include "wine-support/debugger/exception_breakpoints.hpp"

#include "core/process/register_records.hpp"
#include "wine-support/crash/crash_cause.hpp"
#include "wine-support/crash/exception_codes.hpp"
#include "wine-support/debugger/internal_breakpoints.hpp"

namespace symres::wine {
namespace {

// Wine's dispatch and the program's own handlers put far fewer frames than this above the fault.
constexpr uint64_t kDeepestFault = 1000;

struct ExceptionPointers {
  uint64_t record = 0;
  uint64_t context = 0;  // Zero if the function gets none
};

ExceptionPointers read_exception_pointers(const ExceptionBreakpoint& breakpoint, const Registers& registers,
                                          Memory& memory) {
  using enum ExceptionBreakpoint::Kind;
  constexpr uint64_t kRecordAboveX64Context = 0x4f0;
  const unsigned word = breakpoint.cpu->word_size;
  const auto read = [&](uint64_t address) { return memory.read_integer({address}, word).value_or(0); };
  const uint64_t stack = registers.sp().value;
  if (breakpoint.kind == dispatched)
    return *breakpoint.cpu == kX64 ? ExceptionPointers{stack + kRecordAboveX64Context, stack}
                                   : ExceptionPointers{read(stack), read(stack + word)};
  const uint64_t argument =
      *breakpoint.cpu == kX64 ? registers.get(Register::cx).value_or(0) : read(stack + word);
  return breakpoint.kind == raised ? ExceptionPointers{argument}
                                   : ExceptionPointers{read(argument), read(argument + word)};
}

}  // namespace

std::vector<ExceptionBreakpoint> exception_breakpoints(const AddressSpace& space, StopAt stop_at) {
  using enum ExceptionBreakpoint::Kind;
  std::vector<ExceptionBreakpoint> breakpoints;
  const auto add = [&](std::string_view module, std::string_view function, ExceptionBreakpoint::Kind kind) {
    for (const PlacedModule* placed : space.named(module)) {
      if (const auto entry = find_exported_function(*placed, function))
        breakpoints.push_back({*entry, kind, cpu_of(placed->open()->module->image())});
    }
  };
  if (stop_at != StopAt::signal) add("kernelbase.dll", "UnhandledExceptionFilter", unhandled);
  if (stop_at == StopAt::first_chance) {
    add("ntdll.dll", "KiUserExceptionDispatcher", dispatched);
    add("ntdll.dll", "RtlRaiseException", raised);
  }
  // Under WoW64 a fault of 32-bit code passes through both dispatchers, and one stop is enough.
  if (std::ranges::count(breakpoints, &kX86, &ExceptionBreakpoint::cpu) != 0)
    std::erase_if(breakpoints, [](const ExceptionBreakpoint& breakpoint) { return *breakpoint.cpu != kX86; });
  return breakpoints;
}

std::optional<protocol::ExceptionStop> read_exception(const ExceptionBreakpoint& breakpoint,
                                                      const Registers& registers, Memory& memory) {
  constexpr uint64_t kMostParameters = 15;
  const bool is_unhandled = breakpoint.kind == ExceptionBreakpoint::Kind::unhandled;
  const unsigned word = breakpoint.cpu->word_size;
  const auto read = [&](uint64_t address) { return memory.read_integer({address}, word).value_or(0); };
  const auto [record, context] = read_exception_pointers(breakpoint, registers, memory);
  const auto interrupted = read_windows_context(Bytes(memory.read({context}, kContextSize)), *breakpoint.cpu);
  const RuntimeAddress pc = interrupted ? interrupted->pc() : RuntimeAddress{read(registers.sp().value)};

  // The record has a code, flags, a link, an address, a count, and the parameters.
  const auto code = static_cast<uint32_t>(read(record));
  if (!is_unhandled && is_message_to_debugger(code)) return std::nullopt;
  std::vector<uint64_t> parameters(std::min(read(record + 8 + (2 * word)) & UINT32_MAX, kMostParameters));
  for (size_t i = 0; i < parameters.size(); ++i) parameters[i] = read(record + 8 + ((3 + i) * word));
  return protocol::ExceptionStop{fmt::format("{} exception: {}", is_unhandled ? "Unhandled" : "First-chance",
                                             describe(cause_of_exception(code, parameters, pc))),
                                 pc.value, kDeepestFault};
}

std::vector<std::string> signals_to_pass(StopAt stop_at) {
  // Wine suspends and ends threads by signals, Proton traps system calls, and --wait-for wakes the process.
  std::vector<std::string> names = {"SIGUSR1", "SIGUSR2", "SIGQUIT", "SIGSYS",
                                    "SIGPIPE", "SIGCHLD", "SIGCONT"};
  // Wine turns these into exceptions.
  if (stop_at != StopAt::signal) names.insert(names.end(), {"SIGSEGV", "SIGBUS", "SIGILL", "SIGFPE"});
  return names;
}

}  // namespace symres::wine
