#pragma once

#include "core/model/location.hpp"

namespace symres::cli {

// Words for a location. Everything that it returns is printable.
class LocationText {
 public:
  LocationText(bool color, bool verbose);

  // eng.dll!eng::sum(eng::Mesh const&)+0x28 at src/eng.cpp:8, or why there is no name
  [[nodiscard]] std::string headline(const Location& location, bool says_why = true) const;
  // eng::fetch at src/eng.cpp:4
  [[nodiscard]] std::string inlined(const Frame& frame) const;
  // eng.dll!eng::sum(eng::Mesh const&)
  [[nodiscard]] std::string qualified_name(const Location& location) const;
  // " at src/eng.cpp:8", or nothing
  [[nodiscard]] std::string position(const Frame& frame) const;
  // Empty if there are none.
  [[nodiscard]] std::string aliases(const Location& location) const;

  [[nodiscard]] std::string address(std::string_view text) const { return paint("34", text); }
  [[nodiscard]] std::string faint(std::string_view text) const { return paint("2", text); }
  [[nodiscard]] std::string strong(std::string_view text) const { return paint("1", text); }

 private:
  [[nodiscard]] std::string paint(std::string_view code, std::string_view text) const;

  bool color_;
  bool verbose_;
  std::string current_folder_;
};

// Aligns columns; the last is not padded. Cells must be printable and plain.
std::string format_table(const std::vector<std::vector<std::string>>& rows);

}  // namespace symres::cli
