#include "tests/logs/accessors.hpp"
#include "tests/logs/samples.hpp"

namespace symres::test {
namespace {

std::string load_line(uint64_t process, uint64_t number) {
  return fmt::format(R"({:04x}:0124:trace:loaddll:build_module Loaded L"C:\\p{}.dll" at {:016X}: native)"
                     "\n",
                     process, number, 0x700000000000 + (number << 16));
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(long_logs_suite, Samples)

BOOST_AUTO_TEST_CASE(a_process_keeps_its_first_modules_through_many_loads) {
  const size_t crash = trace().find("51.300");
  for (const uint64_t count : {5000, 70000}) {
    std::string loads;
    for (uint64_t number = 0; number < count; ++number) loads += load_line(0x120, number);
    const Outcome outcome = run("symres annotate --json -s build", trace().insert(crash, loads));
    BOOST_TEST(chains_of(objects_in(outcome.out)) == stack);
    BOOST_TEST(contains(outcome.err, "oldest were dropped") == (count == 70000));
  }
}

BOOST_AUTO_TEST_CASE(a_process_that_was_dropped_is_said_to_be) {
  const auto with_processes = [&](uint64_t count) {
    std::string loads;
    for (uint64_t number = 0; number < count; ++number) loads += load_line(0x1000 + (4 * number), 1);
    return trace().insert(trace().find("51.300"), loads);
  };
  BOOST_TEST(chains(with_processes(300)) == stack);
  BOOST_TEST(contains(answers(with_processes(5000)).at(0)["detail"].get<std::string>(), "more processes"));
}

BOOST_AUTO_TEST_CASE(a_report_may_have_very_many_frames_and_rows) {
  std::string frames;
  for (int number = 3; number < 12000; ++number)
    frames += fill(fmt::format("  {} {{ret1:#016x}} in eng (+{{draw:#x}}) (0000000000000000)\n", number));
  std::string rows;
  for (uint64_t number = 0; number < 40000; ++number)
    rows += fmt::format("PE\t{0:x}0000-{0:x}1000\tDeferred\tp{1}\n", 0x70000000 + number, number);
  const std::string log =
      replaced(replaced(report(), "Modules:", frames + "Modules:"), "System info", rows + "System info");
  const Strings found = chains(log);
  BOOST_TEST((found.size() == 12000 && found.front() == stack.front() && found.back() == stack.at(1)));
  const Json summary = summary_of(log, "-s build");
  BOOST_TEST(summary["stack"].size() + summary["omitted_frames"].get<size_t>() == 12000);
}

BOOST_AUTO_TEST_CASE(a_line_that_is_not_read_is_reported) {
  BOOST_TEST(contains(run("symres annotate", std::string(2 << 20, 'x') + "\n").err, "longer than 1 MiB"));
}

BOOST_AUTO_TEST_SUITE_END()
}  // namespace symres::test
