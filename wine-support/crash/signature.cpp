#include "wine-support/crash/signature.hpp"

#include <csignal>

#include "core/names/demangle.hpp"
#include "wine-support/crash/culprit.hpp"
#include "wine-support/crash/exception_codes.hpp"
#include "wine-support/crash/signature_frames.hpp"

namespace symres::wine {
namespace {

constexpr size_t kDeepestAbort = 32;

// Replaces each number by N, since addresses, sizes and ids differ between reports of one bug. An error code
// of Windows stays.
std::string without_numbers(std::string_view text) {
  constexpr size_t kLongestText = 200;
  const auto is_in_word = [](char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_'; };
  std::string result;
  while (!text.empty() && result.size() < kLongestText) {
    const size_t size = std::max<size_t>(std::ranges::find_if_not(text, is_in_word) - text.begin(), 1);
    const std::string_view word = text.substr(0, size);
    const uint64_t value = parse_hex(word).value_or(0);
    const bool is_code = word.starts_with("0x") && (value >> 28 == 0x8 || value >> 28 == 0xc);
    const bool is_number = is_digit(word.front()) || (value != 0 && std::ranges::any_of(word, is_digit));
    result += is_number && !is_code ? "N" : word;
    text.remove_prefix(size);
  }
  return result;
}

// Reduces each absolute path to its last part, since every player has a program in another folder.
std::string without_folders(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const bool starts_word = result.empty() || std::isalnum(static_cast<unsigned char>(result.back())) == 0;
    const std::string_view after_drive = text.substr(1, 2);
    if (starts_word && (after_drive == ":\\" || after_drive == ":/" || text.starts_with("/home/"))) {
      const std::string_view path = text.substr(0, text.find_first_of("\"'<>|*?:\n", 2));
      text.remove_prefix(path.find_last_of("\\/") + 1);
    } else {
      result += text.front();
      text.remove_prefix(1);
    }
  }
  return result;
}

// Returns what the reports of one bug share of a message.
std::string comparable_text(std::string_view text) { return without_numbers(without_folders(text)); }

std::string kind_of_code(uint32_t code) {
  if (code == kAccessViolation) return "access-violation";
  if (code == kFatalAppExit) return std::string(kAbortKind);
  if (code == kDivideByZero) return "division-by-zero";
  if (code == kMsvcException || code == kGccException) return "cpp-exception";
  return fmt::format("exception-{:08x}", code);
}

std::string kind_of_cause(const CrashReport& report) {
  const CrashCause& cause = report.cause;
  if (std::holds_alternative<cause::AccessViolation>(cause)) return kind_of_code(kAccessViolation);
  if (std::holds_alternative<cause::DivideByZero>(cause)) return kind_of_code(kDivideByZero);
  if (std::holds_alternative<cause::BadFree>(cause)) return "bad-free";
  if (std::holds_alternative<cause::FatalError>(cause)) return "fatal-error";
  if (const auto* error = std::get_if<cause::SanitizerError>(&cause))
    return error->kind == "segv" ? kind_of_code(kAccessViolation) : error->kind;
  if (const auto* signal = std::get_if<cause::Signal>(&cause)) {
    if (signal->number == SIGSEGV) return kind_of_code(kAccessViolation);
    return signal->number == SIGABRT ? std::string(kAbortKind) : to_lower(describe(cause));
  }
  if (word_for(cause) != "exception") return std::string(word_for(cause));
  if (const auto* exception = std::get_if<cause::Exception>(&cause)) return kind_of_code(exception->code);
  if (report.code) return kind_of_code(*report.code);
  // A whole dump would show its crash, whereas a pasted stack may have been parted from it.
  return report.dump && !report.dump->has_lost_exception ? "no-crash" : std::string(kUnknownKind);
}

bool is_abort_frame(const ReportFrame& frame) {
  constexpr std::string_view kNames = "abort raise _assert _wassert";
  const auto* origin = std::get_if<LogOrigin>(&frame.origin);
  return is_function_among(frame.location(), kNames) ||
         (origin != nullptr && is_runtime_module(frame.location().module) &&
          is_name_among(origin->logged.name, kNames));
}

// MSVC's abort() and its check of parameters fail fast too, and a log may not say with which code.
bool is_other_fast_fail(const CrashReport& report, std::span<const ReportFrame> stack) {
  constexpr uint64_t kInvalidArgument = 5;
  constexpr uint64_t kFatalExit = 7;
  const auto* known = std::get_if<cause::FastFail>(&report.cause);
  if (known != nullptr ? known->code == kInvalidArgument || known->code == kFatalExit
                       : report.code != kFastFail)
    return false;
  return !stack.empty() && stack.front().location().has_name();
}

// Sets the words that the cause has, and returns whether they identify the bug whatever the stack is.
bool add_words(const CrashCause& cause, Signature& signature) {
  const auto set_exception = [&](const std::string& type, const std::string& said) {
    signature.detail = comparable_outline(type);
    if (!said.empty()) signature.message = signature.detail + ": " + comparable_text(said);
  };
  if (const auto* thrown = std::get_if<cause::CppException>(&cause))
    set_exception(thrown->type, thrown->what);
  if (const auto* thrown = std::get_if<cause::ManagedException>(&cause))
    set_exception(thrown->type, thrown->message);
  if (const auto* failed = std::get_if<cause::Assertion>(&cause)) {
    signature.detail = failed->expression;
    // Many assertions have the same text, such as `false`.
    if (!failed->expression.empty() && !failed->file.empty())
      signature.message =
          fmt::format("{}, at {}:{}", failed->expression, to_lower(base_name(failed->file)), failed->line);
  }
  if (const auto* error = std::get_if<cause::FatalError>(&cause)) {
    signature.detail = signature.message = comparable_text(error->text);
    if (!error->place.empty())
      signature.message += (error->text.empty() ? "at " : ", at ") + to_lower(base_name(error->place));
  }
  std::string name;
  if (const auto* missing = std::get_if<cause::Unimplemented>(&cause))
    name = comparable_module(missing->module) + "." + missing->function;
  if (const auto* missing = std::get_if<cause::MissingModule>(&cause))
    name = comparable_module(missing->name);
  if (const auto* failed = std::get_if<cause::ModuleInit>(&cause)) name = comparable_module(failed->name);
  if (const auto* lost = std::get_if<cause::DeviceLost>(&cause)) name = comparable_text(lost->text);
  if (!name.empty()) signature.detail = signature.message = name;
  return !name.empty();
}

}  // namespace

std::string Signature::text() const {
  const std::string& words = frames.empty() && !message.empty() ? message : detail;
  std::string result = words.empty() ? kind : fmt::format("{} ({})", kind, words);
  std::string_view separator = " in ";
  for (const Frame& frame : frames) {
    result.append(separator).append(frame.name).append(frame.is_guess ? "?" : "");
    separator = is_cycle ? ", " : " < ";
  }
  return build == BuildMarks() ? result : fmt::format("{} [{}]", result, build.text());
}

bool ends_in_abort(std::string_view kind) { return is_one_of(kind, "assertion cpp-exception fatal-error"); }

Signature signature_of(const CrashReport& report) {
  Signature signature{kind_of_cause(report)};
  const ReportThread& thread = report.threads.front();
  std::span<const ReportFrame> stack = thread.frames;
  if (thread.lacks_inner_frames) stack = {};  // Many bugs share their outer frames.
  if (thread.stray_caller) stack = {&*thread.stray_caller, 1};
  // Whatever runs above abort() is a handler of the program's, which may report it by any exception.
  const auto inner = stack.first(std::min(stack.size(), kDeepestAbort));
  if (const auto abort = std::ranges::find_if(inner, is_abort_frame); abort != inner.end()) {
    stack = stack.subspan(abort - inner.begin());
    if (word_for(report.cause) == "exception") signature.kind = kAbortKind;
  } else if (signature.kind == kAbortKind && is_other_fast_fail(report, stack)) {
    signature.kind = "fast-fail";
  }
  if (!add_words(report.cause, signature)) add_frames(stack, signature.kind == "stack-overflow", signature);
  if (report.cause_word() == "handled-faults") signature.kind = "handled-" + signature.kind;
  return signature;
}

std::string comparable_module(std::string_view name) {
  const std::string lower = to_lower(base_name(name));
  if (lower.ends_with(".dll") || lower.ends_with(".exe") || lower.ends_with(".pdb"))
    return std::string(without_extension(lower));
  // The numbers after .so are the library's version.
  const size_t version = lower.find(".so.");
  return version == std::string::npos ? lower : lower.substr(0, version + 3);
}

}  // namespace symres::wine
