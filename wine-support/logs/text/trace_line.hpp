#pragma once

#include <optional>
#include <string_view>

#include "wine-support/logs/text/thread_id.hpp"

namespace symres::wine {

// A line of a log that is longer than this passes through unread.
inline constexpr size_t kLongestLine = size_t{1} << 20;

// [time:][pid:][tid:]class:channel:function message, or a +relay line, after any prefix.
struct TraceLine {
  size_t start = 0;  // Of the ids, in the whole line
  ThreadId thread;
  std::string_view level;    // "trace", "warn", "err" or "fixme"; empty for +relay
  std::string_view channel;  // "relay" for +relay
  std::string_view function;
  std::string_view message;
};

std::optional<TraceLine> parse_trace_line(std::string_view line);

}  // namespace symres::wine
