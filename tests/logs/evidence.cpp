#include "tests/logs/samples.hpp"

namespace symres::test {
BOOST_FIXTURE_TEST_SUITE(evidence_suite, Samples)

BOOST_AUTO_TEST_CASE(each_kind_of_evidence_refuses_a_rebuilt_dll_and_chooses_the_right_one) {
  must("mkdir other; cp " + game_file("x86_64", "rebuilt/eng.dll") + " other");
  const std::string load =
      fill(R"(0024:trace:loaddll:build_module Loaded L"C:\\eng.dll" at {dll:016X}: native)"
           "\n");
  const std::string fault_line =
      fill("0024:trace:seh:dispatch_exception code=c0000005 flags=0 addr={pc:016X} ip=0\n");
  const std::string entry = must(
      R"(llvm-readobj-19 --unwind build/eng.dll | grep -A1 'StartAddress: _ZN3eng3sum' | grep -oP '\(0x40\K\w+')");
  const uint64_t begin = parse_hex(split(entry, "\n").at(0)).value_or(0);
  const uint64_t end = parse_hex(split(entry, "\n").at(1)).value_or(0);
  const Strings logs = {
      report(),
      load + fault_line +
          fmt::format("0024:trace:unwind:dump_unwind_info **** func {:04x}-{:04x}\n"
                      "0024:trace:unwind:dump_unwind_info unwind info at 0 flags 0 prolog 0x0 bytes function "
                      "{:016X}-{:016X}\n",
                      begin, end, kDll + begin, kDll + end),
      load +
          fmt::format(
              R"(0024:trace:module:map_image_into_view mapping L"\\??\\C:\\eng.dll" section .text at {:#x} off 600 size 1600 virt {:x} flags 60000020)"
              "\n",
              kDll + 0x1000, text_section_of("build/eng.dll").size) +
          fault_line,
      fill("=>0 {pc:#016x} sum+0x18() [Z:\\eng.cpp:26] in eng (0000000000000000)\nPE {dll:x}-{dll_end:x} "
           "Deferred eng\n"),
  };
  for (const std::string& log : logs) {
    BOOST_TEST_CONTEXT(log) {
      const Json refused = answers(log, "-s other").at(0);
      BOOST_TEST((refused["symbol"].is_null() && refused["reason"] == "wrong-file"), refused);
      const Json chosen = answers(log, "-s other -s build").at(0);
      BOOST_TEST((chain_of(chosen) == crash_chain() && chosen["match"] == "evidence"), chosen);
    }
  }
  // One return address can refuse a file, but too many builds have a call there for it to confirm one.
  const std::string call = load + fault_line + fill("0024:Call KERNEL32.Sleep(0) ret={ret1:x}\n");
  BOOST_TEST(answers(call, "-s other").at(0)["reason"] == "wrong-file");
  const Json chosen = answers(call, "-s other -s build").at(0);
  BOOST_TEST((chain_of(chosen) == crash_chain() && chosen["match"] == "unverified"), chosen);
  // Without evidence one file is a guess, and of two neither is.
  const std::string offset = fill("eng.dll+{fault:#x}\n");
  BOOST_TEST(answers(offset).at(0)["match"] == "unverified");
  BOOST_TEST(answers(offset, "-s other -s build").at(0)["symbol"].is_null());
}

BOOST_AUTO_TEST_CASE(stripping_changes_the_size_and_not_the_build) {
  must("mkdir shipped; x86_64-w64-mingw32-strip build/eng.dll -o shipped/eng.dll");
  const std::string of_unstripped = report();
  dll_size = std::stoull(must("llvm-readobj-19 -h shipped/eng.dll | grep -oP 'SizeOfImage: \\K.*'"));
  BOOST_TEST(chains(report(), "-s shipped -s build") == stack);
  BOOST_TEST(answers(of_unstripped, "-s shipped").at(2)["symbol"] == "eng_draw");
  dll_size += 0x5000;
  BOOST_TEST(contains(answers(report()).at(0)["detail"].get<std::string>(), "its size"));
}

BOOST_AUTO_TEST_CASE(a_junk_frame_at_the_end_of_a_walk_does_not_condemn_the_file) {
  const std::string junk = fill("  3 {pc:#016x} in eng (+{fault:#x}) (0000000000000000)\nModules:");
  BOOST_TEST(chains(replaced(report(), "Modules:", junk)).at(0) == crash_chain());
}

BOOST_AUTO_TEST_CASE(builtins_of_another_wine_are_refused) {
  const std::string ntdll = "/usr/lib/x86_64-linux-gnu/wine/x86_64-windows/ntdll.dll";
  const uint64_t pc = symbols_by("x86_64-w64-mingw32-nm", ntdll).at("RtlAllocateHeap") + 16;
  const std::string frame =
      fmt::format("=>0 {:#016x} in ntdll (+{:#x}) (0000000000000000)\n", pc, pc & 0xfffff);
  BOOST_TEST(answers(frame + "    Wine build: " + must("wine --version")).at(0)["symbol"] ==
             "RtlAllocateHeap");
  BOOST_TEST(answers(frame + "    Wine build: wine-3.0\n").at(0)["reason"] == "wrong-file");
  BOOST_TEST(answers("Proton: 1718000000 proton-9.0-2\n" + frame).at(0)["reason"] == "wrong-file");
}

BOOST_AUTO_TEST_CASE(files_are_found_through_the_prefix) {
  must(
      "mkdir -p prefix/drive_c/Games prefix/dosdevices; ln -s ../drive_c prefix/dosdevices/c:; mv build "
      "prefix/drive_c/Games/Demo");
  BOOST_TEST(chains(trace(), "--prefix prefix") == stack);
  BOOST_TEST(chains(replaced(trace(), "\\", ""), "--prefix prefix") == stack);
  const std::string threads = "Threads:\n00000120 (D) C:\\games\\demo\\game.exe\nSystem information:";
  BOOST_TEST(chains(replaced(report(), "System information:", threads), "--prefix prefix") == stack);
  BOOST_TEST(answers(report(), "--prefix prefix").at(0)["reason"] == "file-not-found");
}

BOOST_AUTO_TEST_SUITE_END()
}  // namespace symres::test
