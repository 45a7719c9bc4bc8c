#pragma once

#include "core/base/bytes.hpp"
#include "core/base/text.hpp"

namespace symres::breakpad {

// One line: words between spaces, of which the last may hold spaces itself.
class Fields {
 public:
  explicit Fields(std::string_view line) : rest_(line) {}

  std::string_view word() {
    const std::string_view first = rest_.substr(0, rest_.find(' '));
    rest_.remove_prefix(std::min(first.size() + 1, rest_.size()));
    return first;
  }
  uint64_t hex() { return checked(parse_hex(word())); }
  uint32_t decimal() { return static_cast<uint32_t>(checked(parse_decimal(word()))); }
  // Passes over the mark of a function that has other names too.
  void skip_multiple_mark() {
    if (rest_.starts_with("m ")) word();
  }

  [[nodiscard]] std::string_view rest() const { return rest_; }
  [[nodiscard]] bool is_sound() const { return is_sound_; }

 private:
  uint64_t checked(std::optional<uint64_t> number) {
    is_sound_ &= number.has_value();
    return number.value_or(0);
  }

  std::string_view rest_;
  bool is_sound_ = true;
};

class Lines {
 public:
  explicit Lines(Bytes text) : rest_(text.slice(text.starts_with("\xef\xbb\xbf") ? 3 : 0).text()) {}

  [[nodiscard]] std::string_view rest() const { return rest_; }
  Fields next() {
    const std::string_view line = rest_.substr(0, rest_.find('\n'));
    rest_.remove_prefix(std::min(line.size() + 1, rest_.size()));
    return Fields(trim(line));
  }

 private:
  std::string_view rest_;
};

}  // namespace symres::breakpad
