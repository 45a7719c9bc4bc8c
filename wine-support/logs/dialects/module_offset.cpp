#include "wine-support/logs/dialects/table.hpp"
#include "wine-support/logs/text/scan.hpp"
#include "wine-support/modules/module_names.hpp"

namespace symres::wine {
namespace {

// Reads `game.exe+0x12f3a` or `game + 0x12f3a`, anywhere in a line that no other dialect knows.
class ModuleOffsetDialect final : public Dialect {
 public:
  using Dialect::Dialect;

  bool read_line(std::string_view line) override {
    bool found = false;
    for (size_t plus = line.find('+'); plus != std::string_view::npos; plus = line.find('+', plus + 1)) {
      std::string_view rest = line.substr(plus + 1);
      skip_blanks(rest);
      const bool has_prefix = rest.starts_with("0x") || rest.starts_with("0X");
      const auto offset = take_hex(rest);
      const std::string_view name = offset ? name_ending(line.substr(0, plus)) : "";
      // A name without an extension may as well be a function's, so nothing is said if no file has it.
      const bool is_file_name = has_pe_extension(name) || contains(name, ".so");
      if (name.empty() || !offset || (!has_prefix && !is_file_name)) continue;
      LogAddress logged{.line = log_.line(),
                        .context = LogContext::text,
                        .kind = AddressKind::code_offset,
                        .policy = is_file_name ? ReportPolicy::always : ReportPolicy::if_code,
                        .offset = {*offset}};
      logged.place_in(module_ending_with(line, name));
      log_.add(std::move(logged));
      found = true;
    }
    return found;
  }

 private:
  // Returns the module whose name ends with `name`. Nothing marks where a name with spaces starts, so the
  // longest one that matches a file is taken.
  ModulePointer module_ending_with(std::string_view line, std::string_view name) {
    constexpr int kMostWords = 4;
    ModulePointer module = log_.module_named(name);
    for (int words = 1; words < kMostWords; ++words) {
      const std::string_view before = line.substr(0, name.data() - line.data());
      const std::string_view word =
          before.ends_with(' ') && !before.ends_with("\" ") && !before.ends_with("' ") ? name_ending(before)
                                                                                       : "";
      if (word.empty()) break;
      name = {word.begin(), name.end()};
      if (ModulePointer longer = log_.module_named(name); longer->has_files(log_.files()))
        module = std::move(longer);
    }
    return module;
  }

  // Returns the name that `before` ends with. It is empty after `module!`, where the name is a function's.
  static std::string_view name_ending(std::string_view before) {
    before = before.substr(0, before.find_last_not_of(" \t") + 1);
    if (before.ends_with('"') || before.ends_with('\'')) {
      const std::string_view inside = before.substr(0, before.size() - 1);
      return base_name(inside.substr(inside.rfind(before.back()) + 1));
    }
    constexpr size_t kLongestName = 255;
    const auto in_name = [](char c) {
      return is_word_letter(c) || c == '.' || c == '-' || c == '+' || static_cast<uint8_t>(c) >= 0x80;
    };
    size_t start = before.size();
    while (start > 0 && before.size() - start <= kLongestName && in_name(before[start - 1])) --start;
    const std::string_view name = before.substr(start);
    const bool is_member = before.substr(0, start).ends_with('!') || before.substr(0, start).ends_with("::");
    return is_member || name.size() > kLongestName || name.starts_with("0x") ? "" : name;
  }
};

}  // namespace

DialectInfo module_offset_dialect() {
  return {.name = "Plain module+0x1234",
          .priority = 0,
          .prefilter = {.markers = {"+"}},
          .make = make_dialect<ModuleOffsetDialect>};
}

}  // namespace symres::wine
