#include "wine-support/logs/text/winedbg_lines.hpp"

#include <array>

#include "wine-support/logs/text/scan.hpp"

namespace symres::wine::winedbg {
namespace {

constexpr size_t kNowhere = std::string_view::npos;

bool is_blank(char c) { return c == ' ' || c == '\t'; }

// Reads a frame's symbol and module. Arguments can hold anything, even " in ", so the text is read from both
// ends.
void read_place(std::string_view place, Frame& frame) {
  place = trim(place);
  if (const size_t open = place.rfind('('); open != kNowhere && place.ends_with(')')) {
    std::string_view inside = place.substr(open + 1);
    frame.frame_pointer = take_hex(inside, 8);
    if (frame.frame_pointer) place = trim(place.substr(0, open));
  }
  if (const size_t open = place.rfind("(+0x"); open != kNowhere && place.starts_with("in")) {
    std::string_view inside = place.substr(open + 2);
    const auto offset = take_hex(inside);
    if (take(inside, ")")) frame.offset = offset;
    frame.module = trim(place.substr(2, open - 2));
    return;
  }
  const size_t module = std::min(place.rfind(" in "), place.size());
  const size_t arguments_end = place.find_last_of(")]", module);
  if (frame.frame_pointer && module != place.size() && arguments_end != kNowhere) {
    frame.module = trim(place.substr(place.find(" in ", arguments_end) + 4));
  }
  frame.has_source_line = arguments_end != kNowhere && place[arguments_end] == ']';
  if (place.starts_with("in ")) return;
  const size_t name_end = std::min({place.find("+0x"), place.find('(', 1), place.size()});
  frame.symbol = trim(place.substr(0, name_end));
  if (std::string_view rest = place.substr(name_end); take(rest, "+"))
    frame.distance = take_hex(rest).value_or(0);
}

bool take_debug_word(std::string_view& text, TableRow& row) {
  constexpr std::array kOtherWords = {"Deferred", "Export",   "PDB",   "CodeView", "COFF", "Sym",
                                      "DIA",      "--none--", "Stabs", "stabs",    "\\"};
  if (take(text, "Dwarf")) {
    row.had_dwarf = true;
    while (text.size() >= 2 && text[0] == '-' && is_digit(text[1])) text.remove_prefix(2);
    return true;
  }
  const auto* const word =
      std::ranges::find_if(kOtherWords, [&](const char* known) { return take(text, known); });
  if (word != kOtherWords.end() && std::string_view(*word) == "Export") row.had_dwarf = false;
  return word != kOtherWords.end();
}

bool is_register_name(std::string_view name) {
  constexpr std::array kNames = {"ip", "sp", "bp", "ax", "bx", "cx", "dx", "si", "di"};
  const bool x86 = name.size() == 3 && contains("er", name.substr(0, 1)) &&
                   std::ranges::count(kNames, name.substr(1)) != 0;
  const bool numbered =
      name.size() >= 2 && contains("rx", name.substr(0, 1)) && parse_decimal(name.substr(1));
  return x86 || numbered || name == "pc" || name == "sp" || name == "lr" || name == "fp" || name == "ip0" ||
         name == "ip1";
}

}  // namespace

std::optional<ExceptionLine> parse_exception(std::string_view line) {
  ExceptionLine exception;
  auto text = after(line, "nhandled exception: ");
  if (!text) {
    text = after(line, "irst chance exception: ");
    exception.fatal = !text;
  }
  // The first line of a paste may have lost its start.
  if (!text && contains(line, "-bit code (0x"))
    text = after(line, "ion: ")
               .value_or(line.substr(std::min({line.find("page fault"), line.rfind(" in"), line.size()})));
  if (!text) return std::nullopt;
  const size_t code = text->rfind("code");
  const size_t mode = code == kNowhere ? kNowhere : text->rfind(" in", code);
  exception.wording = trim(text->substr(0, mode));
  if (mode == kNowhere) return exception;
  const std::string_view width = text->substr(mode, code - mode);
  if (contains(width, "32")) exception.address_size = 4;
  if (contains(width, "64-")) exception.address_size = 8;
  std::string_view rest = text->substr(code + 4);
  const auto address = take(rest, "(") ? take_hex(rest, 8) : std::nullopt;
  if (address && take(rest, ")")) exception.address = {*address};
  return exception;
}

std::optional<Frame> parse_frame(std::string_view line) {
  for (size_t at = 0; at < line.size(); ++at) {
    const bool starts_number = is_digit(line[at]) && (at == 0 || is_blank(line[at - 1]) ||
                                                      line[at - 1] == '>' || line[at - 1] == '`');
    if (!starts_number) continue;
    std::string_view rest = line.substr(at);
    const auto number = take_decimal(rest);
    constexpr size_t kMostDigits = 7;
    if (!number || line.size() - at - rest.size() > kMostDigits || rest.empty() || !is_blank(rest.front()))
      continue;
    skip_blanks(rest);
    // The 64-bit debugger writes zero without 0x.
    const bool has_prefix = rest.starts_with("0x");
    const auto address = take_hex(rest, 8);
    if (!address || (!has_prefix && *address != 0) || (!rest.empty() && !is_blank(rest.front()))) continue;
    Frame frame{.number = number,
                .is_first = *number == 0 || line.substr(0, at).ends_with("=>"),
                .address = {*address}};
    read_place(rest, frame);
    return frame;
  }
  // The first line of a paste may have lost its number.
  std::string_view rest = unquoted(line);
  const auto address = rest.starts_with("0x") ? take_hex(rest, 8) : std::nullopt;
  if (!address) return std::nullopt;
  Frame frame{.address = {*address}};
  read_place(rest, frame);
  return frame.offset && frame.frame_pointer ? std::optional(frame) : std::nullopt;
}

std::optional<TableRow> parse_table_row(std::string_view line) {
  const size_t kind = std::min(line.find("PE"), line.find("ELF"));
  if (kind == kNowhere || (kind != 0 && is_word_letter(line[kind - 1]))) return std::nullopt;
  std::string_view text = line.substr(kind);
  TableRow row{.is_elf = take(text, "ELF"), .is_nested = kind != 0 && line[kind - 1] == '-'};
  take(text, "PE");
  row.is_builtin = take(text, "-Wine");
  take(text, "^");
  // Without its tab, the end runs into the next word, whose first letters can pass for digits.
  size_t next_word = text.size();
  for (const char* word : {"Deferred", "Dwarf", "Export", "PDB", "CodeView", "COFF", "DIA", "S"})
    next_word = std::min(next_word, text.find(word));
  std::string_view range = text.substr(0, next_word);
  const auto begin = take_hex(range, 4);
  const auto end = begin && take(range, "-") ? take_hex(range, 4) : std::nullopt;
  if (!begin || !end || *end <= *begin) return std::nullopt;
  text.remove_prefix(next_word - range.size());
  row.range = {{*begin}, {*end}};

  for (const char* machine : {"x86_64", "i386", "arm64ec", "arm64", "arm "}) take(text, machine);
  bool known = take_debug_word(text, row);
  while (known && take(text, ",")) known = take_debug_word(text, row);
  skip_blanks(text);
  if (!known) text.remove_prefix(std::min(text.find_first_of(" \t"), text.size()));
  if (!trim(text).empty()) row.names.emplace_back(trim(text));
  return row;
}

std::optional<std::vector<Value>> parse_registers(std::string_view line) {
  std::optional<std::vector<Value>> values;
  for (size_t colon = line.find(':'); colon != kNowhere; colon = line.find(':', colon + 1)) {
    size_t start = colon;
    while (start > 0 && is_word_letter(line[start - 1])) --start;
    const std::string name = to_lower(line.substr(start, colon - start));
    std::string_view rest = line.substr(colon + 1);
    skip_blanks(rest);
    const size_t before = rest.size();
    const auto value = is_register_name(name) ? take_hex(rest, 8) : std::nullopt;
    if (!value || (before - rest.size()) % 8 != 0) continue;
    if (!values) values.emplace();
    values->push_back({.label = std::string(line.substr(start, colon - start)), .value = *value});
  }
  return values;
}

std::vector<Value> parse_stack_row(std::string_view line) {
  const size_t colon = line.rfind(':');
  if (colon == kNowhere || !contains(line.substr(0, colon), "0x")) return {};
  std::vector<Value> words;
  for (const std::string_view word : split(line.substr(colon + 1), " \t`")) {
    const auto value = word.size() == 8 || word.size() == 16 ? parse_hex(word) : std::nullopt;
    if (!value || word.starts_with("0x")) return {};
    words.push_back({.label = std::string(word), .value = *value});
  }
  return words;
}

}  // namespace symres::wine::winedbg
