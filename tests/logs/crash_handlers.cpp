#include "tests/logs/samples.hpp"
#include "tests/support/shown_stacks.hpp"

// The reports that engines, runtimes and Windows' debuggers write.
namespace symres::test {
namespace {

// Each report has the three frames of the game's crash.
std::map<std::string, std::string> native_reports() {
  return {
      {"Crash Logger",
       "Unhandled exception \"EXCEPTION_ACCESS_VIOLATION\" at 0x{pc:012X} eng.dll+{fault:07X}\n"
       "\nPROBABLE CALL STACK:\n"
       "\t[0] 0x{pc:012X}  eng.dll+{fault:07X}\n"
       "\t[1] 0x{ret1:012X}  eng.dll+{draw:07X} -> 4711+0x2C\ttest al, al\n"
       "\t[2] 0x{ret2:012X} game.exe+{play:07X}\n"
       "\nSTACK:\n\t[RSP+0  ] 0x{ret2:012X}     (void* -> game.exe+{play:07X})\n"},
      {"Dalamud",
       "Unhandled native exception occurred at eng.dll+{fault:X}\nCode: C0000005\n\nCall Stack\n{{\n"
       "  [0]\teng.dll+{fault:X}\n  [1]\teng.dll+{fault:X}\n  [2]\teng.dll+{draw:X}\n"
       "  [3]\tgame.exe+{play:X}\n}}\n\nRegisters\n{{\n  R10:\tgame.exe+1000\n}}\n"},
      {"Java",
       "#  EXCEPTION_ACCESS_VIOLATION (0xc0000005) at pc={pc:#018x}, pid=8, tid=12\n#\n"
       "# Problematic frame:\n# C  [eng.dll+{fault:#x}]\n#\n\n"
       "Native frames: (J=compiled Java code, j=interpreted, Vv=VM code, C=native code)\n"
       "C  [eng.dll+{fault:#x}]\nC  [eng.dll+{draw:#x}]\nC  [game.exe+{play:#x}]\n"
       "\n---------------  P R O C E S S  ---------------\n"},
      {"Godot",
       "CrashHandlerException: Program crashed with exception 0xC0000005\nDumping the backtrace.\n"
       "[0] eng.dll+{fault:#x}\n[1] eng.dll+{draw:#x}\n[2] game.exe+{play:#x}\n-- END OF BACKTRACE --\n"},
      {"Dr. MinGW",
       "game.exe caused an Access Violation at location {pc:016X} in module eng.dll Reading from location "
       "0000000000000000.\n\nAddrPC           Params\n"
       "{pc:016X} 0000000000000000 0000000000000001 0000000000000002  eng.dll!{fault:#x}\n"
       "{ret1:016X} 0000000000000000 0000000000000001 0000000000000002  eng.dll!{draw:#x}\n"
       "{ret2:016X} 0000000000000000 0000000000000001 0000000000000002  game.exe!{play:#x}\n"},
      {"WinDbg",
       "(10.20): Access violation - code c0000005 (!!! second chance !!!)\n0:000> k\n"
       " # Child-SP          RetAddr               Call Site\n"
       "00 00000000`0021fc00 {ret1:016x}     eng+{fault:#x}\n"
       "01 00000000`0021fc40 {ret2:016x}     eng+{draw:#x}\n"
       "02 00000000`0021fc80 00000000`00000000     game+{play:#x}\n"},
      {"minidump_stackwalk",
       "Crash reason:  EXCEPTION_ACCESS_VIOLATION_READ\nCrash address: 0x0\n\nThread 0\n"
       " 0  game.exe + 0x1000\n\nThread 1 (crashed)\n"
       " 0  eng.dll + {fault:#x}\n    Found by: given as instruction pointer in context\n"
       " 1  eng.dll + {draw_old:#x}\n    Found by: call frame info\n"
       " 2  game.exe + {play_old:#x}\n    Found by: call frame info\n"},
      {"Unreal",
       "<ErrorMessage>Unhandled Exception: EXCEPTION_ACCESS_VIOLATION reading address 0x00000000"
       "</ErrorMessage>\n<PCallStack>eng {dll:#018x} + {fault:x} eng {dll:#018x} + {draw:x} "
       "game {exe:#018x} + {play:x}</PCallStack>\n"},
      {"Unity",
       "Crash!!!\nC:\\g\\game.exe:game.exe ({exe:016X}), size: {exe_size} (result: 0), SymType: "
       "'-deferred-'\n"
       "C:\\g\\eng.dll:eng.dll ({dll:016X}), size: {dll_size} (result: 0), SymType: '-deferred-'\n"
       "========== OUTPUTTING STACK TRACE ==================\n\n"
       "0x{pc:016X} (eng) (function-name not available)\n0x{ret1:016X} (eng) (function-name not available)\n"
       "0x{ret2:016X} (game) (function-name not available)\n\n========== END OF STACKTRACE ===========\n"},
  };
}

struct NamedReport {
  std::string text;
  std::string cause;
  std::string message;
  Strings frames;  // The log's own names, files and lines
};

std::vector<NamedReport> named_reports() {
  return {
      {"thread 'io' panicked at src/save.rs:31:9:\nslot 3 is damaged\nstack backtrace:\n"
       "   0: game::save::load\n             at ./src/save.rs:31:9\n   1: game::main\n",
       "abort",
       "slot 3 is damaged, at src/save.rs:31:9",
       {"game::save::load ./src/save.rs:31", "game::main"}},
      {"panic: slot 3 is damaged\n\ngoroutine 1 [running]:\nmain.load(0x3)\n\tC:/src/save.go:31 +0x3e\n"
       "main.main()\n\tC:/src/main.go:8 +0x18\n\ngoroutine 2 [sleep]:\nmain.idle()\n\tC:/src/idle.go:4 "
       "+0x1\n",
       "abort",
       "slot 3 is damaged",
       {"main.load C:/src/save.go:31", "main.main C:/src/main.go:8"}},
      {"Unhandled exception. System.IO.IOException: The disk is full.\n"
       "   at Game.Save.Write(Int32 slot) in C:\\src\\Save.cs:line 31\n   at Game.Program.Main()\n",
       "managed-exception",
       "System.IO.IOException: The disk is full.",
       {"Game.Save.Write C:\\src\\Save.cs:31", "Game.Program.Main"}},
      {R"(0024:err:eventlog:ReportEventW L"Exception Info: System.IO.IOException: No \"slot\" is free.\r\n"
0024:err:eventlog:ReportEventW L"   at Game.Save.Write(Int32)\n"
0024:err:eventlog:ReportEventW L"Exception Info: System.TypeInitializationException\n"
0024:err:eventlog:ReportEventW L"   at Game.Program.Main()\n"
)",
       "managed-exception",
       "System.IO.IOException: No \"slot\" is free.",
       {"Game.Save.Write", "Game.Program.Main"}},
      {"Exception in thread \"main\" java.lang.IllegalStateException: no slot\n"
       "\tat game.Save.write(Save.java:31)\n\tat game.Main.main(Main.java:8)\n",
       "managed-exception",
       "java.lang.IllegalStateException: no slot",
       {"game.Save.write Save.java:31", "game.Main.main Main.java:8"}},
      {"LogWindows: Error: Assertion failed: Slot < 3 [File:D:\\src\\Save.cpp] [Line: 31]\n"
       "LogWindows: Error: [Callstack] 0x00007ff6c2d417a3 Absent.exe!FSave::Load() [D:\\src\\Save.cpp:31]\n"
       "LogWindows: Error: [Callstack] 0x00007ff6c2d40b5e Absent.exe!UnknownFunction []\n",
       "assertion",
       "Slot < 3, at D:\\src\\Save.cpp:31",
       {"FSave::Load D:\\src\\Save.cpp:31", ""}},
  };
}

// These are the rarer wordings of the same writers.
std::vector<NamedReport> rarer_reports() {
  return {
      {"thread 'main' panicked at 'assertion failed: `(left == right)`\n  left: `1`,\n right: `2`', "
       "src/a.rs:4:5\n"
       "stack backtrace:\n   0: a::main\n",
       "abort",
       "assertion failed: `(left == right)` left: `1`, right: `2`, at src/a.rs:4:5",
       {"a::main"}},
      {"fatal error: stack overflow\n\nruntime stack:\nruntime.newstack()\n\tC:/go/stack.go:11 +0x5\n\n"
       "goroutine 1 [running]:\nmain.descend()\n\tC:/src/main.go:5 +0x1d\n",
       "stack-overflow",
       "",
       {"main.descend C:/src/main.go:5"}},
      {"Fatal error. System.AccessViolationException: No access.\n   bei Game.Draw() in C:\\a.cs:Zeile 5.\n",
       "managed-exception",
       "System.AccessViolationException: No access.",
       {"Game.Draw C:\\a.cs:5"}},
      {"Process terminated. No slot.\n   at Game.Quit()\n", "abort", "No slot.", {"Game.Quit"}},
      {"Stack overflow.\nRepeat 900 times:\n------\n   at Game.Descend()\n------\n   at Game.Main()\n",
       "stack-overflow",
       "",
       {"Game.Descend", "Game.Main"}},
      {"#  Internal Error (runtime.cpp:83), pid=32, tid=36\n#\nNative frames: (C=native code)\n"
       "V  [jvm.dll+0x3a1234]  JVM_Halt+0x21f00\n",
       "abort",
       "Internal Error, at runtime.cpp:83",
       {"JVM_Halt+0x21f00"}},
      {"Unhandled exception \"EXCEPTION_BREAKPOINT\" at 0x7FF9867018CB Mod.dll+00F18CB\nPROBABLE CALL "
       "STACK:\n"
       "\t[0] 0x7FF9867018CB Mod.dll+00F18CB\tint3 |  C:\\e.h:53 Foo::get (mangled: ?get@Foo@@QEBAHXZ))\n",
       "exception",
       "",
       {"Foo::get C:\\e.h:53"}},
      {"0x000000002F00CDEF (Mono JIT Code) Save:Load (int)\n0x0000000140A2EF6C (Absent) [c:\\u\\run.cpp:8] "
       "invoke\n"
       "\n========== END OF STACKTRACE ===========\n",
       "exception",
       "",
       {"Save:Load (int)", "invoke c:\\u\\run.cpp:8"}},
  };
}

Strings damages() {
  return {"cat",
          "sed 's/^/> > /'",
          "sed 's/^/    /'",
          "sed 's/^/app-1  | 2024-01-02T03:04:05Z [Wine STDERR] /'",
          "expand",
          "sed 's/$/\\r/'",
          "iconv -t UTF-16",
          "sed G",
          "sed 'a 0130:fixme:d3d:wined3d_guess_card No card selector available.'"};
}

std::string logged_words(const Json& frame) {
  std::string words = frame["logged_name"].is_null() ? "" : frame["logged_name"].get<std::string>();
  if (!frame["logged_file"].is_null())
    words += fmt::format(" {}:{}", frame["logged_file"].get<std::string>(), frame["logged_line"].get<int>());
  return words;
}

std::vector<Json> summaries(const std::string& log) {
  return objects_in(must("symres annotate --summary --json -s build", log));
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(crash_handlers_suite, Samples)

BOOST_AUTO_TEST_CASE(each_native_stack_resolves_however_it_was_pasted) {
  for (const auto& [writer, text] : native_reports()) {
    for (const std::string& damage : damages()) BOOST_TEST_CONTEXT(writer << ", " << damage) {
        const std::vector<Json> found = summaries(must(damage, fill(text)));
        BOOST_TEST(found.size() == 1);
        if (found.empty() || found[0]["culprit"].is_null()) BOOST_FAIL("it has no culprit");
        Strings chains;
        for (const Json& frame : found[0]["stack"]) chains.push_back(chain_of(frame));
        BOOST_TEST(chains == stack, join(chains, "\n"));
        BOOST_TEST((found[0]["cause"] == "exception" && found[0]["fatal"] == true));
        BOOST_TEST((found[0]["culprit"]["module"] == "eng.dll" && found[0]["culprit"]["kind"] == "library"));
      }
  }
}

BOOST_AUTO_TEST_CASE(what_a_log_names_is_kept_as_its_own_word) {
  std::vector<NamedReport> reports = named_reports();
  std::ranges::move(rarer_reports(), std::back_inserter(reports));
  for (const NamedReport& report : reports) {
    for (const std::string& damage : damages()) BOOST_TEST_CONTEXT(report.frames[0] << ", " << damage) {
        const std::vector<Json> found = summaries(must(damage, report.text));
        BOOST_TEST(found.size() == 1);
        if (found.empty()) continue;
        Strings words;
        for (const Json& frame : found[0]["stack"]) {
          words.push_back(logged_words(frame));
          BOOST_TEST(frame["symbol"].is_null());
        }
        BOOST_TEST(words == report.frames, join(words, "\n"));
        BOOST_TEST(found[0]["cause"] == report.cause);
        BOOST_TEST(found[0]["message"] == (report.message.empty() ? Json() : Json(report.message)));
      }
  }
}

BOOST_AUTO_TEST_CASE(a_report_that_is_cut_anywhere_gives_no_wrong_name) {
  constexpr size_t kStride = 11;
  for (const auto& [writer, text] : native_reports()) {
    const std::string log = fill(text);
    for (size_t size = 1; size < log.size(); size += kStride) {
      for (const Json& summary : summaries(log.substr(0, size))) {
        for (const Json& frame : summary["stack"]) {
          BOOST_TEST((frame["symbol"].is_null() || std::ranges::count(stack, chain_of(frame)) == 1),
                     writer << " cut at " << size << " gave " << chain_of(frame));
        }
      }
    }
  }
}

BOOST_AUTO_TEST_CASE(a_broken_frame_leaves_the_crash) {
  for (const std::string frame : {"[0][", "[0][P", "[0] 140001000 (a - b+10)"})
    BOOST_TEST(summaries("CrashHandlerException: Program crashed\n" + frame).size() == 1, frame);
}

BOOST_AUTO_TEST_CASE(only_the_thread_that_has_crashed_is_blamed) {
  const auto stack_in = [](const std::string& module) {
    return " # Child-SP RetAddr Call Site\n00 00000000`0014f000 00000000`00000000 " + module + "!f+0x14\n";
  };
  const Json summary =
      summaries(
          "(20.24): Access violation - code c0000005 (!!! second chance !!!)\n"
          "   0  Id: 20.30 Suspend: 1 Teb: 00300000 Unfrozen\n" +
          stack_in("idle") + "#  1  Id: 20.24 Suspend: 1 Teb: 00302000 Unfrozen\n" + stack_in("bad"))
          .at(0);
  BOOST_TEST((summary["stack"].size() == 1 && summary["culprit"]["module"] == "bad"), summary);

  const Json start =
      summaries("(20.24): Break instruction exception - code 80000003 (first chance)\n" + stack_in("idle"))
          .at(0);
  BOOST_TEST((start["cause"] == "unknown" && start["fatal"] == false && start["culprit"].is_null()), start);
  BOOST_TEST(summaries("thread 'worker' panicked at a.rs:4:5:\nno slot\n").at(0)["fatal"] == false);
  BOOST_TEST(summaries("<ErrorMessage>Ensure condition failed: a [File:a.cpp] [Line: 2]</ErrorMessage>\n"
                       "<PCallStack>Game 0x0000000140000000 + 1234</PCallStack>\n")
                 .empty());
}

BOOST_AUTO_TEST_CASE(the_base_of_godots_own_program_is_given) {
  const std::string log = fmt::format(
      "CrashHandlerException: Program crashed\nDumping the backtrace. Please include this.\n"
      "[1] {:x} (main+{:x}) - no debug info in PE/COFF executable\n",
      0x7ff612340000 + in_play, in_play);
  BOOST_TEST(contains(summaries(log).at(0)["advice"].get<std::string>(), "-e FILE@7ff612340000."));
  BOOST_TEST(chains(log, "-e build/game.exe@7ff612340000") == Strings{stack[2]});
}

BOOST_AUTO_TEST_CASE(a_full_stop_is_no_part_of_a_modules_name) {
  const Json summary =
      summaries("a.exe caused an Integer division by zero at location 00401234 in module My Game.exe.\n")
          .at(0);
  BOOST_TEST((summary["culprit"]["module"] == "My Game.exe" && summary["code"] == "0xc0000094"), summary);
}

BOOST_AUTO_TEST_CASE(a_direct3d_dll_is_a_translation_only_under_wine) {
  const std::string report =
      "Crash reason:  EXCEPTION_ACCESS_VIOLATION_READ\nThread 0 (crashed)\n 0  d3d11.dll + 0x4c1d7\n";
  BOOST_TEST(summaries(report).at(0)["culprit"]["kind"] == "library");
  BOOST_TEST(summaries("info:  DXVK: v2.4\n" + report).at(0)["culprit"]["kind"] == "translation");
}

BOOST_AUTO_TEST_CASE(unitys_heading_names_the_module_of_a_crash_without_a_stack) {
  const Json summary =
      summaries("mono.dll caused an Access Violation (0xc0000005)\n  in module mono.dll at 0033:216e1ae8.\n")
          .at(0);
  BOOST_TEST((summary["culprit"]["module"] == "mono.dll" && summary["stack"].empty()), summary);
}

BOOST_AUTO_TEST_CASE(a_sanitizers_frames_with_source_positions_keep_their_places) {
  const Json frames =
      summaries(
          R"(==77==ERROR: AddressSanitizer: heap-use-after-free on address 0x1200 at pc 0x7ff610001050 bp 0x0 sp 0x0
READ of size 4 at 0x1200 thread T0
    #0 0x7ff610001050 in Loom::weave(int, char) C:\My Code\loom.cpp:40:3
    #1 0x7ffb20001200  (C:\apps\spool.dll+0x180001200)
    #2 0x7ff610002000 in main C:\My Code\main.cpp:9
)")
          .at(0)["stack"];
  BOOST_REQUIRE(frames.size() == 3);
  BOOST_TEST(frames[0]["logged_name"] == "Loom::weave(int, char)");
  BOOST_TEST((frames[1]["module"] == "spool.dll" && frames[2]["logged_name"] == "main"), frames);
}

BOOST_AUTO_TEST_CASE(go_keeps_a_frame_without_a_file_and_the_name_of_a_method) {
  const Json summary = summaries(
                           "panic: no yarn\n\ngoroutine 1 [running]:\nloom._Cfunc_spin(0x1)\n\t??:0 +0x5a\n"
                           "loom.(*Wheel).Turn(0x2)\n\tC:/loom/wheel.go:31 +0x48\n")
                           .at(0);
  BOOST_TEST(summary["signature"] == "fatal-error (no yarn) in loom._Cfunc_spin < loom.(*Wheel).Turn");
}

BOOST_AUTO_TEST_CASE(the_details_of_windows_crash_dialog_give_the_place) {
  const Json summary = summaries(
                           "  Problem Event Name:\tAPPCRASH\n  Fault Module Name:\tloom.dll\n"
                           "  Fault Module Timestamp:\t5f00aa11\n  Exception Code:\tc0000005\n"
                           "  Exception Offset:\t00012a40\n")
                           .at(0);
  BOOST_TEST((summary["code"] == "0xc0000005" && summary["culprit"]["module"] == "loom.dll" &&
              summary["stack"][0]["offset"] == "0x12a40"),
             summary);
}

BOOST_AUTO_TEST_CASE(the_end_of_a_stack_names_no_culprit_and_no_bug) {
  const Json summary =
      summaries(
          "0x6C994849 (mono-2.0-bdwgc) mono_runtime_invoke\n0x78D85A1E (UnityPlayer) UnityMain\n\n"
          "========== END OF STACKTRACE ===========\n")
          .at(0);
  BOOST_TEST((summary["culprit"].is_null() && summary["signature"] == "unknown"), summary);
  BOOST_TEST((summary["cause"] == "exception" && summary["fatal"] == true), summary);
}

BOOST_AUTO_TEST_CASE(each_error_of_a_sanitizer_is_a_kind_of_its_own) {
  const std::map<std::string, std::string> kinds = {
      {"heap-use-after-free on address 0x1200 at pc 0x7ff610001050 bp 0x0 sp 0x0", "heap-use-after-free"},
      {"attempting double-free on 0x1200 in thread T0:", "double-free"},
      {"attempting free on address which was not malloc()-ed: 0x1200 in thread T0", "bad-free"},
      {"negative-size-param: (size=-1)", "negative-size-param"},
      {"SEGV on unknown address 0x000000000008 (pc 0x7ff610001050 bp 0x0 sp 0x0 T0)", "access-violation"},
      {"access-violation on unknown address 0x000000000008 (pc 0x7ff610001050 bp 0x0)", "access-violation"},
      {"stack-overflow on address 0x1200 (pc 0x7ff610001050 bp 0x0 sp 0x0 T0)", "stack-overflow"}};
  for (const auto& [words, kind] : kinds) {
    const Json summary =
        summaries("==77==ERROR: AddressSanitizer: " + words +
                  "\n    #0 0x7ffb30001200  (C:\\apps\\clang_rt.asan_dynamic-x86_64.dll+0x180001200)\n"
                  "    #1 0x7ffb20001200  (C:\\apps\\spool.dll+0x180001200)\n")
            .at(0);
    BOOST_TEST(summary["signature"].get<std::string>().starts_with(kind + " in spool+"), summary);
    BOOST_TEST(summary["culprit"]["module"] == "spool.dll");
  }
}

BOOST_AUTO_TEST_CASE(a_leak_is_no_crash_and_an_access_is_kept) {
  const std::string frame = "    #0 0x7ffb20001200  (C:\\apps\\spool.dll+0x180001200)\n";
  BOOST_TEST(summaries("==7==ERROR: LeakSanitizer: detected memory leaks\n" + frame).at(0)["fatal"] == false);
  check_says(
      must("symres annotate --summary",
           "==7==ERROR: AddressSanitizer: heap-buffer-overflow on address 0x1200 at pc 0x7ffb20001200\n"
           "WRITE of size 8 at 0x1200 thread T0\n" +
               frame),
      {"write of size 8"});
}

BOOST_AUTO_TEST_CASE(a_function_in_a_players_summary_rejects_another_build) {
  const uint64_t start = symbols_by("x86_64-w64-mingw32-nm", "build/eng.dll").at("eng_draw") - kLinked;
  const auto symbol_with = [&](const std::string& name, uint64_t its_start) {
    return summaries(fmt::format("Summary: crash by divide by zero (thread 0024 of game.exe)\n"
                                 "  #0 win64 {:#x}  eng.dll+{:#x}\n  #1 win64 {:#x}  eng.dll!{}+{:#x}\n",
                                 kDll + fault, fault, kDll + in_draw, name, in_draw - its_start))
        .at(0)["stack"]
        .at(1)["symbol"];
  };
  BOOST_TEST(symbol_with("eng_draw", start) == "eng_draw");
  BOOST_TEST(symbol_with(fmt::format("sub_{:x}", start), start) == "eng_draw");
  BOOST_TEST(symbol_with("renamed", start).is_null());
  BOOST_TEST(symbol_with("eng_draw", start - 0x20).is_null());
  BOOST_TEST(symbol_with(fmt::format("sub_{:x}", start - 0x20), start - 0x20).is_null());
}

BOOST_AUTO_TEST_CASE(a_heading_gives_what_it_has) {
  BOOST_TEST(summaries("C:\\My Games\\Old Loom.exe caused an Access Violation at location 6c347000\n")
                 .at(0)["context"]["game"] == "Old Loom.exe");
  BOOST_TEST(summaries("CrashHandlerException: Program crashed with signal 11\n").at(0)["signature"] ==
             "access-violation");
  for (const std::string start : {"thread '<main>'", "<main>'"}) {
    const Json panic = summaries(start + " panicked at 'no yarn', src\\loom.rs:7\n").at(0);
    BOOST_TEST((panic["fatal"] == true && panic["message"] == "no yarn, at src\\loom.rs:7"), panic);
  }
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace symres::test
