#include "wine-support/logs/dialects/winedbg_report.hpp"

#include "wine-support/logs/dialects/wine_wording.hpp"
#include "wine-support/modules/module_names.hpp"

namespace symres::wine::winedbg {
namespace {

class Interpreter {
 public:
  Interpreter(const Report& report, LogState& log) : report_(report), log_(log), thread_(report.thread) {
    if (thread_.thread == 0 && report.exception && report.exception->address) {
      thread_ = log_.exceptions().thread_crashing_at(*report.exception->address);
    }
    if (thread_.thread == 0 && !report.frames.empty())
      thread_ = log_.exceptions().thread_crashing_at(report.frames.front().address);
    // Wine 10 can lose the exception and the frames, and still list the modules.
    const LoggedException* announced = log_.exceptions().last_fatal();
    if (report.frames.empty() && !report.exception && announced != nullptr && !announced->has_report)
      thread_.thread = announced->thread.thread;
    traced_as_ = log_.with_process(thread_);
    marks_builtins_ = std::ranges::any_of(report.table, &TableRow::is_builtin);
    // In a WoW64 process one report can list modules of both widths.
    if (report.exception && (report.exception->address_size == 8 || !is_wow64()))
      address_size_ = report.exception->address_size;
    read_fault();
  }

  void run() {
    for (const TableRow& row : report_.table) add_row(row);
    for (const Frame& frame : report_.frames) recover_base(frame);
    log_.reassign_modules(thread_, modules_);

    LoggedException crash{.line = log_.line(), .thread = thread_, .has_report = true};
    add_frames(crash);
    add_values(crash);
    if (report_.exception) add_exception(*report_.exception, crash);
    if (!report_.exception && !report_.frames.empty() && report_.frames.front().is_first) {
      // The paste starts below the exception line, so only a message before it can say what happened.
      crash.address = report_.frames.front().address;
      crash.is_unconfirmed = log_.exceptions().last_fatal() == nullptr;
      if (crash.is_unconfirmed)
        crash.advice = "The report's start is missing. Ask for it from the line \"Unhandled exception\" on.";
      if (crash.is_unconfirmed || log_.exceptions().thread_crashing_at(*crash.address).thread != 0)
        log_.exceptions().add_fatal(crash);
    }
    // Asking for the report again would not help.
    if (LoggedException* announced =
            report_.frames.empty() && !report_.table.empty() ? log_.exceptions().last_fatal() : nullptr;
        announced != nullptr && announced->stack.size() < 2 && announced->address &&
        modules_.at(*announced->address))
      announced->advice = "The report has no backtrace. For the stack, ask for the output of `symres run`.";
    if (report_.exception && report_.exception->fatal) log_.end_process(thread_);
    log_.keep_report_modules(std::move(modules_));
  }

 private:
  void read_fault() {
    if (!report_.frames.empty() && report_.frames.front().is_first)
      fault_pc_ = report_.frames.front().address;
    const bool is_worded = report_.exception && report_.exception->address &&
                           (!fault_pc_ || fault_pc_ == report_.exception->address);
    if (is_worded) fault_pc_ = report_.exception->address;
    fault_ = std::make_shared<FaultState>();
    if (is_worded) fault_->set_cause(parse_wine_wording(report_.exception->wording, fault_pc_));
    fault_->disassembly = report_.disassembly;
    fault_->is_arm = report_.is_arm;
    for (const Value& value : report_.registers) {
      if (const auto name = register_named(to_lower(value.label))) fault_->registers.set(*name, value.value);
    }
  }

  ModulePointer traced_module_at(RuntimeAddress address) {
    return log_.processes().find(traced_as_, address).module;
  }

  // Returns the module at `base`. It prefers one from a trace of the same process, which knows the module's
  // path and may have clues of its own.
  ModulePointer module_at(const std::vector<std::string>& names, RuntimeAddress base) {
    ModulePointer module = traced_module_at(base);
    const auto is_it = [&](const std::string& name) { return module->is_named(name); };
    if (!module || module->base() != base || std::ranges::none_of(names, is_it)) {
      module = log_.make_module(names.front(), base);
      module->request.names = names;
    }
    if (module->request.program.empty()) module->request.program = report_.program;
    module->add(clue::FileType{.address_size = address_size_});
    if (!report_.wine_build.empty()) module->add(clue::WineBuild{report_.wine_build});
    return module;
  }

  [[nodiscard]] bool is_wow64() const {
    return std::ranges::any_of(report_.table,
                               [](const TableRow& row) { return row.range.begin.value > UINT32_MAX; }) ||
           std::ranges::any_of(report_.frames,
                               [](const Frame& frame) { return frame.address.value > UINT32_MAX; });
  }

  void add_row(const TableRow& row) {
    // Its symbols belong to the ELF row above, which starts lower.
    if (row.is_nested || row.names.empty()) return;
    const ModulePointer module = module_at(row.names, row.range.begin);
    module->request.is_elf = row.is_elf;
    module->builtin |= row.is_builtin;
    module->set_size(row.range.size(), row.had_dwarf);
    module->add(clue::FileType{row.is_elf ? Format::elf : Format::pe,
                               marks_builtins_ ? std::optional(row.is_builtin) : std::nullopt});
    modules_.load(module);
  }

  LoggedProcess& process_of(const Frame& frame) {
    return frame.process == 0 || frame.process == thread_.process ? modules_
                                                                  : other_processes_[frame.process];
  }

  // Recovers a module's base from `in name (+0xN)`, for a report without a table. Old reports count to the
  // byte before a return address, which leaves the base one too high.
  void recover_base(const Frame& frame) {
    if (!frame.offset || frame.module.empty() || *frame.offset > frame.address.value) return;
    const RuntimeAddress counted_from = frame.address - *frame.offset;
    if (counted_from.value % kPageSize > 1) return;
    const RuntimeAddress base{align_down(counted_from.value, kPageSize)};
    LoggedProcess& process = process_of(frame);
    const ModulePointer& listed = modules_.at(frame.address);
    if (listed && listed->has_size() && listed->is_named(frame.module) &&
        (&process == &modules_ || listed->base() == base)) {
      if (&process != &modules_) process.load(listed);
      return;
    }
    if (listed && listed->base() == base && &process == &modules_) {
      // The table's spelling of the name was damaged.
      if (!listed->is_named(frame.module)) listed->request.names.push_back(frame.module);
    } else if (!process.based_at(base)) {
      process.load(module_at({frame.module}, base));
    }
    process.based_at(base)->note_holds({frame.address - base});
  }

  ModulePointer module_of(const Frame& frame) {
    const auto fits = [&](const ModulePointer& module) {
      return module && (frame.module.empty() ? module->has_size() || !frame.frame_pointer
                                             : module->is_named(frame.module));
    };
    for (const ModulePointer& module :
         {process_of(frame).at(frame.address), modules_.at(frame.address), traced_module_at(frame.address)}) {
      if (fits(module)) return module;
    }
    return nullptr;
  }

  // Returns the end of the lines that belong to one frame. Each level of inlining has a line of its own with
  // the same address. A recursion or a stuck walk repeats an address too, but then also the name.
  [[nodiscard]] size_t end_of_inline_group(size_t first) const {
    const std::vector<Frame>& frames = report_.frames;
    size_t end = first + 1;
    for (; end < frames.size() && !frames[end].is_first && frames[end].address == frames[first].address;
         ++end) {
      const auto has_same_name = [&](const Frame& earlier) { return earlier.symbol == frames[end].symbol; };
      if (frames[end - 1].symbol.empty() || std::any_of(&frames[first], &frames[end], has_same_name)) break;
    }
    return end;
  }

  // Returns the kind of a caller's address. `first` and `end` bound the frame's lines. `follows_call` says
  // that only a call can have entered its callee.
  AddressKind kind_of_caller(size_t first, size_t end, bool follows_call) {
    const std::vector<Frame>& frames = report_.frames;
    // ntdll's dispatchers are entered without a call.
    if (first == 0 ? !frames[first].number : may_be_same_name(frames[first - 1].module, "ntdll"))
      return AddressKind::return_unless_fault;
    if (first != 0 && !follows_call) return AddressKind::likely_return;
    // A smashed or misread frame is the last with a module.
    const bool walk_goes_on = end < frames.size() && !frames[end].is_first && module_of(frames[end]);
    return walk_goes_on ? AddressKind::return_address : AddressKind::last_return;
  }

  void add_frames(LoggedException& crash) {
    LogAddress callee;
    bool lost = false;  // After a frame in no module the walk may be garbage.
    size_t stacks = 0;
    for (size_t first = 0, end = 0; first < report_.frames.size(); first = end) {
      end = end_of_inline_group(first);
      const bool starts_stack = report_.frames[first].is_first;
      const Frame& frame = report_.frames[end - 1];
      LogAddress logged{.line = frame.line,
                        .context = LogContext::backtrace,
                        .address = frame.address,
                        .logged_name = frame.symbol};
      if (starts_stack) lost = false;
      if (!starts_stack) logged.kind = kind_of_caller(first, end, callee.module && !lost);
      if (first == 0 && frame.address == fault_pc_) logged.fault = fault_;
      logged.place_in(module_of(frame));
      // A paste may have left frames out.
      if (!starts_stack && first != 0 &&
          report_.frames[first].number == report_.frames[first - 1].number.value_or(0) + 1)
        logged.link_to(callee);
      if (logged.module && !frame.symbol.empty() && frame.frame_pointer)
        add_name(logged, frame, starts_stack);
      if (!logged.module && !frame.module.empty()) {
        logged.logged_module = frame.module;
        logged.why_no_module = "the module's base is missing; the report's Modules table has it";
      }
      lost |= frame.module.empty() && !logged.module && !starts_stack;
      stacks += static_cast<size_t>(starts_stack);
      if (stacks <= 1) crash.add_frame(logged);
      callee = logged;
      log_.add(std::move(logged));
    }
  }

  // Adds winedbg's name for a frame as a clue. winedbg does not step a return address back, so its name for
  // one may be that of the next function.
  static void add_name(const LogAddress& logged, const Frame& frame, bool starts_stack) {
    if (starts_stack || frame.distance != 0)
      logged.module->add(
          clue::FunctionName{logged.offset, frame.symbol, frame.distance, frame.has_source_line});
  }

  LogAddress log_address_of(const Value& value, LogContext context, AddressKind kind) {
    LogAddress logged{.line = value.line,
                      .context = context,
                      .kind = kind,
                      .policy = ReportPolicy::if_code,
                      .address = RuntimeAddress{value.value},
                      .label = value.label};
    if (context == LogContext::exception && logged.address == fault_pc_) logged.fault = fault_;
    const ModulePointer& listed = modules_.at({value.value});
    logged.place_in(listed || !report_.table.empty() ? listed : traced_module_at({value.value}));
    return logged;
  }

  void add_values(LoggedException& crash) {
    for (const Value& value : report_.registers) {
      const std::string name = to_lower(value.label);
      if (is_one_of(name, "rip eip pc rsp esp sp")) continue;
      const LogAddress logged =
          log_address_of(value, LogContext::cpu_register,
                         name == "lr" ? AddressKind::return_after_call : AddressKind::code_offset);
      if (name == "lr") crash.stack_words.push_back(logged);
      log_.add(logged);
    }
    for (const Value& value : report_.stack_words)
      log_.add(crash.stack_words.emplace_back(
          log_address_of(value, LogContext::stack_dump, AddressKind::return_after_call)));
    // A stack word that follows a call to the faulting function supports the file. The first word can also
    // count against it.
    if (!report_.is_arm && !crash.stack.empty() && !crash.stack_words.empty() &&
        fault_->registers.get(Register::sp)) {
      const LogAddress& top = crash.stack_words.front();
      const LogAddress& fault = crash.stack.front();
      if (top.module && top.module == fault.module && fault.address == fault_pc_)
        top.module->add_call(top.offset, fault.module, fault.offset, clue::Link::top_of_stack);
    }
    for (const LogAddress& word : crash.stack_words) {
      if (!crash.stack.empty()) word.link_to(crash.stack.front());
    }
  }

  void add_exception(const ExceptionLine& exception, LoggedException& crash) {
    crash.line = exception.line;
    crash.address = exception.address;
    crash.code = code_in_wine_wording(exception.wording);
    crash.cause = parse_wine_wording(exception.wording, exception.address);
    crash.is_announced = !exception.wording.empty();
    if (exception.address) {
      LogAddress logged = log_address_of({exception.line, "", exception.address->value},
                                         LogContext::exception, AddressKind::instruction);
      logged.policy = ReportPolicy::always;
      if (crash.stack.empty()) crash.add_frame(logged);
      log_.add(std::move(logged));
    }
    if (report_.frames.empty()) {
      crash.advice =
          "The report stops before its stack. Ask for all of it, with the parts \"Backtrace\" and "
          "\"Modules\".";
    } else if (std::ranges::any_of(crash.stack,
                                   [](const LogAddress& frame) { return !frame.logged_module.empty(); })) {
      crash.advice =
          "The report stops before the end of its table of modules. Ask for all of the part \"Modules\".";
    }
    if (!report_.wine_build.empty()) log_.context()["wine"] = report_.wine_build;
    if (!report_.program.empty()) log_.context().try_emplace("game", base_name(report_.program));
    // At a first chance the user has stopped the program in winedbg, and shows why.
    if (!exception.fatal)
      crash.remark = "winedbg stopped at the first chance, so a handler may yet have taken it.";
    if (exception.fatal || !report_.frames.empty())
      log_.exceptions().add_fatal(crash).fatal = exception.fatal;
  }

  const Report& report_;
  LogState& log_;
  ThreadId thread_;
  ThreadId traced_as_;  // Without a process id if the trace has none
  bool marks_builtins_ = false;
  unsigned address_size_ = 0;  // Of all modules, or zero
  std::optional<RuntimeAddress> fault_pc_;
  std::shared_ptr<FaultState> fault_;
  LoggedProcess modules_;
  std::map<uint32_t, LoggedProcess> other_processes_;
};

}  // namespace

void interpret(const Report& report, LogState& log) { Interpreter(report, log).run(); }

}  // namespace symres::wine::winedbg
