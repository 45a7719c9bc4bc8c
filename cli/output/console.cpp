#include "cli/output/console.hpp"

#include "core/base/text.hpp"

namespace symres::cli {

void Console::print(std::string_view text) {
  constexpr size_t kBufferSize = size_t{64} << 10;
  if (buffer_.size() + text.size() > kBufferSize) flush();
  if (text.size() > kBufferSize) {
    write_result(text);
  } else {
    buffer_ += text;
  }
}

void Console::flush() {
  if (!buffer_.empty()) write_result(buffer_);
  buffer_.clear();
}

void Console::say(std::string_view lead, std::string_view message) {
  flush();
  write_diagnostic(std::string(lead) + printable(message) + "\n");
}

}  // namespace symres::cli
