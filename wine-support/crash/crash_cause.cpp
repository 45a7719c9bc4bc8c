#include "wine-support/crash/crash_cause.hpp"

#include <array>
#include <cstring>

#include "core/base/result.hpp"
#include "core/base/text.hpp"
#include "wine-support/crash/exception_codes.hpp"

namespace symres::wine {
namespace {

using Access = cause::AccessViolation::Access;

struct Describer {
  std::string operator()(const cause::Unknown& /*cause*/) const { return "exception"; }
  std::string operator()(const cause::Exception& exception) const { return describe_code(exception.code); }
  std::string operator()(const cause::Quoted& quoted) const { return quoted.text; }
  std::string operator()(const cause::DivideByZero& /*cause*/) const { return describe_code(kDivideByZero); }
  std::string operator()(const cause::StackOverflow& /*cause*/) const {
    return describe_code(kStackOverflow);
  }
  std::string operator()(const cause::CppException& thrown) const {
    return "uncaught C++ exception of type " + message_of(thrown);
  }
  std::string operator()(const cause::Assertion& failed) const {
    return failed.expression.empty() ? "failed assertion" : "failed assertion: " + message_of(failed);
  }
  std::string operator()(const cause::FastFail& failure) const {
    return failure.code ? "fast fail: " + message_of(failure) : "fast fail";
  }
  std::string operator()(const cause::Unimplemented& missing) const {
    return fmt::format("call to {}, which Wine does not implement", message_of(missing));
  }
  std::string operator()(const cause::FatalError& error) const {
    return message_of(error).empty() ? "fatal error" : "fatal error: " + message_of(error);
  }
  std::string operator()(const cause::ManagedException& thrown) const {
    return "unhandled " + message_of(thrown);
  }
  std::string operator()(const cause::MissingModule& missing) const {
    return missing.name + (missing.is_unusable ? " could not be loaded" : " was not found");
  }
  std::string operator()(const cause::ModuleInit& failed) const {
    return (failed.name.empty() ? "a DLL" : failed.name) + " failed to initialise";
  }
  std::string operator()(const cause::DeviceLost& lost) const { return "the GPU was lost: " + lost.text; }
  std::string operator()(const cause::SanitizerError& error) const {
    return fmt::format("an error that {} found: {}", error.tool, error.text);
  }
  std::string operator()(const cause::BadFree& /*cause*/) const {
    return "heap corruption: the heap refused to free a block";
  }
  std::string operator()(const cause::Hang& hang) const {
    return hang.is_deadlock ? "deadlock" : "no deadlock is proven";
  }

  std::string operator()(const cause::Abort& ended) const {
    constexpr std::array kWords = {"call to abort()",
                                   "pure virtual function call",
                                   "invalid parameter to a function of the C runtime",
                                   "fatal error in the C runtime",
                                   "raise() of a signal that has no handler",
                                   "call to std::terminate()"};
    return kWords[static_cast<size_t>(ended.reason)];
  }

  std::string operator()(const cause::Signal& signal) const {
    const char* name = ::sigabbrev_np(static_cast<int>(signal.number));
    return name == nullptr ? fmt::format("signal {}", signal.number) : fmt::format("SIG{}", name);
  }

  std::string operator()(const cause::AccessViolation& fault) const {
    constexpr std::array kAccessWords = {"read from", "write to", "execution at"};
    std::string text = fmt::format("access violation (page fault): {} {}",
                                   kAccessWords[static_cast<size_t>(fault.access)], hex(fault.address));
    // Windows never maps the first 64 KiB.
    if (fault.address >= kImageAlignment) return text;
    return text +
           (fault.access == Access::execute ? ", a call through a null pointer" : ", through a null pointer");
  }
};

int specificity_of(const CrashCause& cause) {
  if (std::holds_alternative<cause::Unknown>(cause)) return 0;
  if (std::holds_alternative<cause::Exception>(cause) || std::holds_alternative<cause::Signal>(cause))
    return 1;
  return std::holds_alternative<cause::Quoted>(cause) ? 2 : 3;
}

}  // namespace

cause::AccessViolation access_violation(Access access, uint64_t address, std::optional<RuntimeAddress> pc) {
  return {pc == RuntimeAddress{address} ? Access::execute : access, address};
}

CrashCause cause_of_exception(uint32_t code, std::span<const uint64_t> parameters,
                              std::optional<RuntimeAddress> pc) {
  if (code == kDivideByZero) return cause::DivideByZero();
  if (code == kStackOverflow) return cause::StackOverflow();
  if (code == kInvalidCrtParameter) return cause::Abort{cause::Abort::Reason::invalid_parameter};
  if (code == kFastFail && !parameters.empty()) return cause::FastFail{parameters[0] & UINT32_MAX};
  if (code == kAccessViolation && parameters.size() == 2) {
    for (const auto& [parameter, access] :
         {std::pair(0U, Access::read), std::pair(1U, Access::write), std::pair(8U, Access::execute)}) {
      if (parameters[0] == parameter) return access_violation(access, parameters[1], pc);
    }
  }
  return cause::Exception{code};
}

bool is_stray_call(const CrashCause& cause) {
  const auto* fault = std::get_if<cause::AccessViolation>(&cause);
  return fault != nullptr && fault->access == Access::execute;
}

CrashCause more_specific(const CrashCause& earlier, const CrashCause& later) {
  return specificity_of(later) >= specificity_of(earlier) ? later : earlier;
}

std::string describe(const CrashCause& cause) { return std::visit(Describer(), cause); }

std::string_view word_for(const CrashCause& cause) {
  const auto* exception = std::get_if<cause::Exception>(&cause);
  const uint32_t code = exception != nullptr ? exception->code : 0;
  if (std::holds_alternative<cause::Unknown>(cause)) return "unknown";
  if (std::holds_alternative<cause::CppException>(cause)) return "cpp-exception";
  if (std::holds_alternative<cause::StackOverflow>(cause)) return "stack-overflow";
  if (std::holds_alternative<cause::Hang>(cause)) return "hang";
  if (std::holds_alternative<cause::FatalError>(cause)) return "abort";
  if (std::holds_alternative<cause::ManagedException>(cause) || code == kDotNetException)
    return "managed-exception";
  if (std::holds_alternative<cause::MissingModule>(cause) || code == kDelayedDllMissing)
    return "missing-module";
  if (std::holds_alternative<cause::ModuleInit>(cause)) return "module-init";
  if (std::holds_alternative<cause::DeviceLost>(cause)) return "device-lost";
  if (std::holds_alternative<cause::Assertion>(cause) || code == kAssertionFailure) return "assertion";
  if (std::holds_alternative<cause::Unimplemented>(cause) || code == kWineStub) return "unimplemented";
  const bool is_abort = std::holds_alternative<cause::Abort>(cause) ||
                        std::holds_alternative<cause::FastFail>(cause) || code == kFastFail ||
                        code == kWineAbort;
  return is_abort ? "abort" : "exception";
}

std::string message_of(const CrashCause& cause) {
  if (const auto* thrown = std::get_if<cause::CppException>(&cause))
    return thrown->what.empty() ? thrown->type : thrown->type + ": " + thrown->what;
  if (const auto* failed = std::get_if<cause::Assertion>(&cause)) {
    if (failed->expression.empty() || failed->file.empty()) return failed->expression;
    return fmt::format("{}, at {}{}", failed->expression, failed->file,
                       failed->line == 0 ? "" : fmt::format(":{}", failed->line));
  }
  if (const auto* failure = std::get_if<cause::FastFail>(&cause); failure != nullptr && failure->code)
    return describe_fast_fail(*failure->code);
  if (const auto* missing = std::get_if<cause::Unimplemented>(&cause))
    return missing->module + "." + missing->function;
  if (const auto* error = std::get_if<cause::FatalError>(&cause))
    return error->text + (error->text.empty() || error->place.empty() ? "" : ", ") +
           (error->place.empty() ? "" : "at " + error->place);
  if (const auto* thrown = std::get_if<cause::ManagedException>(&cause))
    return thrown->message.empty() ? thrown->type : thrown->type + ": " + thrown->message;
  if (const auto* missing = std::get_if<cause::MissingModule>(&cause)) return missing->name;
  if (const auto* failed = std::get_if<cause::ModuleInit>(&cause)) return failed->name;
  if (const auto* lost = std::get_if<cause::DeviceLost>(&cause)) return lost->text;
  if (const auto* error = std::get_if<cause::SanitizerError>(&cause)) return error->text;
  return std::holds_alternative<cause::Abort>(cause) ? describe(cause) : "";
}

}  // namespace symres::wine
