#include "wine-support/crash/culprit.hpp"
#include "wine-support/logs/dialects/table.hpp"
#include "wine-support/logs/text/scan.hpp"

namespace symres::wine {
namespace {

// Reads Wine's traces of exceptions:
// +seh:  dispatch_exception code=c0000005 flags=0 addr=00412F3A ip=00412f3a
//        dispatch_exception  info[0]=00000000
//        call_handler calling handler 00000001400028F0 (rec=...)
// err:   NtRaiseException Unhandled exception code c0000005 flags 0 addr 0x140012f3a
//        virtual_setup_exception stack overflow 1200 bytes addr 0x140012f3a stack ...
class ExceptionTraceDialect final : public Dialect {
 public:
  using Dialect::Dialect;

  bool read_trace(const TraceLine& trace) override {
    // A handler that accepts an exception unwinds to itself.
    if (trace.function == "RtlRestoreContext" || contains(trace.function, "RtlUnwind")) {
      log_.exceptions().note_handled(trace.thread);
      return true;
    }
    if (trace.function == "handle_syscall_fault") last_unix_thread_ = trace.thread;
    std::string_view text = trace.message;
    if (take(text, "code=")) return read_dispatch(trace, text);
    if (take(text, "info[")) return read_parameter(trace, text);
    if (read_registers(trace)) return true;
    if (take(text, "Unhandled exception code")) return read_fatal(trace, take_hex(text));
    if (take(text, "returning to ")) return read_return(trace, text);
    if (take(text, "Exception frame is not in stack limits")) return read_undispatched(trace.thread);
    if (take(text, "stack overflow")) return contains(text, " stack ") && read_fatal(trace, kStackOverflow);
    // This handler lets the program continue where it was.
    if (text.starts_with("handler") &&
        (text.ends_with("returned 0") ? trace.function != "call_vectored_handlers"
                                      : text.ends_with("returned ffffffff"))) {
      const auto handler = hex_after(text, "handler at ");
      const ModulePointer module = handler ? log_.processes().find(trace.thread, {*handler}).module : nullptr;
      log_.exceptions().note_handled(trace.thread, module ? module->name() : "");
    }
    return take(text, "calling") && read_handler(trace, text);
  }

  // The first line of a paste may have lost its ids and its channel.
  bool read_line(std::string_view line) override {
    const auto text = contains(line, " flags=") ? after(line, "code=") : std::nullopt;
    return text && !contains(line, "syscall_fault") && read_dispatch({}, *text);
  }

  // A paste may end with the backtrace, before the line that says how Wine went on.
  void finish() override {
    if (const LoggedException* fault =
            last_unix_thread_ ? log_.exceptions().unix_fault(*last_unix_thread_) : nullptr;
        fault != nullptr && is_in_other_library(*fault))
      log_.exceptions().confirm_unix_fault(*last_unix_thread_);
  }

 private:
  static bool is_in_other_library(const LoggedException& fault) {
    return std::ranges::any_of(fault.stack, [](const LogAddress& frame) {
      return frame.module && !is_system_module(frame.module->name()) &&
             !is_runtime_module(frame.module->name()) && frame.module->name() != "win32u.so" &&
             contains(frame.module->name(), ".so");
    });
  }

  // Returns the exception that a line of details belongs to, or null.
  LoggedException* detailed_by(const TraceLine& trace) {
    if (trace.function == "handle_syscall_fault") return log_.exceptions().unix_fault(trace.thread);
    return contains(trace.function, "xception") ? log_.exceptions().current(trace.thread) : nullptr;
  }

  // Reads a row of registers, such as `rax=0000000000000000 rbx=0000000000160000`.
  bool read_registers(const TraceLine& trace) {
    const std::string_view first = trace.message.substr(0, trace.message.substr(0, 4).find('='));
    if (!register_named(first) && !is_one_of(first, "pc lr sp x0 x28")) return false;
    LoggedException* exception = detailed_by(trace);
    for (const std::string_view word :
         exception != nullptr ? split(trace.message, " ") : std::vector<std::string_view>()) {
      const std::string_view name = word.substr(0, word.find('='));
      const std::string_view digits = word.substr(std::min(name.size() + 1, word.size()));
      const auto value = digits.size() == 8 || digits.size() == 16 ? parse_hex(digits) : std::nullopt;
      if (!value) continue;
      // The 32-bit half of a register that was given whole says nothing new.
      if (const auto known = register_named(name); known && !exception->fault->registers.get(*known))
        exception->fault->registers.set(*known, value);
      if (name == "lr" && exception->stack_words.empty()) add_link_register(*exception, {*value});
    }
    return true;
  }

  void add_link_register(LoggedException& exception, RuntimeAddress value) {
    exception.fault->is_arm = true;
    LogAddress logged = log_.address_on_line(LogContext::cpu_register, AddressKind::return_after_call,
                                             exception.thread, value);
    logged.policy = ReportPolicy::if_code;
    logged.label = "lr";
    logged.link_to(exception.stack.front());
    log_.add(exception.stack_words.emplace_back(std::move(logged)));
  }

  // Returns the address after `marker`. Without 0x a pointer has all its digits, unless the line was cut.
  static std::optional<uint64_t> address_after(std::string_view text, std::string_view marker) {
    const std::string_view rest = after(text, marker).value_or("");
    const bool whole = rest.starts_with("0x") || contains(rest, " ") || rest.size() == 8 || rest.size() == 16;
    return whole ? hex_after(text, marker) : std::nullopt;
  }

  bool read_dispatch(const TraceLine& trace, std::string_view text) {
    const auto code = take_hex(text);
    const auto address = contains(text, "addr=(nil)") ? 0 : address_after(text, " addr=");
    if (!code || !address) return false;
    // For a fault on the Unix side, `addr` is the data and `ip` the code.
    const bool in_system_call = trace.function == "handle_syscall_fault";
    const RuntimeAddress pc{in_system_call ? hex_after(text, " ip=").value_or(*address) : *address};
    LogAddress logged = log_.address_on_line(LogContext::trace, AddressKind::instruction, trace.thread, pc);
    if (!in_system_call) {
      const std::string_view digits = after(text, " addr=").value_or("");
      LoggedException& exception =
          log_.exceptions().add_first_chance({.line = log_.line(),
                                              .thread = trace.thread,
                                              .code = static_cast<uint32_t>(*code),
                                              .address = pc,
                                              .is_64_bit = digits.substr(0, digits.find(' ')).size() == 16});
      if (!exception.fault) exception.fault = std::make_shared<FaultState>();
      logged.fault = exception.fault;
      exception.fault->set_cause(exception.cause);
      logged.place_in(logged.module);
      exception.add_frame(logged);
    }
    if (in_system_call) {
      log_.exceptions().add_unix_fault({.line = log_.line(),
                                        .thread = trace.thread,
                                        .code = static_cast<uint32_t>(*code),
                                        .address = pc,
                                        .remark = "It happened on the Unix side of a call.",
                                        .stack = {logged},
                                        .fault = std::make_shared<FaultState>()});
    }
    logged.policy = ReportPolicy::if_any;
    log_.add(std::move(logged));
    return true;
  }

  // Reads how Wine goes on from a fault on the Unix side. A system call answers a bad pointer with a status,
  // so only a fault that Proton's backtrace places in another library is a crash by itself.
  bool read_return(const TraceLine& trace, std::string_view text) {
    const LoggedException* fault = log_.exceptions().unix_fault(trace.thread);
    if (fault == nullptr || trace.function != "handle_syscall_fault") return false;
    if (take(text, "handler")) {
      log_.exceptions().drop_unix_fault(trace.thread);
    } else if (is_in_other_library(*fault)) {
      log_.exceptions().confirm_unix_fault(trace.thread);
    }
    return true;
  }

  bool read_undispatched(ThreadId thread) {
    const LoggedException* last = log_.exceptions().current(thread);
    const bool is_known = last != nullptr && !last->handled;
    LoggedException& crash =
        is_known
            ? log_.exceptions().add_fatal({.line = log_.line(), .thread = thread, .address = last->address})
            : log_.exceptions().add_failure(
                  {.line = log_.line(),
                   .thread = thread,
                   .cause = cause::Quoted{"unhandled exception"},
                   .advice = "To see which and where, ask for a log with WINEDEBUG=+seh,+loaddll."});
    crash.remark = "Wine could not dispatch it, because a frame lies outside the thread's stack.";
    return true;
  }

  bool read_parameter(const TraceLine& trace, std::string_view text) {
    constexpr size_t kMaxParameters = 15;
    LoggedException* exception = detailed_by(trace);
    const auto index = take_decimal(text);
    const auto value = take(text, "]=") ? take_hex(text) : std::nullopt;
    if (exception != nullptr && value && index == exception->parameters.size() && index < kMaxParameters) {
      exception->parameters.push_back(*value);
      exception->cause = more_specific(
          exception->cause,
          cause_of_exception(exception->code.value_or(0), exception->parameters, exception->address));
      exception->fault->set_cause(exception->cause);
    }
    return true;
  }

  bool read_fatal(const TraceLine& trace, std::optional<uint64_t> code) {
    // Wine up to version 5 names the register.
    auto address = hex_after(trace.message, " addr ");
    if (!address) address = hex_after(trace.message, "ip ");
    if (!code || !address) return false;
    const LogAddress logged =
        log_.address_on_line(LogContext::exception, AddressKind::instruction, trace.thread, {*address});
    // The stack overflows for good while the first overflow is being dispatched, in the dispatcher.
    const LoggedException* first = log_.exceptions().current(trace.thread);
    // Under WoW64, the 64-bit side seems to handle it as it passes it on to 32-bit code.
    const bool was_dispatched =
        code == kStackOverflow && first != nullptr && first->code == kStackOverflow &&
        (!first->handled || (first->is_64_bit && logged.address < RuntimeAddress{UINT32_MAX}));
    // Old Wines name the thread in the message, and not before it.
    const ThreadId thread =
        trace.thread.thread != 0
            ? trace.thread
            : ThreadId{.thread = static_cast<uint32_t>(hex_after(trace.message, " in thread ").value_or(0))};
    log_.exceptions().add_fatal({.line = log_.line(),
                                 .thread = thread,
                                 .code = static_cast<uint32_t>(*code),
                                 .address = was_dispatched ? first->address : logged.address,
                                 .cause = cause_of_exception(static_cast<uint32_t>(*code)),
                                 .stack = {logged}});
    log_.add(logged);
    return true;
  }

  bool read_handler(const TraceLine& trace, std::string_view text) {
    take(text, "TEB");
    if (!take(text, "handler") && !take(text, "filter") && !take(text, "__finally")) return true;
    take(text, "at");
    if (LoggedException* exception = log_.exceptions().current(trace.thread);
        exception != nullptr && exception->code == kGccException)
      exception->highest_stack_pointer =
          std::max(exception->highest_stack_pointer, hex_after(text, "frame=").value_or(0));
    if (const auto address = take_hex(text, 5)) {
      LogAddress logged =
          log_.address_on_line(LogContext::trace, AddressKind::instruction, trace.thread, {*address});
      logged.policy = ReportPolicy::if_any;
      log_.add(std::move(logged));
    }
    return true;
  }

  std::optional<ThreadId> last_unix_thread_;
};

}  // namespace

DialectInfo exception_trace_dialect() {
  return {.name = "+seh traces",
          .priority = 100,
          .prefilter = {.trace_channels = {"seh", "virtual"}, .markers = {" flags="}},
          .make = make_dialect<ExceptionTraceDialect>};
}

}  // namespace symres::wine
