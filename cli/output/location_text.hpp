#pragma once

#include "core/model/location.hpp"

namespace symres::cli {

// Says how much to tell about a location that has no name.
enum class MissDetail : uint8_t { nothing, without_reason, with_reason };

// Writes locations as text. Everything that it writes is printable.
class LocationText {
 public:
  LocationText(bool color, bool verbose);

  // Appends text such as "eng.dll!eng::sum(eng::Mesh const&)+0x28 at src/eng.cpp:8".
  void add_headline(std::string& out, const Location& location,
                    MissDetail detail = MissDetail::with_reason) const;
  [[nodiscard]] std::string headline(const Location& location,
                                     MissDetail detail = MissDetail::with_reason) const;
  // Returns a line for each inlined call, innermost first, and then the headline. Each line ends in a
  // newline.
  [[nodiscard]] std::string frame_lines(const Location& location, MissDetail detail) const;
  // Appends text such as "eng::fetch at src/eng.cpp:4".
  void add_inlined(std::string& out, const Frame& frame) const;
  [[nodiscard]] std::string inlined(const Frame& frame) const;
  // Appends text such as "eng.dll!eng::sum(eng::Mesh const&)".
  void add_qualified_name(std::string& out, const Location& location) const;
  // Appends text such as " at src/eng.cpp:8", or nothing if the position is unknown.
  void add_position(std::string& out, const Frame& frame) const;
  // Returns "also named ...", or nothing if the symbol has no aliases.
  [[nodiscard]] std::string aliases(const Location& location) const;

  void add_address(std::string& out, std::string_view text) const { paint(out, Color::address, text); }
  [[nodiscard]] std::string address(std::string_view text) const { return painted(Color::address, text); }
  [[nodiscard]] std::string faint(std::string_view text) const { return painted(Color::faint, text); }
  [[nodiscard]] std::string strong(std::string_view text) const { return painted(Color::strong, text); }

 private:
  enum class Color : uint8_t {
    strong = 1,
    faint = 2,
    file = 32,
    name = 33,
    address = 34
  };  // As terminals number them

  void paint(std::string& out, Color color, std::string_view text) const;
  [[nodiscard]] std::string painted(Color color, std::string_view text) const;

  bool color_;
  bool verbose_;
  std::string current_folder_;
};

}  // namespace symres::cli
