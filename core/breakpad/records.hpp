#pragma once

#include "core/base/bytes.hpp"
#include "core/base/text.hpp"

namespace symres::breakpad {

// Reads the space-separated fields of one line. The last field may itself hold spaces.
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
  // Skips the `m` flag, which marks a function that has other names too.
  void skip_multiple_mark() {
    if (rest_.starts_with("m ")) word();
  }

  [[nodiscard]] std::string_view rest() const { return rest_; }
  [[nodiscard]] bool is_valid() const { return is_valid_; }

 private:
  uint64_t checked(std::optional<uint64_t> number) {
    is_valid_ &= number.has_value();
    return number.value_or(0);
  }

  std::string_view rest_;
  bool is_valid_ = true;
};

// Reads a .sym file line by line, after any byte order mark.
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
