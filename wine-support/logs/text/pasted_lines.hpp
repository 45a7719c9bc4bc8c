#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace symres::wine {

// Restores the lines of text whose line breaks a paste has turned into spaces, and may have wrapped again.
class LineSplitter {
 public:
  explicit LineSplitter(std::function<void(std::string_view)> take) : take_(std::move(take)) {}

  // Passes on the original lines that `line` completes. An ordinary line is passed on as it is.
  void read(std::string_view line);
  // Passes on the last line of rewrapped text.
  void flush();

 private:
  std::function<void(std::string_view)> take_;
  std::string unfinished_;  // Empty unless the text was rewrapped
};

}  // namespace symres::wine
