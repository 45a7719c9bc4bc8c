#include "wine-support/modules/module_names.hpp"

#include <algorithm>
#include <array>

#include "core/base/text.hpp"
#include "core/input/unicode.hpp"

namespace symres::wine {
namespace {

constexpr std::string_view kWrappedMark = "<elf>";

bool is_garbled(char c) { return c == '?' || static_cast<uint8_t>(c) >= 0x80; }

std::string skeleton_of(std::string_view name) {
  std::string skeleton;
  for (const char c : to_lower(name)) {
    if (c == ' ' || c == '\t' || (is_garbled(c) && skeleton.ends_with('?'))) continue;
    skeleton += is_garbled(c) ? '?' : c;
  }
  return skeleton;
}

// Compares the letters outside ASCII, unless one of the names has lost them to a code page.
bool may_be_same_letters(std::string_view logged, std::string_view file_name) {
  const auto letters_of = [](std::string_view name) {
    std::u32string letters = fold_case(name);
    std::erase_if(letters, [](char32_t letter) { return letter < 0x80; });
    return letters;
  };
  const auto is_intact = [](std::string_view name) {
    return is_utf8(name) && !contains(name, "?") && !contains(name, "\xef\xbf\xbd");
  };
  if (std::ranges::none_of(logged, is_garbled) || !is_intact(logged) || !is_intact(file_name) ||
      contains(logged, ":"))
    return true;
  return logged.size() >= 31 ? letters_of(file_name).starts_with(letters_of(logged))
                             : letters_of(file_name) == letters_of(logged);
}

std::string_view without_pe_extension(std::string_view name) {
  return has_pe_extension(name) ? without_extension(name) : name;
}

// Whether winedbg may have cut the name. It has room for 31 characters in a frame and 62 in its table.
bool may_be_cut(std::string_view logged) { return logged.size() == 31 || logged.size() == 62; }

}  // namespace

bool has_pe_extension(std::string_view name) {
  constexpr std::array kEndings = {".exe", ".dll", ".drv", ".ocx", ".acm", ".vxd"};
  const std::string_view ending = name.substr(without_extension(name).size());
  return std::ranges::any_of(kEndings, [&](const char* known) { return equal_ignoring_case(ending, known); });
}

bool is_module_entry(std::string_view name) {
  return contains(name, "!") && has_pe_extension(name.substr(0, name.find('!')));
}

bool may_name_file(std::string_view logged, std::string_view file_name, bool is_elf) {
  const bool wrapped = logged.ends_with(kWrappedMark);
  const std::string wanted =
      skeleton_of(logged.substr(0, logged.size() - (wrapped ? kWrappedMark.size() : 0)));
  const std::string file = skeleton_of(file_name);
  if ((wrapped || is_elf) && file.ends_with(".so") && without_pe_extension(without_extension(file)) == wanted)
    return true;
  if (wrapped || wanted.empty() || !may_be_same_letters(logged, file_name)) return false;
  // The name may be a whole path that has lost its backslashes.
  if (contains(wanted, ":"))
    return has_pe_extension(file) ? wanted.ends_with(file) : without_pe_extension(wanted).ends_with(file);
  // A library's file has more of the version than the name by which it is loaded.
  if (contains(wanted, ".so.") && file.starts_with(wanted + ".") &&
      file.find_first_not_of("0123456789.", wanted.size()) == std::string::npos)
    return true;
  return file == wanted || without_pe_extension(file) == wanted ||
         (may_be_cut(logged) && file.starts_with(wanted));
}

bool may_be_same_name(std::string_view left, std::string_view right) {
  const auto plain = [](std::string_view name) {
    return name.substr(0, std::min(name.find(kWrappedMark), name.find(".dll.so")));
  };
  return may_name_file(plain(left), plain(right)) || may_name_file(plain(right), plain(left));
}

std::string certain_prefix(std::string_view logged) {
  if (contains(logged, ":")) return {};
  const auto* const end = std::ranges::find_if(
      logged, [](char c) { return is_garbled(c) || c == ' ' || c == '\t' || c == '<' || c == '.'; });
  return to_lower({logged.begin(), end});
}

}  // namespace symres::wine
