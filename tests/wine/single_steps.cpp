#include "tests/support/debugging.hpp"

namespace symres::test {
BOOST_FIXTURE_TEST_SUITE(single_steps_suite, Scratch)

BOOST_AUTO_TEST_CASE(the_callers_are_right_at_every_instruction) {
  for (const char* dll : {"steps-gcc.dll", "steps-clang.dll"}) {
    Debugging session(Tool::gdb, fmt::format("--args {} {} {}", loader_for("x86_64"),
                                             game_file("x86_64", "steps.exe"), dll));
    session.run_to_crash();
    const std::string output = session.ask("source " SYMRES_SOURCE_DIR "/tests/oracles/single_step.py");
    BOOST_REQUIRE_MESSAGE(objects_in(output).size() == 1, output);
    const Json result = objects_in(output).front();
    BOOST_TEST((result["steps"] > 500 && result["wrong"] == 0), dll << ": " << output);
    BOOST_TEST_MESSAGE(dll << ": " << result);
    session.ask("kill");
  }
}

BOOST_AUTO_TEST_CASE(lldb_shows_no_false_caller_of_code_without_frame_pointers) {
  Debugging session(Tool::lldb, Debugging::Launcher{game_file("i686", "frameless.exe")});
  session.ask("breakpoint set --name stepped --skip-prologue false");
  session.resume("run");
  const std::string output =
      session.ask("script exec(open('" SYMRES_SOURCE_DIR "/tests/oracles/lldb_single_step.py').read())");
  BOOST_REQUIRE_MESSAGE(objects_in(output).size() == 1, output);
  const Json result = objects_in(output).front();
  BOOST_TEST((result["steps"] > 250 && result["wrong"].empty()), output);
  BOOST_TEST(result["cut_in"] == Json::array({"unbalanced(int)"}), output);
  BOOST_TEST_MESSAGE(result);
  session.ask("process kill");
}

BOOST_AUTO_TEST_SUITE_END()
}  // namespace symres::test
