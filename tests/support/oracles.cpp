#include <numeric>

#include "tests/support/support.hpp"

namespace symres::test {

int marked_line(const std::string& mark, const std::string& source) {
  const std::string text = contents_of(SYMRES_SOURCE_DIR "/tests/fixtures/" + source);
  const size_t at = text.find(fmt::format("// @{}\n", mark));
  BOOST_REQUIRE_MESSAGE(at != std::string::npos, source << " has no mark for " << mark);
  return 1 + static_cast<int>(std::ranges::count(text.substr(0, at), '\n'));
}

std::string marked(const std::string& function, const std::string& source) {
  return fmt::format("{} {}:{}", function, base_name(source),
                     marked_line(function.substr(function.rfind(':') + 1), source));
}

std::string crash_chain() {
  return join({marked("eng::fetch", "game/mesh.hpp"), marked("eng::weigh", "game/eng.cpp"),
               marked("eng::sum", "game/eng.cpp")},
              " < ");
}

std::string game_file(const std::string& machine, const std::string& name) {
  return fmt::format(SYMRES_BUILD_DIR "/tests/fixtures/{}/{}", machine, name);
}

std::map<std::string, uint64_t> symbols_by(const std::string& nm, const std::string& file, bool undecorate) {
  std::map<std::string, uint64_t> symbols;
  const std::string listing = must(nm + " --defined-only " + quote(file));
  for (const std::string_view line : split(listing, "\n")) {
    const auto words = split(line, " ");
    if (words.size() != 3) continue;
    symbols.emplace(words[2].substr(undecorate && words[2].starts_with('_') ? 1 : 0),
                    parse_hex(words[0]).value_or(0));
  }
  return symbols;
}

bool Disassembled::is_call() const {
  const auto words = split(text, " \t");
  return !words.empty() && (words[0].starts_with("call") || words[0] == "bl" || words[0] == "blx");
}

uint64_t Disassembled::target() const { return parse_hex(split(text, " \t").at(1)).value_or(0); }

std::vector<Disassembled> disassemble(const std::string& objdump, const std::string& file) {
  std::vector<Disassembled> code;
  std::string function;
  const std::string listing = must(objdump + " -d --no-show-raw-insn " + quote(file));
  for (const std::string_view line : split(listing, "\n")) {
    const size_t colon = line.find(':');
    if (line.ends_with(">:") && !contains(line, "<."))
      function = line.substr(line.find('<') + 1, line.size() - line.find('<') - 3);
    const auto address =
        colon == std::string_view::npos ? std::nullopt : parse_hex(trim(line.substr(0, colon)));
    if (!address) continue;
    if (!code.empty()) code.back().next = *address;
    code.push_back({*address, 0, function, std::string(trim(line.substr(colon + 1)))});
  }
  return code;
}

Disassembled first_call_in(const std::vector<Disassembled>& code, std::string_view function) {
  const auto found = std::ranges::find_if(code, [&](const Disassembled& line) {
    return line.function == function && line.is_call() && !contains(line.text, "get_pc_thunk");
  });
  BOOST_REQUIRE_MESSAGE(found != code.end(), "no call in " << function);
  return *found;
}

CodeRange text_section_of(const std::string& file) {
  const std::string line = must("llvm-objdump-19 -h " + quote(file) + " | grep ' [.]text '");
  const auto words = split(line, " ");
  return {parse_hex(words.at(3)).value_or(0), parse_hex(words.at(2)).value_or(0)};
}

std::vector<uint64_t> every_address(CodeRange range) {
  std::vector<uint64_t> addresses(range.size);
  std::iota(addresses.begin(), addresses.end(), range.start);
  return addresses;
}

}  // namespace symres::test
