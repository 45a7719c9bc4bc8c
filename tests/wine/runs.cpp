#include <csignal>

#include "tests/support/deaths.hpp"
#include "tests/support/shown_stacks.hpp"

namespace symres::test {
namespace {

Outcome run_fixture(const std::string& machine, const std::string& arguments,
                    const std::string& options = "--json", const std::string& program = "deaths.exe") {
  return run(fmt::format("{} symres run {} {} {}", chain_variables(), options, game_file(machine, program),
                         arguments));
}

Json only_report(const Outcome& outcome) {
  const std::vector<Json> reports = objects_in(outcome.err);
  BOOST_REQUIRE_MESSAGE(reports.size() == 1, outcome.err.substr(0, 4000));
  return reports.front();
}

std::string chains_in(const Json& report) {
  std::string chains;
  for (const Json& frame : report["stack"]) chains += chain_of(frame) + "\n";
  return chains;
}

std::string text_of(const Json& value) { return value.is_string() ? value.get<std::string>() : ""; }

}  // namespace

BOOST_FIXTURE_TEST_SUITE(runs_suite, Scratch)

BOOST_AUTO_TEST_CASE(a_players_summary_without_symbols_is_explained_with_them) {
  for (const std::string& machine : machines()) {
    must("cp " + game_file(machine, "deaths-stripped.exe") + " deaths.exe");
    for (const ExpectedDeath& death : expected_deaths()) BOOST_TEST_CONTEXT(machine << " " << death.mode) {
        if (!is_one_of(death.mode, "assert throw handler_exits fastfail stub overflow")) continue;
        const std::string sent = run("symres run deaths.exe " + death.mode).err;
        const std::vector<Json> found =
            objects_in(must("symres annotate --summary --json -s " + game_file(machine, "deaths.exe"), sent));
        BOOST_REQUIRE_MESSAGE(found.size() == 1, sent);
        BOOST_TEST((found[0]["cause"] == death.cause && !contains(text_of(found[0]["advice"]), "symres run")),
                   found[0]);
        check_says(text_of(found[0]["description"]), {death.reason.front()});
        check_says(chains_in(found[0]), {death.function, death.place});
        if (death.mode == "overflow") BOOST_TEST(found[0]["omitted_frames"] > 100);
      }
  }
}

BOOST_AUTO_TEST_CASE(each_death_has_its_cause_and_its_whole_stack) {
  for (const std::string& machine : machines()) {
    for (const ExpectedDeath& death : expected_deaths()) BOOST_TEST_CONTEXT(machine << " " << death.mode) {
        const Outcome outcome = run_fixture(machine, death.mode);
        const Json report = only_report(outcome);
        // Whether a 32-bit overflow reaches a handler depends on the room that Wine leaves for one.
        BOOST_TEST(
            (outcome.status == death.status || (death.cause == "stack-overflow" && outcome.status == 0xfd)),
            outcome.status);
        BOOST_TEST(report["cause"] == death.cause);
        BOOST_TEST(report["fatal"] == (death.status != 0));
        check_says(text_of(report["description"]) + " " + text_of(report["message"]), death.reason);
        // A plain fault has nothing to add to its description.
        BOOST_TEST(contains_whole(text_of(report["message"]), death.reason.back()) ==
                       (death.mode != "handler_exits"),
                   report["message"]);
        BOOST_TEST(report["culprit"]["module"] == death.culprit);
        check_says(chains_in(report),
                   {death.function, death.place,
                    death.reaches_main ? death_place("main") : "overflow_in_thread", "BaseThreadInitThunk"});
      }
  }
}

BOOST_AUTO_TEST_CASE(an_exception_is_read_without_symbols_and_whatever_its_type) {
  const std::map<std::string, std::string> messages = {
      {"throw", "std::runtime_error: the save is damaged"},
      {"noexcept", "std::runtime_error: the save is damaged"},
      {"throw_own",
       "game::LevelError: level 9 has no exit, and this text is too long to be kept inside the string"},
      {"throw_int", "int"},
      {"abort_in_catch", "call to abort()"},
      {"raise", "raise() of a signal that has no handler"}};
  for (const std::string& machine : machines()) {
    for (const auto& [mode, message] : messages)
      BOOST_TEST(only_report(run_fixture(machine, mode, "--json", "deaths-stripped.exe"))["message"] ==
                 message);
  }
}

BOOST_AUTO_TEST_CASE(a_crash_handler_hides_nothing) {
  for (const std::string& machine : machines()) {
    for (const auto& [mode, status] :
         {std::pair("fault", 5), {"filter_returns", 5}, {"filter_exits", 1}, {"filter_waits", 6}})
      BOOST_TEST_CONTEXT(machine << " " << mode) {
        const Outcome outcome = run_fixture(machine, mode);
        const Json report = only_report(outcome);
        BOOST_TEST(outcome.status == status);
        BOOST_TEST(report["code"] == "0xc0000005");
        BOOST_TEST(report["culprit"]["kind"] == "program");
        BOOST_TEST(chain_of(report["stack"].at(0)) == "fault " + death_place("fault"));
        check_says(chains_in(report), {"die", death_place("main")});
        BOOST_TEST(outcome.out == "");
      }
  }
}

BOOST_AUTO_TEST_CASE(a_large_frame_is_not_blamed_on_a_small_recursion) {
  for (const std::string& machine : machines())
    check_says(text_of(only_report(run_fixture(machine, "large_frame"))["message"]),
               {"No recursion", "fill_large_frame"});
}

BOOST_AUTO_TEST_CASE(a_fault_that_the_loader_catches_is_explained) {
  for (const std::string& machine : machines()) {
    const Outcome outcome = run_fixture(machine, "", "--json", "importer.exe");
    BOOST_TEST(outcome.status == 5);
    BOOST_TEST(
        chains_in(only_report(outcome)).starts_with("DllMain " + death_place("DllMain", "faulting_dll.cpp")),
        outcome.err);
    BOOST_TEST(only_report(outcome)["culprit"]["module"] == "faulting.dll");
    for (const Tool tool : {Tool::gdb, Tool::lldb}) {
      Debugging session(tool, Debugging::Launcher{game_file(machine, "importer.exe")});
      check_says(session.resume("run"), {"write to 0x0", "DllMain", "SIGABRT"});
      session.begin(tool == Tool::gdb ? "kill" : "process kill");
    }
  }
}

BOOST_AUTO_TEST_CASE(a_child_is_followed_past_its_launchers_end) {
  for (const std::string& machine : machines()) {
    const Outcome outcome =
        run_fixture(machines().front(), "spawn " + game_file(machine, "deaths.exe") + " late", "");
    BOOST_TEST(outcome.status == 5);
    check_says(outcome.err, {"Summary: crash by access violation", "deaths.exe", death_place("fault")});
  }
}

BOOST_AUTO_TEST_CASE(a_healthy_program_is_left_alone) {
  const std::string report =
      run("WINEDEBUG=+seh,+loaddll wine " + game_file("x86_64", "game.exe") + " eng.dll 2>&1").out;
  BOOST_REQUIRE(contains(report, "Unhandled page fault"));
  for (const std::string& machine : machines()) {
    const Outcome survived = run_fixture(machine, "survive");
    BOOST_TEST(
        (survived.status == 20 && objects_in(survived.err).empty() && !contains(survived.err, "symres")),
        survived.err);
    const Outcome debugger = run_fixture(machine, "debugger");
    BOOST_TEST((debugger.status == 0 && debugger.out == "read MZ, debugged 0\r\n"),
               debugger.out << debugger.err);
    // It prints an old report and old traces.
    const std::string echo = game_file(machine, "deaths.exe") + " echo";
    const Outcome observed = run("WINEDEBUG=-all symres run " + echo, report);
    BOOST_TEST(observed.status == 0);
    BOOST_TEST(observed.err == run("WINEDEBUG=-all wine " + echo, report).err);
    BOOST_TEST(contains(observed.err, ":trace:seh:"));
  }
}

BOOST_AUTO_TEST_CASE(the_program_keeps_its_terminal) {
  Conversation terminal(fmt::format("script -qec 'stty -icrnl; symres run {} echo q' /dev/null",
                                    game_file(machines().front(), "deaths.exe")));
  terminal.await("@");
  // The program reads nothing before the line ends, so this is the echo.
  terminal.say("z");
  terminal.await("z");
  terminal.say("q\r");
  terminal.await("#");
}

BOOST_AUTO_TEST_CASE(the_prefix_is_not_touched_and_no_dialog_appears) {
  const std::string key = R"('HKCU\Software\Wine\WineDbg')";
  must("wine reg add " + key + " /v ShowCrashDialog /t REG_DWORD /d 1 /f");
  const Outcome during = run("symres run reg query " + key);
  const Outcome crash = run_fixture(machines().front(), "fault");
  const Outcome after = run("wine reg query " + key);
  must("wine reg add " + key + " /v ShowCrashDialog /t REG_DWORD /d 0 /f");
  BOOST_TEST(contains_whole(during.out, "0x1"), during.out << during.err);
  BOOST_TEST(after.out == during.out);
  BOOST_TEST(crash.status == 5);
}

BOOST_AUTO_TEST_CASE(the_program_goes_on_unharmed_if_symres_is_killed) {
  Conversation observed(
      fmt::format("symres run {} echo q 2>&1", game_file(machines().front(), "deaths.exe")));
  observed.await("@");
  BOOST_REQUIRE(must(fmt::format("cat /proc/{}/comm", observed.pid())) == "symres\n");
  ::kill(observed.pid(), SIGKILL);
  observed.say("still here\nq");
  observed.await("still here");
  observed.await("%");
}

BOOST_AUTO_TEST_SUITE_END()
}  // namespace symres::test
