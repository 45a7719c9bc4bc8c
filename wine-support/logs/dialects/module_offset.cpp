#include "wine-support/files/module_names.hpp"
#include "wine-support/logs/dialect.hpp"
#include "wine-support/logs/scan.hpp"

namespace symres::wine {
namespace {

// game.exe+0x12f3a, or game + 0x12f3a, anywhere in a line that no other dialect knows.
class ModuleOffsetDialect final : public Dialect {
 public:
  using Dialect::Dialect;

  bool read_line(std::string_view line) override {
    bool found = false;
    for (size_t plus = line.find('+'); plus != std::string_view::npos; plus = line.find('+', plus + 1)) {
      std::string_view rest = line.substr(plus + 1);
      const auto offset = take(rest, "0x") ? take_hex(rest) : std::nullopt;
      const std::string_view name = offset ? name_ending(line.substr(0, plus)) : "";
      if (name.empty() || !offset) continue;
      // Without an ending it is as likely a function, and passes in silence if no file has that name.
      const bool is_file_name = has_pe_ending(name) || contains(name, ".so");
      Mention mention{.line = log_.line(),
                      .found_by = FoundBy::text,
                      .interest = is_file_name ? Interest::always : Interest::if_code,
                      .offset = {*offset}};
      mention.place_in(log_.module_named(name));
      log_.add(std::move(mention));
      found = true;
    }
    return found;
  }

 private:
  // Empty after `module!`, where it is a function's name.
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

std::unique_ptr<Dialect> make_module_offset_dialect(LogState& log) {
  return std::make_unique<ModuleOffsetDialect>(log);
}

}  // namespace symres::wine
