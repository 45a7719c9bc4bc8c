#pragma once

#include <optional>
#include <string_view>

#include "wine-support/logs/text/thread_id.hpp"

namespace symres::wine {

// A line of a log that is longer than this passes through unread.
inline constexpr size_t kLongestLine = size_t{1} << 20;

// Holds the parts of a trace line. After any prefix, that is either a +relay line or has the form
// `[time:][pid:][tid:]class:channel:function message`.
struct TraceLine {
  size_t start = 0;  // Where the ids start in the whole line
  ThreadId thread;
  std::string_view level;    // "trace", "warn", "err" or "fixme"; empty for +relay
  std::string_view channel;  // "relay" for +relay
  std::string_view function;
  std::string_view message;
};

std::optional<TraceLine> parse_trace_line(std::string_view line);

}  // namespace symres::wine
