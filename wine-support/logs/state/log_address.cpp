#include "wine-support/logs/state/log_address.hpp"

#include <array>

namespace symres::wine {

void LogAddress::place_in(const ModulePointer& holder) {
  if (!holder) return;
  module = holder;
  if (address && holder->base()) offset = {*address - *holder->base()};
  holder->add_address(offset, kind);
  if (fault) holder->add_fault(offset, fault);
}

void LogAddress::link_to(const LogAddress& callee) const {
  if (!module || !callee.module || (module == callee.module && offset == callee.offset)) return;
  clue::Link link = clue::Link::possible;
  if (callee.context != LogContext::stack_dump &&
      (kind == AddressKind::walked_return || kind == AddressKind::inside_call))
    link = clue::Link::consecutive;
  // Only Wine's own walks are known to leave no frame out.
  if (callee.context != LogContext::stack_dump &&
      (kind == AddressKind::return_address || kind == AddressKind::last_return ||
       kind == AddressKind::unwound))
    link = clue::Link::adjacent;
  const bool is_in_callee =
      callee.kind == AddressKind::instruction || callee.kind == AddressKind::code_offset ||
      callee.kind == AddressKind::inside_call || callee.kind == AddressKind::return_unless_fault;
  module->add_call(kind == AddressKind::inside_call ? offset + 1 : offset, callee.module,
                   is_in_callee ? callee.offset : callee.offset - 1, link);
}

}  // namespace symres::wine
