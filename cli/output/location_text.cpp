#include "cli/output/location_text.hpp"

#include <charconv>

namespace symres::cli {
namespace {

std::string why_unnamed(const Location& location, bool gives_reason) {
  std::string text = "(no name";
  if (gives_reason && location.miss && !location.miss->detail.empty())
    text.append(": ").append(location.miss->detail);
  if (location.near)
    append_hex(text.append("; near ").append(location.near->symbol) += '+', location.near->distance);
  if (gives_reason && location.miss && !location.miss->file_to_inspect.empty()) {
    const std::string& file = location.miss->file_to_inspect;
    text += fmt::format("; see `symres info {0}{1}{0}`", contains(file, " ") ? "'" : "", file);
  }
  return text += ')';
}

}  // namespace

LocationText::LocationText(bool color, bool verbose)
    : color_(color), verbose_(verbose), current_folder_(real_path(".") + "/") {}

void LocationText::paint(std::string& out, Color color, std::string_view text) const {
  if (color_) append_decimal(out += "\x1b[", static_cast<uint64_t>(color));
  if (color_) out += 'm';
  append_printable(out, text);
  if (color_) out += "\x1b[0m";
}

std::string LocationText::painted(Color color, std::string_view text) const {
  std::string out;
  paint(out, color, text);
  return out;
}

void LocationText::add_qualified_name(std::string& out, const Location& location) const {
  append_printable(out, location.module);
  if (location.symbol == nullptr) return;
  const Symbol& symbol = *location.symbol;
  out += '!';
  symbol.name.empty() ? paint(out, Color::name, symbol.display_name()) : paint(out, Color::name, symbol.name);
  if (symbol.old_version) append_printable(out += '@', symbol.version);
  // The distance that follows counts from this part, not from the function's entry.
  if (symbol.entry != symbol.start) out += "[split]";
}

void LocationText::add_headline(std::string& out, const Location& location, MissDetail detail) const {
  if (location.module.empty() || !location.offset) {
    const bool has_detail = location.miss && !location.miss->detail.empty();
    paint(out, Color::faint, has_detail ? "(" + location.miss->detail + ")" : "(in no known module)");
    return;
  }
  add_qualified_name(out, location);
  const bool has_bounds = location.symbol != nullptr;
  const uint64_t distance = *location.offset - (has_bounds ? location.symbol->start : ModuleOffset());
  if (distance != 0 || !has_bounds) append_hex(out += '+', distance);
  if (!location.frames.empty()) add_position(out, location.frames.back());
  if (location.thumb) paint(out, Color::faint, " [thumb]");
  if (!location.has_name()) {
    if (detail != MissDetail::nothing)
      paint(out += "  ", Color::faint, why_unnamed(location, detail == MissDetail::with_reason));
  } else if (location.match == Match::unverified) {
    paint(out, Color::faint, " [unverified]");
  }
  if (verbose_ && has_bounds)
    paint(out, Color::faint, fmt::format(" [from {}]", word_for(location.symbol->source)));
}

void LocationText::add_inlined(std::string& out, const Frame& frame) const {
  paint(out, Color::name, frame.function.empty() ? "(unnamed)" : frame.function);
  add_position(out, frame);
}

void LocationText::add_position(std::string& out, const Frame& frame) const {
  if (frame.file.empty()) return;
  const bool nearby = !verbose_ && frame.file.starts_with(current_folder_);
  paint(out += " at ", Color::file, frame.file.substr(nearby ? current_folder_.size() : 0));
  if (frame.line != 0) append_decimal(out += ':', frame.line);
  if (verbose_ && frame.line != 0 && frame.column != 0) append_decimal(out += ':', frame.column);
}

std::string LocationText::headline(const Location& location, MissDetail detail) const {
  std::string out;
  add_headline(out, location, detail);
  return out;
}

std::string LocationText::inlined(const Frame& frame) const {
  std::string out;
  add_inlined(out, frame);
  return out;
}

std::string LocationText::aliases(const Location& location) const {
  if (location.symbol == nullptr || location.symbol->aliases.empty()) return {};
  constexpr size_t kShown = 3;
  const std::vector<std::string>& all = location.symbol->aliases;
  const size_t count = verbose_ ? all.size() : std::min(all.size(), kShown);
  std::string text = "also named ";
  for (size_t i = 0; i < count; ++i) text.append(i == 0 ? "" : ", ").append(all[i]);
  if (count < all.size()) text += fmt::format(" and {} more", all.size() - count);
  return faint(text);
}

std::string LocationText::frame_lines(const Location& location, MissDetail detail) const {
  std::string lines;
  for (const Frame& frame : location.frames) {
    if (frame.inlined) lines += inlined(frame) + faint(" [inlined]") + "\n";
  }
  add_headline(lines, location, detail);
  // In a PDB, several names mean folded functions, and any of them may be the one that ran.
  if (location.symbol != nullptr && location.symbol->source == Source::pdb &&
      !location.symbol->aliases.empty())
    lines += "  " + aliases(location);
  return lines += '\n';
}

}  // namespace symres::cli
