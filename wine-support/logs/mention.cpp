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
  // Only Wine's own walks are known to leave no frame out.
  const bool is_adjacent =
      callee.found_by != FoundBy::stack_dump &&
      (role == Role::return_address || role == Role::last_return || role == Role::unwound);
  const bool is_in_callee = callee.role == Role::instruction || callee.role == Role::code_offset ||
                            callee.role == Role::inside_call || callee.role == Role::return_unless_fault;
  module->add_call(role == Role::inside_call ? offset + 1 : offset, callee.module,
                   is_in_callee ? callee.offset : callee.offset - 1, is_adjacent);
}

}  // namespace symres::wine
