#include "wine-support/logs/dialects/dialect_set.hpp"

#include "wine-support/logs/dialects/table.hpp"

namespace symres::wine {
namespace {

constexpr int kMostPiecesOfTraceLine = 16;

bool passes(const DialectInfo::Prefilter& prefilter, std::string_view line) {
  return prefilter.wants_every_line || std::ranges::any_of(prefilter.markers, [&](std::string_view marker) {
           return contains(line, marker);
         });
}

}  // namespace

std::span<const DialectInfo> all_dialects() {
  static const std::vector<DialectInfo> kSorted = [] {
    std::vector<DialectInfo> dialects;
    dialects.reserve(kDialects.size());
    for (const auto describe_dialect : kDialects) dialects.push_back(describe_dialect());
    std::ranges::stable_sort(dialects, std::greater<>(), &DialectInfo::priority);
    return dialects;
  }();
  return kSorted;
}

DialectSet::DialectSet(LogState& log, Profile& profile) : log_(log), unread_trace_(kMostPiecesOfTraceLine) {
  for (const DialectInfo& info : all_dialects())
    entries_.push_back({&info.prefilter, info.make(log, profile)});
}

bool DialectSet::read_trace(const TraceLine& trace) {
  log_.note_thread(trace.thread);
  return std::ranges::any_of(entries_, [&](const Entry& entry) {
    return std::ranges::count(entry.prefilter->trace_channels, trace.channel) != 0 &&
           entry.dialect->read_trace(trace);
  });
}

// Tries this line as the rest of a wrapped trace line that no dialect understood.
bool DialectSet::read_rest_of_trace(std::string_view rest) {
  const auto reads = [&](const std::string& line) {
    const auto trace = parse_trace_line(line);
    return trace && read_trace(*trace);
  };
  const auto joined = unread_trace_.join(rest);
  return joined && (reads(joined->tight) || reads(joined->spaced));
}

void DialectSet::read(std::string_view line) {
  if (const auto trace = parse_trace_line(line)) {
    read_trace(*trace) ? unread_trace_.drop() : unread_trace_.hold(line);
    return;
  }
  // An annotation that was quoted with the rest is no part of the log.
  if (contains(line, " ~> ") || line.starts_with("~> ")) return;
  const auto reads = [&](const Entry& entry) {
    return passes(*entry.prefilter, line) && entry.dialect->read_line(line);
  };
  if (read_rest_of_trace(line) || std::ranges::any_of(entries_, reads)) unread_trace_.drop();
}

std::optional<uint64_t> DialectSet::waits_from() const {
  std::optional<uint64_t> first;
  for (const Entry& entry : entries_) {
    if (const auto line = entry.dialect->waits_from(); line && (!first || line < first)) first = line;
  }
  return first;
}

void DialectSet::stop_waiting() {
  for (const Entry& entry : entries_) entry.dialect->stop_waiting();
}

}  // namespace symres::wine
