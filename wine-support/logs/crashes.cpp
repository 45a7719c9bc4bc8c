#include "wine-support/logs/crashes.hpp"

#include <array>

#include "wine-support/logs/scan.hpp"

namespace symres::wine {
namespace {

constexpr size_t kMaxFrames = 256;
constexpr size_t kMaxCrashes = 100;
constexpr size_t kMaxThreads = 4096;
constexpr size_t kMaxCodes = 256;
// A crash handler can raise a few exceptions of its own before the first is declared fatal.
constexpr size_t kRecentPerThread = 6;

constexpr uint32_t kDivideByZero = 0xc0000094;

struct KnownCode {
  uint32_t code;
  std::string_view words;
  bool routine;  // Programs raise and handle it all the time
};

constexpr std::array<KnownCode, 23> kKnownCodes = {{
    {kAccessViolation, "access violation", false},
    {0xc0000006, "error while reading a page", false},
    {0xc0000008, "invalid handle", false},
    {0xc000001d, "illegal instruction", false},
    {kDivideByZero, "divide by zero", false},
    {0xc0000095, "integer overflow", false},
    {0xc0000096, "privileged instruction", false},
    {kStackOverflow, "stack overflow", false},
    {0xc0000374, "heap corruption", false},
    {0xc0000409, "fast fail or stack buffer overrun", false},
    {0xc06d007e, "delay-loaded DLL not found", false},
    {0xc06d007f, "delay-loaded function not found", false},
    {0x80000001, "guard page", true},
    {0x80000003, "breakpoint", false},
    {0x80000100, "call to a function that Wine does not implement", false},
    {0x80000101, "failed assertion", false},
    {0xe06d7363, "C++ exception", true},
    {kGccException, "C++ exception (GCC)", true},
    {0xe0434352, ".NET exception", true},
    {0x406d1388, "thread naming", true},
    {0x40010006, "debug output", true},
    {0x4001000a, "debug output", true},
    {0x6ba, "RPC server unavailable", true},
}};

const KnownCode* find_code(std::optional<uint32_t> code) {
  const auto* const found = std::ranges::find(kKnownCodes, code.value_or(0), &KnownCode::code);
  return found == kKnownCodes.end() ? nullptr : found;
}

bool is_routine(const Exception& exception) {
  const KnownCode* known = find_code(exception.code);
  return known != nullptr ? known->routine : exception.code < 0x80000000;
}

bool may_be_same_thread(ThreadId a, ThreadId b) {
  return a.thread == 0 || b.thread == 0 || a.thread == b.thread;
}

std::string describe_access(std::string_view access, uint64_t address) {
  std::string text = fmt::format("access violation (page fault): {} {}", access, hex(address));
  if (address >= kImageAlignment) return text;
  return text +
         (access.starts_with("execut") ? ", a call through a null pointer" : ", through a null pointer");
}

}  // namespace

void Exception::add_frame(const Mention& frame) {
  if (stack.size() >= kMaxFrames) {
    ++omitted_frames;
    return;
  }
  stack.push_back(frame);
}

std::shared_ptr<FaultState> fault_from_wording(std::string_view wording, RuntimeAddress pc) {
  auto fault = std::make_shared<FaultState>();
  const auto read = hex_after(wording, "read access to ");
  const auto address = read ? read : hex_after(wording, "write access to ");
  // An instruction that could not be fetched has not run.
  if (address && *address != pc.value) {
    fault->kind = read ? FaultState::Kind::read : FaultState::Kind::write;
    fault->data_address = address;
  }
  if (wording == "divide by zero" || wording == "division by zero") fault->kind = FaultState::Kind::division;
  return fault;
}

std::shared_ptr<FaultState> fault_from_code(uint32_t code) {
  auto fault = std::make_shared<FaultState>();
  if (code == kAccessViolation) fault->kind = FaultState::Kind::access;
  if (code == kDivideByZero) fault->kind = FaultState::Kind::division;
  return fault;
}

Exception& Crashes::add_first_chance(Exception exception) {
  if (exception.code == kGccException) last_thrower_ = exception.thread;
  if (const uint32_t code = exception.code.value_or(0);
      survived_.size() < kMaxCodes || survived_.contains(code))
    ++survived_[code];
  if (recent_.size() >= kMaxThreads && !recent_.contains(exception.thread.key())) {
    recent_.erase(
        std::ranges::min_element(recent_, {}, [](const auto& entry) { return entry.second.back().line; }));
  }
  std::deque<Exception>& recent = recent_[exception.thread.key()];
  if (recent.size() >= kRecentPerThread) {
    const auto over =
        std::ranges::find_if(recent, [](const Exception& e) { return e.handled || is_routine(e); });
    recent.erase(over == recent.end() ? recent.begin() : over);
  }
  return recent.emplace_back(std::move(exception));
}

Exception* Crashes::current(ThreadId thread) {
  const auto found = recent_.find(thread.key());
  return found == recent_.end() ? nullptr : &found->second.back();
}

void Crashes::note_handled(ThreadId thread) {
  if (Exception* exception = current(thread)) exception->handled = true;
}

const Exception* Crashes::uncaught() const {
  const Exception* found = nullptr;
  for (const auto& [key, recent] : recent_) {
    for (const Exception& exception : recent) {
      const auto reach = [](const Exception& e) { return std::pair(e.highest_stack_pointer, e.line); };
      if (exception.code == kGccException && exception.thread.key() == last_thrower_.key() &&
          (found == nullptr || reach(exception) > reach(*found)))
        found = &exception;
    }
  }
  return found;
}

Exception& Crashes::add_fatal(const Exception& told) {
  const auto is_same = [&](const Exception& e) {
    return told.address && e.address == told.address && may_be_same_thread(e.thread, told.thread);
  };
  // Reporting one stack overflow overflows the stack again.
  const bool overflows_again = told.code == kStackOverflow && !fatal_.empty() && !fatal_.back().has_report &&
                               told.thread.thread != 0 && fatal_.back().thread.thread == told.thread.thread &&
                               describe(fatal_.back()) == describe_code(kStackOverflow);
  if (overflows_again) return fatal_.back();
  Exception* dispatched = nullptr;
  for (auto& [key, recent] : recent_) {
    for (Exception& earlier : recent) {
      // Every throw has the same address, so one that was singled out is known by its line.
      if (!earlier.fatal && is_same(earlier) && earlier.line <= told.line &&
          (dispatched == nullptr || earlier.line > dispatched->line))
        dispatched = &earlier;
    }
  }
  const bool retold = !fatal_.empty() && !fatal_.back().has_report && is_same(fatal_.back()) &&
                      (dispatched == nullptr || dispatched->line < fatal_.back().line) &&
                      (told.has_report || told.wording.empty() || fatal_.back().wording.empty());
  if (!retold) {
    if (fatal_.size() >= kMaxCrashes) {  // The first and the last tell most.
      fatal_.pop_back();
      ++unlisted_;
    }
    fatal_.push_back(dispatched != nullptr ? *dispatched : told);
    if (dispatched != nullptr) {
      dispatched->fatal = true;
      const auto count = survived_.find(dispatched->code.value_or(0));
      if (count != survived_.end() && --count->second == 0) survived_.erase(count);
    }
  }
  Exception& crash = fatal_.back();
  crash.fatal = true;
  crash.has_report = told.has_report;
  if (!told.wording.empty()) crash.wording = told.wording;
  if (!crash.code) crash.code = told.code;
  if (crash.thread.thread == 0) crash.thread.thread = told.thread.thread;
  if (crash.thread.process == 0) crash.thread.process = told.thread.process;
  // On x64 the dispatcher's own walk can be better than a report that lost its way.
  if (crash.stack.empty() ||
      (told.has_report && told.stack.size() >= std::min<size_t>(crash.stack.size(), 2))) {
    crash.stack = told.stack;
    crash.omitted_frames = told.omitted_frames;
  }
  if (told.has_report) crash.stack_words = told.stack_words;
  return crash;
}

ThreadId Crashes::thread_crashing_at(RuntimeAddress address) const {
  return !fatal_.empty() && !fatal_.back().has_report && fatal_.back().address == address
             ? fatal_.back().thread
             : ThreadId();
}

std::vector<Exception*> Crashes::worth_summary() {
  std::vector<Exception*> chosen;
  chosen.reserve(fatal_.size());
  for (Exception& crash : fatal_) chosen.push_back(&crash);
  if (!chosen.empty()) return chosen;
  for (auto& [key, recent] : recent_) {
    for (Exception& exception : recent) {
      const auto suspicion = [](const Exception& e) { return std::pair(!e.handled, e.line); };
      if (!is_routine(exception) && (chosen.empty() || suspicion(exception) > suspicion(*chosen.front())))
        chosen = {&exception};
    }
  }
  return chosen;
}

std::string describe_code(uint32_t code) {
  const KnownCode* known = find_code(code);
  return known != nullptr ? std::string(known->words) : fmt::format("exception {:#010x}", code);
}

bool is_message_to_debugger(uint32_t code) { return code >> 28 == 4; }

std::string describe(const Exception& exception) {
  constexpr std::array<std::tuple<uint64_t, std::string_view, std::string_view>, 3> kAccesses = {
      {{0, "read access to ", "read from"},
       {1, "write access to ", "write to"},
       {8, "execute access to ", "execution at"}}};
  for (const auto& [parameter, wording, words] : kAccesses) {
    if (exception.code == kAccessViolation && exception.parameters.size() == 2 &&
        exception.parameters[0] == parameter) {
      return describe_access(
          exception.address == RuntimeAddress{exception.parameters[1]} ? "execution at" : words,
          exception.parameters[1]);
    }
    if (const auto address = hex_after(exception.wording, wording)) {
      return describe_access(exception.address == RuntimeAddress{*address} ? "execution at" : words,
                             *address);
    }
  }
  const bool wording_is_code =
      exception.wording.starts_with("0x") || exception.wording.starts_with("exception ");
  if (!exception.wording.empty() && !(wording_is_code && exception.code)) return exception.wording;
  return exception.code ? describe_code(*exception.code) : "exception";
}

}  // namespace symres::wine
