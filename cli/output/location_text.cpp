#include "cli/output/location_text.hpp"

namespace symres::cli {
namespace {

std::string why_unnamed(const Location& location) {
  std::string text = "no name";
  if (location.miss && !location.miss->detail.empty()) text += ": " + location.miss->detail;
  if (location.near) text += fmt::format("; near {}+{}", location.near->symbol, hex(location.near->distance));
  if (location.miss && !location.miss->file_to_inspect.empty()) {
    const std::string& file = location.miss->file_to_inspect;
    text += fmt::format("; see `symres info {0}{1}{0}`", contains(file, " ") ? "'" : "", file);
  }
  return text;
}

}  // namespace

LocationText::LocationText(bool color, bool verbose)
    : color_(color), verbose_(verbose), current_folder_(real_path(".") + "/") {}

std::string LocationText::paint(std::string_view code, std::string_view text) const {
  return color_ ? fmt::format("\x1b[{}m{}\x1b[0m", code, printable(text)) : printable(text);
}

std::string LocationText::qualified_name(const Location& location) const {
  std::string text = printable(location.module);
  if (!location.symbol) return text;
  const Symbol& symbol = *location.symbol;
  const std::string stand_in =
      symbol.ordinal.empty() ? fmt::format("sub_{:x}", symbol.entry.value) : symbol.ordinal;
  text += "!" + paint("33", symbol.name.empty() ? stand_in : symbol.name);
  if (symbol.old_version) text += "@" + printable(symbol.version);
  // The distance that follows counts from this part, not from the function's entry.
  if (symbol.entry != symbol.start) text += "[split]";
  return text;
}

std::string LocationText::headline(const Location& location, bool says_why) const {
  if (location.module.empty() || !location.offset) {
    const bool has_detail = location.miss && !location.miss->detail.empty();
    return faint(has_detail ? "(" + location.miss->detail + ")" : "(in no module)");
  }
  std::string text = qualified_name(location);
  const uint64_t distance = *location.offset - (location.symbol ? location.symbol->start : ModuleOffset());
  if (distance != 0 || !location.symbol) text += "+" + hex(distance);
  if (!location.frames.empty()) text += position(location.frames.back());
  if (location.thumb) text += faint(" [thumb]");
  if (!location.has_name()) {
    if (says_why) text += "  " + faint("(" + why_unnamed(location) + ")");
  } else if (location.match == Match::unverified) {
    text += faint(" [unverified]");
  }
  if (verbose_ && location.symbol)
    text += faint(fmt::format(" [from {}]", word_for(location.symbol->source)));
  return text;
}

std::string LocationText::inlined(const Frame& frame) const {
  return paint("33", frame.function.empty() ? "(unnamed)" : frame.function) + position(frame);
}

std::string LocationText::position(const Frame& frame) const {
  if (frame.file.empty()) return {};
  const bool nearby = !verbose_ && frame.file.starts_with(current_folder_);
  std::string text =
      " at " + paint("32", std::string_view(frame.file).substr(nearby ? current_folder_.size() : 0));
  if (frame.line != 0) text += fmt::format(":{}", frame.line);
  if (verbose_ && frame.line != 0 && frame.column != 0) text += fmt::format(":{}", frame.column);
  return text;
}

std::string LocationText::aliases(const Location& location) const {
  if (!location.symbol || location.symbol->aliases.empty()) return {};
  constexpr size_t kShown = 3;
  const std::vector<std::string>& all = location.symbol->aliases;
  const size_t count = verbose_ ? all.size() : std::min(all.size(), kShown);
  std::string text = "also named " + join({all.begin(), all.begin() + static_cast<ptrdiff_t>(count)}, ", ");
  if (count < all.size()) text += fmt::format(" and {} more", all.size() - count);
  return faint(text);
}

std::string format_table(const std::vector<std::vector<std::string>>& rows) {
  std::vector<size_t> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (size_t i = 0; i + 1 < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::string text;
  for (const auto& row : rows) {
    for (size_t i = 0; i + 1 < row.size(); ++i) text += fmt::format("{:<{}}  ", row[i], widths[i]);
    text += row.back() + "\n";
  }
  return text;
}

}  // namespace symres::cli
