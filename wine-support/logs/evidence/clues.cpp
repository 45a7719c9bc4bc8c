#include "wine-support/logs/evidence/clues.hpp"

#include "wine-support/crash/exception_codes.hpp"

namespace symres::wine {

void FaultState::set_cause(const CrashCause& cause) {
  using Access = cause::AccessViolation::Access;
  if (const auto* exception = std::get_if<cause::Exception>(&cause);
      exception != nullptr && exception->code == kAccessViolation)
    kind = Kind::access;
  if (std::holds_alternative<cause::DivideByZero>(cause)) kind = Kind::division;
  if (const auto* fault = std::get_if<cause::AccessViolation>(&cause)) {
    kind = fault->access == Access::read ? Kind::read : Kind::write;
    // An instruction that could not be fetched has not run.
    if (fault->access == Access::execute) kind = Kind::other;
    data_address = fault->address;
  }
}

}  // namespace symres::wine
