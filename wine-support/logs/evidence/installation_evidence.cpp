#include "wine-support/logs/evidence/installation_evidence.hpp"

#include <bit>

namespace symres::wine {
namespace {

constexpr unsigned kConfirmingStrength = 16;

}  // namespace

bool InstallationEvidence::Verdict::is_confirmed(bool is_local) const {
  return refutation.empty() && strength >= (is_local ? strength::kAccessKind : kConfirmingStrength);
}

void InstallationEvidence::note_unchecked(std::weak_ptr<LoggedModule> module) {
  if (std::has_single_bit(unchecked_.size()))
    std::erase_if(unchecked_, [](const auto& known) { return known.expired(); });
  unchecked_.push_back(std::move(module));
}

void InstallationEvidence::support(const std::string& installation, unsigned strength) {
  Verdict& verdict = verdicts_[installation];
  if (strength == 0 || verdict.strength >= kConfirmingStrength) return;
  verdict.strength += strength;
  ++generation_;
}

void InstallationEvidence::refute(const std::string& installation, const std::string& why) {
  Verdict& verdict = verdicts_[installation];
  if (!verdict.refutation.empty()) return;
  verdict.refutation = why;
  ++generation_;
}

bool is_always_builtin(std::string_view name) {
  const std::string lowered = to_lower(name);
  return is_one_of(lowered.substr(0, lowered.find_first_of(".<")),
                   "ntdll kernel32 kernelbase user32 gdi32 win32u advapi32 sechost ws2_32 winevulkan wow64 "
                   "wow64cpu wow64win");
}

}  // namespace symres::wine
