#include "tests/support/shown_stacks.hpp"

// The checks that other suites rely on must be able to fail.
namespace symres::test {
BOOST_AUTO_TEST_SUITE(stack_checks_suite)

BOOST_AUTO_TEST_CASE(a_stack_matches_only_whole_and_in_order) {
  const Strings texts = {
      "(gdb) #0  0x01 in Sleep (t=1) at dlls/sync.c:268\n#1  <signal handler called>\n"
      "#2  0x02 in by_pdb::forward (next=0x1 <f(int)>) at /a/link.cpp:14\n#3  enter () at /a/link.cpp:15\n",
      "  * frame #0: 0x01 kernelbase.dll`Sleep(t=1) at sync.c:268:5\n    frame #1: 0x03 ntdll.dll`f + 4\n"
      "    frame #2: 0x02 pdb.dll`::enter(int) [inlined] by_pdb::forward(next=(a.exe`f at a.c:1)) at "
      "link.cpp:14:3\n"
      "    frame #3: 0x02 pdb.dll`::enter(int) at link.cpp:15:9 [opt]\n",
      "  * frame #0: 0x01 kernelbase.dll`Sleep@4 at sync.c:268\n    frame #1: 0x03\n"
      "    frame #2: 0x02 pdb.dll`by_pdb::forward at link.cpp:14 [opt] [inlined]\n"
      "    frame #3: 0x02 pdb.dll`enter at link.cpp:15\n",
      "  #0 win32 0x01  kernelbase.dll!Sleep+0x2c at sync.c:268\n"
      "  #1 unix  0x03  ntdll.so!sub_3caf4+0x17a\n"
      "  #2 win32 0x02  by_pdb::forward at a/link.cpp:14 [inlined]\n"
      "                 pdb.dll!enter+0x9 at a/link.cpp:15\n  End: the thread starts here\n"};
  for (const std::string& text : texts) BOOST_TEST_CONTEXT(text) {
      const Strings inner = {"Sleep", kForeignFrames, "by_pdb::forward link.cpp:14"};
      const auto ends_with = [&](const Strings& outer) {
        return is_stack(stacks_in(text).at(0), {join(inner, " < "), join(outer, " < ")});
      };
      BOOST_TEST(ends_with({"enter link.cpp:15"}));
      BOOST_TEST(ends_with({"enter link.cpp", kMayStop, "main"}));
      for (const char* wrong :
           {"enter link.cpp:1", "enter ink.cpp:15", "ente", "enter < main", kForeignFrames})
        BOOST_TEST(!ends_with({wrong}), wrong);
      BOOST_TEST(!ends_with({kMayStop, "main"}));
      for (const Strings& wrong :
           {inner, Strings{"Sleep", "by_pdb::forward", "enter"}, Strings{"Sleep", kForeignFrames, "enter"},
            Strings{"by_pdb::forward", "enter"}})
        BOOST_TEST(!is_stack(stacks_in(text).at(0), wrong), join(wrong, " < "));
    }
}

BOOST_AUTO_TEST_CASE(a_phrase_is_not_found_inside_a_longer_one) {
  BOOST_TEST(contains_whole("a.c:15 a.c:1", "a.c:1"));
  BOOST_TEST(contains_whole("x!f+0x3", "!f+"));
  BOOST_TEST(!contains_whole("a.c:15 data.c:1", "a.c:1"));
}

BOOST_AUTO_TEST_SUITE_END()
}  // namespace symres::test
