#include <random>

#include "tests/support/support.hpp"

namespace symres::test {

std::vector<Json> objects_in(std::string_view text) {
  std::vector<Json> objects;
  for (const std::string_view line : split(text, "\r\n")) {
    if (const size_t start = line.find("{\""); start != std::string_view::npos)
      objects.push_back(Json::parse(line.substr(start)));
  }
  return objects;
}

std::vector<Json> look_up(const std::string& options, const std::vector<uint64_t>& addresses) {
  std::string input;
  for (const uint64_t address : addresses) input += hex(address) + "\n";
  std::vector<Json> answers = objects_in(must("symres addr --json " + options, input));
  BOOST_REQUIRE_EQUAL(answers.size(), addresses.size());
  return answers;
}

Json look_up(const std::string& options, uint64_t address) {
  return look_up(options, std::vector{address}).front();
}

uint64_t number_in(const Json& hex_text) { return std::stoull(hex_text.get<std::string>(), nullptr, 16); }

std::set<std::string> names_in(const Json& location) {
  auto names = location["aliases"].get<std::set<std::string>>();
  if (location["symbol"].is_string()) names.insert(location["symbol"].get<std::string>());
  return names;
}

std::string chain_of(const Json& location) {
  Strings frames;
  for (const Json& frame : location["frames"]) {
    BOOST_CHECK_EQUAL(frame["inlined"].get<bool>(), &frame != &location["frames"].back());
    const std::string function = frame["function"].is_null() ? "?" : frame["function"];
    frames.push_back(function.substr(0, function.find('(')));
    if (frame["line"].is_null()) continue;
    frames.back() +=
        fmt::format(" {}:{}", base_name(frame["file"].get<std::string>()), frame["line"].get<int>());
  }
  return join(frames, " < ");
}

void check_index_changes_nothing(const std::string& module) {
#ifdef __SANITIZE_ADDRESS__  // Every byte would take ten minutes here. The default build checks them all.
  constexpr uint64_t kStride = 13;
#else
  constexpr uint64_t kStride = 1;
#endif
  const CodeRange text = text_section_of(module);
  const std::string answers =
      fmt::format("seq {} {} {} | xargs printf '%x\\n' | symres addr --json -e {} | cksum", text.start,
                  kStride, text.start + text.size - 1, quote(module));
  const std::string unindexed = must("symres cache clear; " + answers);
  BOOST_TEST(parse_decimal(split(unindexed, " \n").at(1)).value() > 400 * text.size / kStride);
  must("symres cache clear; symres index " + quote(module) + "; symres info " + quote(module) +
       " | grep ^Index");
  BOOST_TEST(must(answers) == unindexed, module);
}

void check_lone_addresses(const std::string& module, int count) {
  const CodeRange text = text_section_of(module);
  std::mt19937 random(5);
  std::string addresses;
  for (int i = 0; i < count; ++i) addresses += hex(text.start + (random() % text.size)) + "\n";
  const std::string command = "symres addr --json -e " + quote(module);
  const std::string alone = must("symres cache clear; xargs -n 1 " + command, addresses);
  const std::string together = must(command, addresses);
  BOOST_TEST(split(alone, "\n") == split(together, "\n"), boost::test_tools::per_element());
}

}  // namespace symres::test
