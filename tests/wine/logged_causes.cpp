#include <regex>

#include "tests/support/deaths.hpp"
#include "tests/support/shown_stacks.hpp"

// The causes in logs that Wine has really written.
namespace symres::test {
namespace {

constexpr const char* kChannels = "+pid,+loaddll,+seh,+unwind";

// Runs a program without winedbg, and returns its log.
std::string log_of(const std::string& program, const std::string& channels = kChannels) {
  run(fmt::format(
      "{} WINEDLLOVERRIDES=\"$WINEDLLOVERRIDES;winedbg.exe=d\" WINEDEBUG={} wine {} >log 2>&1 </dev/null",
      chain_variables(), channels, program));
  return contents_of("log");
}

std::vector<Json> summaries(const std::string& log, const std::string& machine) {
  return objects_in(must("symres annotate --summary --json -s " + game_file(machine, ""), log));
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(logged_causes_suite, Scratch)

BOOST_AUTO_TEST_CASE(each_death_has_its_cause) {
  const std::vector<std::array<std::string, 3>> deaths = {
      {"assert", "assertion", "health > 0"},
      {"msvc_assert", "assertion", "player.cpp:77"},
      {"throw", "cpp-exception", "std::runtime_error: the save is damaged"},
      {"overflow", "stack-overflow", "stack overflow"},
      {"stub", "unimplemented", "NoSuchFunction"},
      {"driver", "handled-faults", "Unix side"},
      {"fault", "exception", "write to 0x0"}};
  for (const std::string& machine : machines()) {
    for (const auto& [mode, cause, words] : deaths) BOOST_TEST_CONTEXT(machine << " " << mode) {
        const std::vector<Json> found =
            summaries(log_of(game_file(machine, "deaths.exe") + " " + mode), machine);
        BOOST_REQUIRE_EQUAL(found.size(), 1);
        BOOST_TEST(found[0]["cause"] == cause);
        // Each of these programs has only the one exception.
        if (is_one_of(mode, "throw overflow stub fault"))
          BOOST_TEST(found[0]["other_exceptions"].empty(), found[0]["other_exceptions"]);
        check_says(found[0]["description"].dump() + found[0]["message"].dump(), {words});
      }
  }
}

BOOST_AUTO_TEST_CASE(an_uncaught_exception_counts_once_without_the_trace_of_unwinding) {
  for (const std::string& machine : machines()) BOOST_TEST_CONTEXT(machine) {
      const Json summary =
          summaries(log_of(game_file(machine, "deaths.exe") + " throw", "+seh"), machine).at(0);
      BOOST_TEST((summary["cause"] == "cpp-exception" && summary["other_exceptions"].empty()), summary);
    }
}

BOOST_AUTO_TEST_CASE(a_dll_that_is_missing_or_fails_to_start_is_named) {
  for (const std::string& machine : machines()) BOOST_TEST_CONTEXT(machine) {
      const Json failed = summaries(log_of(game_file(machine, "importer.exe")), machine).at(0);
      BOOST_TEST((failed["cause"] == "module-init" && failed["culprit"]["module"] == "faulting.dll"), failed);
      BOOST_TEST((failed["stack"].at(0)["module"] == "faulting.dll" && failed["other_exceptions"].empty()),
                 failed);

      must("cp " + game_file(machine, "importer.exe") + " .");
      const Json missing = summaries(log_of("importer.exe", "fixme-all"), machine).at(0);
      BOOST_TEST((missing["cause"] == "missing-module" && missing["message"] == "faulting.dll"), missing);
    }
}

BOOST_AUTO_TEST_CASE(a_missing_delay_loaded_dll_is_a_missing_module) {
  write_file("late.def", "LIBRARY late.dll\nEXPORTS\nlate\n");
  write_file("late.c", "int late(void);\nint main(void) { return late(); }\n");
  for (const std::string& machine : machines()) BOOST_TEST_CONTEXT(machine) {
      must(fmt::format(
          "{0}-w64-mingw32-dlltool -d late.def -y late.a && {0}-w64-mingw32-gcc -g late.c late.a -o late.exe",
          machine));
      // The name is in the program's memory, which a log lacks.
      BOOST_TEST(summaries(log_of("late.exe"), machine).at(0)["cause"] == "missing-module");
      const Json report = objects_in(run("symres run --json late.exe").err).at(0);
      BOOST_TEST(report["signature"] == "missing-module (late)", report);
      BOOST_TEST(report["description"] == "late.dll was not found");
    }
}

BOOST_AUTO_TEST_CASE(a_deadlock_is_read_from_wines_complaints) {
  // Wine complains after five seconds. The program prints its threads' ids.
  must(
      fmt::format("WINEDEBUG=fixme-all wine {} sections >ids 2>log </dev/null & "
                  "timeout 60 sh -c 'until [ $(grep -c \"timed out\" log) = 3 ]; do sleep 0.2; done'; "
                  "found=$?; kill $!; exit $found",
                  game_file("x86_64", "hangs.exe")));
  const auto id_of = [](const std::string& thread) {
    return fmt::format("{:04x}", std::stoul(must("grep -oP '^" + thread + " \\K\\w+' ids"), nullptr, 16));
  };
  const Json summary = summaries(contents_of("log"), "x86_64").at(0);
  BOOST_TEST((summary["cause"] == "hang" && summary["description"] == "deadlock"));
  for (const auto& [waiter, owner] : {std::pair("main", "audio"), std::pair("audio", "main")})
    BOOST_TEST(std::regex_search(summary["message"].get<std::string>(),
                                 std::regex(fmt::format("Thread {} waits for [^.]* held by thread {}",
                                                        id_of(waiter), id_of(owner)))),
               summary);
}

BOOST_AUTO_TEST_CASE(a_healthy_run_is_no_crash) {
  for (const std::string& machine : machines()) BOOST_TEST_CONTEXT(machine) {
      const std::string program = game_file(machine, "deaths.exe");
      BOOST_TEST(summaries(log_of(program, "+pid,+loaddll,+seh,+module,+relay"), machine).empty());
      for (const Json& summary : summaries(log_of(program + " survive 200"), machine))
        BOOST_TEST((summary["cause"] == "handled-faults" && summary["fatal"] == false), summary);
    }
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace symres::test
