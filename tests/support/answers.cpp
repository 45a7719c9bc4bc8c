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

}  // namespace symres::test
