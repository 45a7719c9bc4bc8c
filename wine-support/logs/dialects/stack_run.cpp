#include "wine-support/logs/dialects/stack_run.hpp"

namespace symres::wine {

void StackRun::begin_crash(CrashCause cause, std::optional<RuntimeAddress> address,
                           std::optional<uint32_t> code) {
  end_report();
  LoggedException told{
      .line = log_.line(), .code = code, .address = address, .cause = std::move(cause), .is_announced = true};
  crash_line_ =
      (address ? log_.exceptions().add_fatal(told) : log_.exceptions().add_failure(std::move(told))).line;
  awaits_stack_ = true;
}

void StackRun::begin_report(const LoggedException& told) {
  end_report();
  // A runtime's own message has no address to be known by, and Wine's about an overflow has that of its
  // dispatcher.
  if (LoggedException* last = log_.exceptions().last_fatal();
      last != nullptr && !last->has_report && describe(last->cause) == describe(told.cause) &&
      (!message_of(told.cause).empty() || last->thread.thread == told.thread.thread))
    last->address = told.address;
  crash_line_ = log_.exceptions().add_fatal(told).line;
  awaits_stack_ = true;
}

void StackRun::begin_possible_crash(CrashCause cause, std::optional<RuntimeAddress> address,
                                    std::optional<uint32_t> code) {
  end_report();
  possible_ = {
      .line = log_.line(), .code = code, .address = address, .cause = std::move(cause), .is_announced = true};
}

void StackRun::begin_crashed_stack(CrashCause otherwise) {
  if (crash() == nullptr) begin_possible_crash(std::move(otherwise));
  begin();
  awaits_stack_ = true;
  awaits_other_stack_ = false;
}

void StackRun::begin_other_stack() {
  begin();
  awaits_other_stack_ = true;
}

void StackRun::leave_unconfirmed(std::string remark) {
  LoggedException* known = crash();
  if (known == nullptr) return;
  known->is_unconfirmed = true;
  known->remark = std::move(remark);
}

void StackRun::end_report() {
  begin();
  possible_.reset();
  crash_line_ = 0;
  awaits_stack_ = awaits_other_stack_ = is_crashed_stack_ = false;
}

LoggedException* StackRun::crash() {
  if (possible_) return &*possible_;
  return crash_line_ == 0 ? nullptr : log_.exceptions().fatal_at(crash_line_);
}

void StackRun::refine(const CrashCause& cause, std::optional<uint32_t> code) {
  LoggedException* known = crash();
  if (known == nullptr) return;
  known->cause = more_specific(known->cause, cause);
  if (!known->code) known->code = code;
}

LogAddress StackRun::next_frame(std::optional<RuntimeAddress> address) {
  is_first_ = last_line_ == 0 || log_.text_lines_read() - last_line_ > longest_gap_;
  last_line_ = log_.text_lines_read();
  // ntdll's dispatchers are entered without a call.
  const bool follows_dispatcher = callee_.module && callee_.module->is_named("ntdll.dll");
  const AddressKind caller =
      follows_dispatcher ? AddressKind::return_unless_fault : AddressKind::walked_return;
  return {.line = log_.line(),
          .context = LogContext::backtrace,
          .kind = is_first_ ? AddressKind::instruction : caller,
          .address = address};
}

void StackRun::add(LogAddress frame) {
  if (!is_first_) frame.link_to(callee_);
  callee_ = frame;
  if (is_first_ && std::exchange(awaits_other_stack_, false)) {
    is_crashed_stack_ = false;
  } else if (is_first_) {
    if (const auto told = std::exchange(possible_, std::nullopt)) {
      crash_line_ = log_.exceptions().add_fatal(*told).line;
      awaits_stack_ = true;
    }
    is_crashed_stack_ = std::exchange(awaits_stack_, false);
  }
  if (LoggedException* known = is_crashed_stack_ ? crash() : nullptr) {
    if (is_first_) known->stack.clear();
    if (is_first_) known->omitted_frames = 0;
    known->add_frame(frame);
  }
  log_.add(std::move(frame));
}

void StackRun::add(const StatedFrame& stated) {
  LogAddress frame = next_frame(stated.address);
  frame.kind = stated.kind.value_or(frame.kind);
  frame.logged_name = stated.name;
  frame.logged_file = stated.file;
  frame.logged_line = stated.line;
  place(stated, frame);
  add(std::move(frame));
}

void StackRun::set_position(std::string_view file, uint32_t line) {
  LoggedException* known = is_crashed_stack_ ? crash() : nullptr;
  if (known == nullptr || known->stack.empty() || known->omitted_frames != 0) return;
  known->stack.back().logged_file = file;
  known->stack.back().logged_line = line;
  resume();
}

void StackRun::place(const StatedFrame& stated, LogAddress& frame) {
  const auto& [address, name, offset] = std::tie(stated.address, stated.module, stated.offset);
  if (!name.empty() && offset) {
    const bool gives_base = address && (address->value - offset->value) % kPageSize == 0;
    const ModulePointer module =
        gives_base ? log_.module_at_base({}, name, *address - offset->value) : log_.module_named(name);
    if (!gives_base) frame.address.reset();
    module->note_holds(*offset);
    frame.offset = *offset;
    return frame.place_in(module);
  }
  frame.logged_module = name;
  if (!address) {
    // There is nothing to add to the log's own line.
    frame.policy = ReportPolicy::if_code;
    frame.why_no_module = "the log gives no address";
  } else if (name.empty()) {
    const LogAddress placed = log_.address_on_line(frame.context, frame.kind, {}, *address);
    std::tie(frame.module, frame.offset, frame.why_no_module) =
        std::tie(placed.module, placed.offset, placed.why_no_module);
  } else {
    const ModulePointer loaded = log_.module_named(name);
    frame.place_in(loaded->may_hold(*address) ? loaded : at_preferred_base(name, *address));
    frame.why_no_module =
        "this form gives no base, and no file that is known to be this module has the address at its "
        "preferred one";
  }
}

// Returns the module at its preferred base. That is right for most programs, since Wine does not move them.
ModulePointer StackRun::at_preferred_base(std::string_view name, RuntimeAddress address) {
  if (const ModulePointer& known = assumed_.at(address); known && known->is_named(name)) return known;
  if (!log_.module_named(name)->has_files(log_.files())) return nullptr;
  for (const CandidateFile& file : log_.files().candidates({.names = {std::string(name)}})) {
    const Layout& layout = file.module->image().layout();
    const RuntimeAddress base{layout.base.address.value};
    if (!RuntimeRange::of_size(base, layout.size).contains(address)) continue;
    assumed_.load(log_.make_module(name, base));
    return assumed_.based_at(base);
  }
  return nullptr;
}

}  // namespace symres::wine
