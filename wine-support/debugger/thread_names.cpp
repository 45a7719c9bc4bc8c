#include "wine-support/debugger/thread_names.hpp"

#include <fmt/core.h>

#include "core/base/file.hpp"
#include "core/base/text.hpp"

namespace symres::wine {
namespace {

std::string as_linux_keeps(const std::string& name) { return name.substr(0, 15); }

std::map<uint64_t, std::string> linux_thread_names(uint64_t pid) {
  std::map<uint64_t, std::string> names;
  for (const std::string& entry : list_folder(fmt::format("/proc/{}/task", pid))) {
    if (const auto thread = parse_decimal(entry)) names[*thread] = linux_thread_name(pid, *thread);
  }
  return names;
}

}  // namespace

std::string linux_thread_name(uint64_t pid, uint64_t thread) {
  std::string name = read_file(fmt::format("/proc/{}/task/{}/comm", pid, thread)).value_or("");
  if (name.ends_with('\n')) name.pop_back();
  return name;
}

void ThreadNames::note_naming(uint64_t pid, std::optional<uint64_t> thread, const std::string& name) {
  settle();
  // Two namings that overlap cannot be told apart.
  const bool overlaps = unsettled_ && as_linux_keeps(unsettled_->name) == as_linux_keeps(name);
  unsettled_.reset();
  if (thread) {
    whole_names_[*thread] = name;
  } else if (!overlaps) {
    unsettled_ = {pid, name, linux_thread_names(pid)};
  }
}

void ThreadNames::settle() {
  if (!unsettled_) return;
  const std::string start = as_linux_keeps(unsettled_->name);
  const std::map<uint64_t, std::string> names = linux_thread_names(unsettled_->pid);
  std::vector<uint64_t> renamed;
  for (const auto& [thread, before] : unsettled_->names_before) {
    if (before != start && names.contains(thread) && names.at(thread) == start) renamed.push_back(thread);
  }
  if (renamed.size() == 1) {
    whole_names_[renamed.front()] = unsettled_->name;
    unsettled_.reset();
  } else {
    // A thread whose name already started so may have got the new one.
    std::erase_if(whole_names_, [&](const auto& entry) { return as_linux_keeps(entry.second) == start; });
  }
}

std::string ThreadNames::name_of(uint64_t pid, uint64_t thread, const std::string& shown) {
  settle();
  const auto whole = whole_names_.find(thread);
  if (!shown.empty() && whole == whole_names_.end()) return shown;
  std::string native = linux_thread_name(pid, thread);
  if (!shown.empty() && shown != native) return shown;
  return whole != whole_names_.end() && as_linux_keeps(whole->second) == native ? whole->second : native;
}

}  // namespace symres::wine
