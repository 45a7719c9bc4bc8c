#include "wine-support/logs/mention.hpp"

#include <array>

namespace symres::wine {

std::string_view word_for(FoundBy found_by) {
  constexpr std::array kWords = {"backtrace", "exception", "register", "stack-dump",
                                 "trace",     "text",      "sample"};
  return kWords[static_cast<size_t>(found_by)];
}

void Mention::place_in(const ModulePointer& holder) {
  if (!holder) return;
  module = holder;
  if (address && holder->base()) offset = {*address - *holder->base()};
  holder->add_address(offset, role);
  if (fault) holder->add_fault(offset, fault);
}

void Mention::link_to(const Mention& callee) const {
  if (!module || !callee.module || (module == callee.module && offset == callee.offset)) return;
  clue::Link link = clue::Link::possible;
  if (callee.found_by != FoundBy::stack_dump && (role == Role::walked_return || role == Role::inside_call))
    link = clue::Link::consecutive;
  // Only Wine's own walks are known to leave no frame out.
  if (callee.found_by != FoundBy::stack_dump &&
      (role == Role::return_address || role == Role::last_return || role == Role::unwound))
    link = clue::Link::adjacent;
  const bool is_in_callee = callee.role == Role::instruction || callee.role == Role::code_offset ||
                            callee.role == Role::inside_call || callee.role == Role::return_unless_fault;
  module->add_call(role == Role::inside_call ? offset + 1 : offset, callee.module,
                   is_in_callee ? callee.offset : callee.offset - 1, link);
}

}  // namespace symres::wine
