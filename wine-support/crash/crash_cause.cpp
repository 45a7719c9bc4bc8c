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
    return "uncaught C++ exception of type " + thrown.type;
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
  if (code == kAccessViolation && parameters.size() == 2) {
    for (const auto& [parameter, access] :
         {std::pair(0U, Access::read), std::pair(1U, Access::write), std::pair(8U, Access::execute)}) {
      if (parameters[0] == parameter) return access_violation(access, parameters[1], pc);
    }
  }
  return cause::Exception{code};
}

CrashCause more_specific(const CrashCause& earlier, const CrashCause& later) {
  return specificity_of(later) >= specificity_of(earlier) ? later : earlier;
}

std::string describe(const CrashCause& cause) { return std::visit(Describer(), cause); }

}  // namespace symres::wine
