#pragma once

#include "wine-support/logs/text/scan.hpp"

namespace symres::wine {

// Joins the pieces of a line that a paste has wrapped.
class WrappedLine {
 public:
  // A wrap may or may not have taken a space, so there are two ways to join.
  struct Joined {
    std::string tight;
    std::string spaced;
  };

  explicit WrappedLine(int most_pieces = 5) : most_pieces_(most_pieces) {}

  // Keeps a line that may go on in the next one.
  void hold(std::string_view start) {
    text_ = start;
    pieces_ = 1;
  }
  void drop() { pieces_ = 0; }

  // Adds the next line to the held text. Returns nothing if no text is held, or if it has too many pieces.
  std::optional<Joined> join(std::string_view line) {
    if (pieces_ == 0 || pieces_ == most_pieces_) return std::nullopt;
    ++pieces_;
    const size_t wrap = text_.size();
    text_ += unquoted(line);
    return Joined{text_, std::string(text_).insert(wrap, " ")};
  }

 private:
  int most_pieces_;
  std::string text_;
  int pieces_ = 0;
};

}  // namespace symres::wine
