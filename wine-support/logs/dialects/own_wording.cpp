#include "wine-support/logs/dialects/own_wording.hpp"

#include <csignal>

#include "wine-support/crash/exception_codes.hpp"
#include "wine-support/logs/dialects/tool_wording.hpp"
#include "wine-support/logs/text/scan.hpp"

namespace symres::wine {
namespace {

std::optional<std::string_view> before_end(std::string_view text, std::string_view end) {
  return text.ends_with(end) ? std::optional(text.substr(0, text.size() - end.size())) : std::nullopt;
}

cause::Assertion parse_assertion(std::string_view text) {
  const size_t at = text.rfind(", at ");
  if (at == std::string_view::npos) return {std::string(text)};
  StatedFrame place{.file = text.substr(at + 5)};
  read_position(place.file, ":", place);
  return {std::string(text.substr(0, at)), std::string(place.file), place.line};
}

// Returns the causes that have the same words every time.
std::vector<CrashCause> fixed_causes() {
  using enum cause::Abort::Reason;
  std::vector<CrashCause> causes = {cause::BadFree(), cause::Assertion(), cause::FastFail()};
  for (const auto reason :
       {called, pure_virtual_call, invalid_parameter, runtime_error, raised_signal, terminate})
    causes.emplace_back(cause::Abort{reason});
  for (const uint32_t number : {SIGSEGV, SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGTRAP})
    causes.emplace_back(cause::Signal{number});
  return causes;
}

}  // namespace

CrashCause parse_own_wording(std::string_view words) {
  using enum cause::AccessViolation::Access;
  for (const CrashCause& fixed : fixed_causes()) {
    if (describe(fixed) == words) return fixed;
  }
  if (const auto code = code_described_as(words)) return cause_of_exception(*code);
  std::string_view rest = words;
  if (take(rest, "access violation (page fault):")) {
    for (const auto& [phrase, access] :
         {std::pair("read from", read), {"write to", write}, {"execution at", execute}}) {
      if (const auto address = hex_after(rest, phrase)) return cause::AccessViolation{access, *address};
    }
  } else if (take(rest, "uncaught C++ exception of type ")) {
    return cause::CppException{std::string(rest.substr(0, rest.find(": "))),
                               std::string(after(rest, ": ").value_or(""))};
  } else if (take(rest, "failed assertion: ")) {
    return parse_assertion(rest);
  } else if (take(rest, "fast fail: ")) {
    rest = after(rest, "(").value_or(after(rest, "code ").value_or(""));
    return cause::FastFail{take_decimal(rest)};
  } else if (const auto name = take(rest, "call to ") ? before_end(rest, ", which Wine does not implement")
                                                      : std::nullopt) {
    const size_t dot = name->rfind('.');
    return cause::Unimplemented{std::string(name->substr(0, dot)), std::string(name->substr(dot + 1))};
  }
  if (const auto name = before_end(words, " was not found")) return cause::MissingModule{std::string(*name)};
  if (const auto name = before_end(words, " could not be loaded"))
    return cause::MissingModule{std::string(*name), true};
  return cause::Quoted{std::string(words)};
}

}  // namespace symres::wine
