#include "wine-support/logs/dialects/table.hpp"
#include "wine-support/logs/text/scan.hpp"

namespace symres::wine {
namespace {

// Reads the traces of Wine's own stack walks:
// +unwind:  RtlVirtualUnwind type 1 rip 140012f3a rsp 21fca8
//           RtlVirtualUnwind2 type 1 base 140000000 rip 140012f3a rva 12f3a rsp 21fca8
//           dump_unwind_info **** func 12f00-12f88
//           dump_unwind_info unwind info at ... function 0000000140012F00-0000000140012F88
// Proton:   virtual_unwind backtrace: 00006FFFFC12A41C: L"core.dll" + 000000000000A41C.
class UnwindTraceDialect final : public Dialect {
 public:
  using Dialect::Dialect;

  bool read_trace(const TraceLine& trace) override {
    std::string_view text = trace.message;
    if (text.starts_with("0x")) return true;  // An unwind code, as half of all lines are
    if (take(text, "type ")) return read_frame(trace.thread, text);
    if (take(text, "exception data not found")) return read_leaf(trace.thread);
    if (take(text, "**** func")) return read_bounds(trace.thread, text);
    if (take(text, "unwind info at")) return read_absolute_bounds(trace.thread, text);
    return take(text, "backtrace:") && read_proton_frame(trace.thread, text);
  }

 private:
  // Holds the progress of one thread's walk.
  struct Walk {
    uint64_t exception_line = 0;  // The line of the exception whose stack is being walked, if any
    uint64_t stack_pointer = 0;
    std::optional<RuntimeAddress> announced;  // A Proton line's address, which the next line repeats
    bool at_fault = false;  // Proton has announced an exception, so the next frame is where it happened
    bool anchored = false;  // The walk began at a fault, so what follows is return addresses
    bool callee_is_ordinary = false;
    std::optional<OffsetRange> bounds;
    LogAddress callee;
  };

  Walk& walk_of(ThreadId thread) {
    constexpr size_t kMaxWalks = 4096;
    if (walks_.size() > kMaxWalks) walks_.clear();
    return walks_[thread.key()];
  }

  bool read_frame(ThreadId thread, std::string_view text) {
    const auto x64_pc = hex_after(text, " rip ");
    const auto pc = x64_pc ? x64_pc : hex_after(text, " pc ");
    const auto stack_pointer = hex_after(text, "sp ");
    if (!pc || !stack_pointer) return false;
    Walk& walk = walk_of(thread);
    // Type 1 looks for a handler. The others start again from the top, or merely capture a stack.
    const bool restarted =
        *stack_pointer < std::exchange(walk.stack_pointer, *stack_pointer) || !text.starts_with('1');
    if (std::exchange(walk.announced, std::nullopt) == RuntimeAddress{*pc}) return true;
    if (restarted) walk = {.stack_pointer = *stack_pointer, .at_fault = walk.at_fault};
    // Before Wine 9, a call through a bad pointer has no line at all.
    if (const LoggedException* exception = log_.exceptions().current(thread);
        exception != nullptr && text.starts_with('1') && is_stray_call(exception->cause) &&
        exception->address != RuntimeAddress{*pc}) {
      read_leaf(thread);
      walk.stack_pointer = *stack_pointer;
    }
    const auto base = hex_after(text, " base ");
    if (base.value_or(0) != 0 && base <= pc)
      log_.module_at_base(thread, "", {base.value_or(0)})->note_holds({*pc - base.value_or(0)});
    add_frame(thread, walk, {*pc}, base == 0, LogContext::trace);
    return true;
  }

  // Handles a function without unwind data, which has no line of its own before Wine 9. It is usually the one
  // that faulted.
  bool read_leaf(ThreadId thread) {
    Walk& walk = walk_of(thread);
    const LoggedException* exception = log_.exceptions().current(thread);
    if (exception == nullptr || exception->handled || exception->stack.size() != 1 ||
        walk.exception_line == exception->line || walk.at_fault)
      return true;
    const LogAddress& fault = exception->stack.front();
    walk = {.exception_line = exception->line,
            .announced = exception->address,
            .anchored = true,
            .callee_is_ordinary = fault.module && fault.module->is_surely_not_ntdll(),
            .callee = fault};
    return true;
  }

  bool read_proton_frame(ThreadId thread, std::string_view text) {
    Walk& walk = walk_of(thread);
    if (take(text, "---")) {
      walk = {.at_fault = true};
      announced_code_ = static_cast<uint32_t>(hex_after(text, "Exception ").value_or(0));
      const auto place = after(text, " at ");
      return !place || read_unix_frame(thread, *place, true);
    }
    std::string_view rest = text;
    const auto pc = take_hex(rest, 8);
    if (!pc || !take(rest, ":")) return read_unix_frame(thread, text, false);
    const auto name = take_wide_string(rest);
    const auto offset = name && take(rest, "+") ? take_hex(rest) : std::nullopt;
    // Without its full stop the offset may have lost digits, unless it leads to a base that an image can
    // have.
    const bool is_whole =
        offset && (contains(rest, ".") || (*offset != 0 && (*pc - *offset) % kImageAlignment == 0));
    if (name ? !is_whole : !contains(rest, "unknown module") && !contains(rest, " + 0x")) return false;
    if (name && offset && (*pc - *offset) % kPageSize == 0)
      log_.module_at_base(thread, *name, {*pc - *offset})->note_holds({*offset});
    if (!name && contains(rest, " + 0x")) return read_unix_frame(thread, text, false);
    add_frame(thread, walk, {*pc}, contains(rest, "unknown module"), LogContext::backtrace);
    walk.announced = {*pc};
    return true;
  }

  // Reads a frame such as `/path/lib.so + 0x1234 (symbol + 0x56)`.
  bool read_unix_frame(ThreadId thread, std::string_view text, bool is_fault) {
    std::string_view start = text;
    const auto pc = take_hex(start, 8);
    if (const auto path = after(text, ": ")) text = *path;
    const auto offset = hex_after(text, " + ");
    const std::string_view path = trim(text.substr(0, text.find(" + ")));
    if (!offset || !contains(path, ".so")) return true;
    LogAddress logged{.line = log_.line(),
                      .context = LogContext::backtrace,
                      .kind = AddressKind::return_after_call,
                      .offset = {*offset}};
    const ModulePointer module = log_.module_named(base_name(path));
    if (module->request.path.empty()) module->request.path = path;
    if (is_fault) logged.kind = AddressKind::instruction;
    // The symbol is the nearest export, and ends before its offset.
    const std::string_view symbol = after(text, " (").value_or("");
    logged.logged_name = symbol.substr(0, symbol.find(" + "));
    logged.place_in(module);
    LoggedException* fault = log_.exceptions().unix_fault(thread);
    // A paste may start with the backtrace.
    if (is_fault && (fault == nullptr || (pc && fault->address != RuntimeAddress{*pc})))
      fault = &log_.exceptions().add_unix_fault({.line = log_.line(),
                                                 .thread = thread,
                                                 .code = announced_code_,
                                                 .address = RuntimeAddress{pc.value_or(*offset)},
                                                 .remark = "It happened on the Unix side of a call.",
                                                 .fault = std::make_shared<FaultState>()});
    if (fault != nullptr && is_fault) fault->stack.clear();
    // The walk's own first line may repeat the fault.
    if (fault != nullptr &&
        (is_fault || fault->stack.size() != 1 || !pc || fault->address != RuntimeAddress{*pc}))
      fault->add_frame(logged);
    log_.add(std::move(logged));
    return true;
  }

  void add_frame(ThreadId thread, Walk& walk, RuntimeAddress pc, bool in_no_module, LogContext context) {
    LoggedException* exception = log_.exceptions().current(thread);
    const bool is_dispatched = exception != nullptr && exception->address == pc &&
                               (!walk.anchored || walk.exception_line != exception->line);
    const bool at_fault = std::exchange(walk.at_fault, false) || is_dispatched;
    if (exception != nullptr && walk.exception_line != 0 && walk.exception_line != exception->line)
      walk.anchored = false;
    AddressKind kind =
        walk.anchored && walk.callee_is_ordinary ? AddressKind::unwound : AddressKind::return_unless_fault;
    if (at_fault) kind = AddressKind::instruction;
    walk.anchored = (walk.anchored || at_fault) && !in_no_module;
    LogAddress logged = in_no_module
                            ? LogAddress{.line = log_.line(), .context = context, .kind = kind, .address = pc}
                            : log_.address_on_line(context, kind, thread, pc);
    // ntdll's dispatchers are entered without a call, from wherever the thread was; and a walk that
    // has left all modules is lost.
    walk.callee_is_ordinary = logged.module && logged.module->is_surely_not_ntdll();
    if (at_fault) walk.exception_line = is_dispatched && exception->stack.size() == 1 ? exception->line : 0;
    if (!at_fault && exception != nullptr && exception->line == walk.exception_line) {
      exception->add_frame(logged);
      exception->highest_stack_pointer = walk.stack_pointer;
    }
    if (kind == AddressKind::unwound) logged.link_to(walk.callee);
    walk.callee = logged;
    if (context == LogContext::trace) logged.policy = ReportPolicy::if_any;
    log_.add(std::move(logged));
  }

  bool read_bounds(ThreadId thread, std::string_view text) {
    const auto begin = take_hex(text);
    const auto end = take(text, "-") ? take_hex(text) : std::nullopt;
    walk_of(thread).bounds = begin && end ? std::optional(OffsetRange{{*begin}, {*end}}) : std::nullopt;
    return true;
  }

  // Reads a function's bounds as addresses. Their difference from the same bounds as offsets is the module's
  // base, which reveals even that of ntdll.
  bool read_absolute_bounds(ThreadId thread, std::string_view text) {
    const std::optional<OffsetRange> bounds = walk_of(thread).bounds;
    auto rest = after(text, " function ");
    const auto begin = rest ? take_hex(*rest) : std::nullopt;
    const auto end = rest && take(*rest, "-") ? take_hex(*rest) : std::nullopt;
    if (!bounds || !begin || !end || *end - *begin != bounds->size()) return false;
    const RuntimeAddress base{*begin - bounds->begin.value};
    if (base.value % kPageSize == 0) log_.module_at_base(thread, "", base)->add_function(*bounds);
    return true;
  }

  std::unordered_map<uint64_t, Walk> walks_;
  uint32_t announced_code_ = 0;
};

}  // namespace

DialectInfo unwind_trace_dialect() {
  return {.name = "+unwind traces and Proton's backtraces",
          .priority = 110,
          .prefilter = {.trace_channels = {"unwind", "seh"}},
          .make = make_dialect<UnwindTraceDialect>};
}

}  // namespace symres::wine
