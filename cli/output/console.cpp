#include "cli/output/console.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "core/base/text.hpp"

namespace symres::cli {

void Console::print(std::string_view text) {
  constexpr size_t kBufferSize = size_t{64} << 10;
  if (buffer_.size() + text.size() > kBufferSize) flush();
  if (text.size() > kBufferSize) {
    if (is_terminal()) clear_progress();
    write_result(text);
  } else {
    buffer_ += text;
  }
}

bool Console::has_color() const {
  if (color_choice_ != ColorChoice::automatic) return color_choice_ == ColorChoice::always;
  return is_terminal() && allows_color() && environment("NO_COLOR").empty() && environment("TERM") != "dumb";
}

wine::Diagnostics Console::diagnostics() {
  return {.error = [this](const std::string& text) { error(text); },
          .warn = [this](const std::string& text) { warn(text); },
          .note = [this](const std::string& text) { note(text); },
          .progress = [this](const std::string& what, double fraction) { show_progress(what, fraction); }};
}

void Console::flush() {
  if (buffer_.empty()) return;
  if (progress_shown_ && is_terminal()) clear_progress();
  write_result(buffer_);
  buffer_.clear();
}

void Console::show_progress(std::string_view what, double fraction) {
  using namespace std::chrono_literals;
  const auto now = std::chrono::steady_clock::now();
  if (!next_progress_) next_progress_ = now + 300ms;  // A quick job shows none.
  if (now < *next_progress_) return;
  next_progress_ = now + 100ms;
  constexpr int kWidth = 30;
  const std::string bar(static_cast<size_t>(std::clamp(fraction, 0.0, 1.0) * kWidth), '#');
  write_progress(fmt::format("\r[{:<{}}] {:3.0f}% {}\x1b[K", bar, kWidth, fraction * 100,
                             printable(what.substr(0, 40))));
  progress_shown_ = true;
}

void Console::clear_progress() {
  if (std::exchange(progress_shown_, false)) write_progress("\r\x1b[K");
}

void Console::end_progress() {
  clear_progress();
  next_progress_.reset();
}

void Console::say(std::string_view lead, std::string_view message) {
  flush();
  clear_progress();
  write_diagnostic(std::string(lead) + printable(message) + "\n");
}

}  // namespace symres::cli
