#include "core/base/byte_writer.hpp"
#include "tests/support/debugging.hpp"
#include "tests/support/dump_editor.hpp"
#include "tests/support/shown_stacks.hpp"

namespace symres::test {
namespace {

std::string dumper_place(const std::string& mark) {
  return fmt::format("dumper.cpp:{}", marked_line(mark, "chain/dumper.cpp"));
}

// Runs a fixture in the folder "build" until it has written its dump, and moves that to crash.dmp.
void write_dump(const std::string& machine, const std::string& program, const std::string& arguments) {
  must(fmt::format(
      "rm -rf build && mkdir build && cd build && cp {}/{{{}.*,dwarf.dll,pdb.*,stripped.dll,msvc.*}} . && "
      "{} {}.exe {} && mv *.dmp ../crash.dmp",
      game_file(machine, ""), program, loader_command(machine), program, arguments));
}

Json summary_of_dump(const std::string& options) {
  return Json::parse(must("symres annotate --json " + options));
}

Strings in_stack(const Json& report, const std::string& key) {
  Strings values;
  for (const Json& frame : report["stack"]) values.push_back(frame[key].is_null() ? "" : frame[key]);
  return values;
}

void in_each_debugger(const std::string& words, const std::function<void(Debugging&)>& check) {
  for (const Tool tool : {Tool::gdb, Tool::lldb})
    BOOST_TEST_CONTEXT((tool == Tool::gdb ? "GDB " : "LLDB ") << words) {
      Debugging session(tool, Debugging::Launcher{words});
      check(session);
    }
}

void check_is_not_in_dump(Debugging& session, const std::string& variable) {
  const std::string text = session.ask("p " + variable);
  BOOST_TEST(contains(text, session.is_gdb() ? "Cannot access memory" : "error: "), text);
}

// LLDB would like to keep an expression's own variables there.
void check_low_addresses_are_missing(Debugging& session) {
  for (const std::string address : {"0", "8", "0x1000", "0x2004", "0xfff0"})
    check_is_not_in_dump(session, "*(int*)" + address);
  check_says(session.ask("p 6000 + 1"), {"6001"});
}

// Wine 8 records the registers of the crash for the thread that writes a dump, and later ones its own.
bool records_writers_registers() { return !must("wine --version").starts_with("wine-8."); }

}  // namespace

BOOST_FIXTURE_TEST_SUITE(dumps_suite, Scratch)

BOOST_AUTO_TEST_CASE(both_debuggers_show_the_whole_chain) {
  for (const std::string& machine : machines()) BOOST_TEST_CONTEXT(machine) {
      write_dump(machine, "chain", "dump");
      in_each_debugger("-c crash.dmp", [](Debugging& session) {
        const std::string stack = session.ask("bt");
        check_says(stack,
                   {"fault", "on_apc", "on_message", "open_window", "stripped.dll", "into_stripped",
                    "by_pdb::forward", "into_pdb", "by_dwarf::forward", "main", "BaseThreadInitThunk"});
        BOOST_TEST((!contains(stack, "lacks") && !contains(replaced(stack, "exception.c:", ""), "xception")),
                   stack);
        // A dispatcher's arguments are found from its own frame, though its caller is not.
        BOOST_TEST((!contains(stack, "KiUserCallbackDispatcher (id=0,") && !contains(stack, "func=0x0)")),
                   stack);
        check_says(session.ask(session.is_gdb() ? "list" : "frame select 0"), {"@fault"});
      });
    }
}

BOOST_AUTO_TEST_CASE(a_debugger_gets_locals_and_constants_but_no_initial_value) {
  for (const std::string& machine : machines()) BOOST_TEST_CONTEXT(machine) {
      write_dump(machine, "dumper", "fault small");
      must("gzip -c crash.dmp > crash.dmp.gz");
      for (const std::string dump : {"crash.dmp", "crash.dmp.gz"}) {
        in_each_debugger("-c " + dump, [](Debugging& session) {
          check_says(session.ask("p damage") + session.ask("p angle") + session.ask("p kItems"),
                     {"1234", "2.5", "\"sword\"", "\"shield\""});
          check_is_not_in_dump(session, "lives");
          check_is_not_in_dump(session, "coins");
          check_says(session.ask(session.is_gdb() ? "p player" : "target variable player"),
                     {session.is_gdb() ? "Cannot access memory" : "<not in the dump>"});
          check_says(session.ask("up"), {"play", dumper_place("play")});
          check_says(session.ask("p level"), {"77"});
          BOOST_TEST(!contains(session.ask("p mode"), "\"\""));
          session.ask(session.is_gdb() ? "thread 2" : "thread select 2");
          check_says(session.ask("bt"), {"stream_music"});
        });
      }
      write_dump(machine, "dumper", "fault full");
      in_each_debugger("-c crash.dmp", [](Debugging& session) {
        check_says(session.ask("p lives") + session.ask("p coins") + session.ask("p damage") +
                       session.ask("p dump_kind"),
                   {"41", "500", "1234", "\"full\""});
        check_low_addresses_are_missing(session);
      });
    }
}

BOOST_AUTO_TEST_CASE(a_large_dump_gives_the_same_values_without_being_copied) {
  for (const std::string& machine : machines()) BOOST_TEST_CONTEXT(machine) {
      write_dump(machine, "dumper", "fault full");
      must("truncate -s +1G crash.dmp");
      in_each_debugger("-c crash.dmp", [](Debugging& session) {
        check_says(session.ask("bt"), {"fault", "play", "main"});
        check_says(session.ask("p lives + 0") + session.ask("p coins") + session.ask("p damage") +
                       session.ask("p dump_kind") + session.ask("p kItems"),
                   {"41", "500", "1234", "\"full\"", "\"sword\""});
        check_low_addresses_are_missing(session);
      });
      // This stands in for the debugger, which inherits the core, and says how much memory that takes.
      write_file("blocks", "#!/bin/sh\nfind /proc/$$/fd -lname '*symres-dump*' -exec stat -L -c %b {} +\n");
      const std::string blocks = must("chmod +x blocks && SYMRES_LLDB=$PWD/blocks symres lldb -c crash.dmp");
      BOOST_TEST(std::stoull(blocks) * 512 < (uint64_t{64} << 20));
    }
}

BOOST_AUTO_TEST_CASE(a_null_call_has_its_callers_and_the_writer_has_no_copy_of_them) {
  for (const std::string& machine : machines()) BOOST_TEST_CONTEXT(machine) {
      write_dump(machine, "dumper", "null threaded");
      const std::string threads = must("symres bt --all -c crash.dmp");
      check_says(threads, {records_writers_registers() ? "write_dump" : "no registers"});
      BOOST_TEST((threads.find(dumper_place("null")) == threads.rfind(dumper_place("null")) &&
                  !contains(threads, "same stack")),
                 threads);
      check_says(threads, {dumper_place("null")});
      in_each_debugger("-c crash.dmp", [](Debugging& session) {
        check_says(session.ask("bt"), {"play", "main", "BaseThreadInitThunk"});
        check_says(session.ask("x/1xw 8"), {session.is_gdb() ? "Cannot access memory" : "error"});
        check_low_addresses_are_missing(session);
      });
      must("mv build/dumper.dll away");
      in_each_debugger("-c crash.dmp", [](Debugging& session) {
        const std::string stack = session.ask("bt");
        check_says(stack, {"dumper.dll", "main", "BaseThreadInitThunk"});
        // The call that found `play` has left its return address in the frame of `play`.
        BOOST_TEST(!contains(stack, "get_proc_address"), stack);
      });
    }
}

BOOST_AUTO_TEST_CASE(a_dump_with_memory_in_very_many_pieces_opens) {
  constexpr uint32_t kPieces = 40000;
  constexpr uint64_t kFirst = 0x50000000;
  write_dump("x86_64", "dumper", "fault small");
  DumpEditor dump("crash.dmp");
  ByteWriter list;
  list.u32(kPieces);
  for (uint32_t i = 0; i < kPieces; ++i)
    list.u64(kFirst + (uint64_t{i} * 16)).u32(4).u32(dump.append(ByteWriter().u32(i).bytes()));
  dump.add_stream(5, list.bytes());
  dump.save("crash.dmp");
  in_each_debugger("-c crash.dmp", [](Debugging& session) {
    check_says(session.ask("bt"), {"fault", "play", "main"});
    check_says(session.ask(fmt::format("p *(int*){}", kFirst + (39999 * 16))), {"39999"});
    check_is_not_in_dump(session, fmt::format("*(int*){}", kFirst + 8));
    check_is_not_in_dump(session, fmt::format("*(int(*)[2]){}", kFirst + 16));
    check_says(session.ask(fmt::format("x/1xw {}", kFirst + 32)), {"0x00000002"});
    const std::string partial = session.ask(fmt::format("x/2xw {}", kFirst + 32));
    check_says(partial, {session.is_gdb() ? "Cannot access memory" : "only the first 4 of these 8 bytes"});
    BOOST_TEST(!contains(partial, "0x00000000"), partial);
  });
}

BOOST_AUTO_TEST_CASE(a_32_bit_dump_past_the_reach_of_a_core_is_refused) {
  write_dump("i686", "dumper", "fault small");
  must("truncate -s +4G crash.dmp");
  for (const std::string debugger : {"gdb", "lldb"})
    check_says(run("symres " + debugger + " -c crash.dmp").err, {"crash.dmp", "4 GiB"});
  check_says(must("symres bt -c crash.dmp"), {"fault", "play", "main"});
}

BOOST_AUTO_TEST_CASE(a_value_may_lie_in_two_pieces_of_a_large_dump) {
  write_dump("x86_64", "dumper", "fault small");
  DumpEditor dump("crash.dmp");
  const uint64_t second = dump.append(ByteWriter().u64(222).u64(0).bytes());
  const uint64_t first = dump.append(ByteWriter().u64(111).bytes());
  dump.add_stream(
      5, ByteWriter().u32(2).u64(0x50000000).u32(8).u32(first).u64(0x50000008).u32(8).u32(second).bytes());
  dump.save("crash.dmp");
  must("truncate -s +1G crash.dmp");
  in_each_debugger("-c crash.dmp", [](Debugging& session) {
    check_says(session.ask("p *(long long(*)[2])0x50000000"), {"111", "222"});
  });
}

BOOST_AUTO_TEST_CASE(a_frame_keeps_its_variables_when_the_dump_lacks_its_return_address) {
  for (const std::string& machine : machines()) BOOST_TEST_CONTEXT(machine) {
      write_dump(machine, "dumper", "fault small");
      const std::string whole = Debugging(Tool::gdb, Debugging::Launcher{"-c crash.dmp"}).ask("p &damage");
      const uint64_t end = std::stoull(whole.substr(whole.rfind("0x")), nullptr, 16) + 4;
      DumpEditor dump("crash.dmp");
      // Both the threads and the list of memory have a descriptor of the stack.
      for (const auto& [type, size, at] : {std::tuple(3, 48, 24), std::tuple(5, 16, 0)}) {
        for (uint64_t i = 0; i < dump.get(dump.stream(type), 4); ++i) {
          const uint64_t descriptor = dump.stream(type) + 4 + (i * size) + at;
          const uint64_t kept = end - dump.get(descriptor, 8);
          if (kept < dump.get(descriptor + 8, 4)) dump.set(descriptor + 8, kept, 4);
        }
      }
      dump.save("crash.dmp");
      Debugging session(Tool::gdb, Debugging::Launcher{"-c crash.dmp"});
      check_says(session.ask("p damage"), {"1234"});
      const std::string stack = session.ask("bt full");
      check_says(stack, {"ends early", "damage = 1234"});
      BOOST_TEST(!contains(stack, "Python Exception"), stack);
    }
}

BOOST_AUTO_TEST_CASE(a_summary_has_the_access_the_threads_and_the_system) {
  for (const std::string& machine : machines()) BOOST_TEST_CONTEXT(machine) {
      write_dump(machine, "dumper", "fault small");
      const Json summary = summary_of_dump("crash.dmp");
      BOOST_TEST((summary["cause"] == "exception" && summary["code"] == "0xc0000005" &&
                  summary["program"] == "dumper.exe"),
                 summary);
      BOOST_TEST(
          (summary["parameters"] == Json{"0x1", "0x8"} && summary["culprit"]["module"] == "dumper.dll"),
          summary);
      BOOST_TEST(summary["context"]["wine"].get<std::string>().starts_with("wine-"));
      BOOST_TEST(summary["context"]["system"] == std::string(trim(must("uname -sr"))));
      BOOST_TEST(Json::parse(must("xz < crash.dmp | symres annotate --json -s build")) == summary);

      DumpEditor dump("crash.dmp");
      const uint64_t crashed = dump.get(dump.stream(DumpEditor::kException), 4);
      dump.add_stream(24, ByteWriter().u32(1).u32(crashed).u64(dump.append_string("render\x1b[2J")).bytes());
      dump.add_stream(14, ByteWriter()
                              .u32(12)
                              .u32(24)
                              .u32(1)
                              .u64(0x7000000)
                              .u32(0x3000)
                              .u64(0)
                              .u32(dump.append_string("mod.dll"))
                              .bytes());
      const uint64_t context = dump.get(dump.stream(DumpEditor::kException) + 164, 4);
      dump.set(context + (machine == "i686" ? 0xb8 : 0xf8), 0x7001234, machine == "i686" ? 4 : 8);
      dump.save("edited.dmp");
      const std::string text = must("symres annotate edited.dmp");
      check_says(text, {"write to 0x8", "render\\x1b[2J", "mod.dll after that was unloaded", "mod.dll+0x1234",
                        "Unloaded modules: mod.dll"});
      BOOST_TEST(!contains(text + must("symres annotate --markdown edited.dmp"), "\x1b"));
    }
}

BOOST_AUTO_TEST_CASE(a_cpp_exceptions_type_comes_from_the_image_or_the_pdb) {
  for (const std::string& machine : machines()) BOOST_TEST_CONTEXT(machine) {
      write_dump(machine, "dumper", "msvc_throw small");
      const Json summary = summary_of_dump("crash.dmp");
      BOOST_TEST((summary["cause"] == "cpp-exception" && summary["culprit"]["module"] == "msvc.dll"),
                 summary);
      BOOST_TEST(summary["message"].get<std::string>().starts_with("game::SaveError"), summary["message"]);
      DumpEditor dump("crash.dmp");
      dump.add_debug_id("build/msvc.dll");
      dump.save("crash.dmp");
      must("rm build/msvc.dll");
      BOOST_TEST(summary_of_dump("-s build crash.dmp")["message"] == "game::SaveError");
    }
}

BOOST_AUTO_TEST_CASE(an_unimplemented_functions_name_comes_from_the_image) {
  for (const std::string& machine : machines()) BOOST_TEST_CONTEXT(machine) {
      write_dump(machine, "dumper", "stub small");
      BOOST_TEST(summary_of_dump("crash.dmp")["signature"] == "unimplemented (kernel32.AbsentFunction)");
    }
}

BOOST_AUTO_TEST_CASE(a_pdb_alone_names_and_unwinds_its_module) {
  for (const std::string& machine : machines()) BOOST_TEST_CONTEXT(machine) {
      write_dump(machine, "chain", "dump");
      const Json whole = summary_of_dump("crash.dmp");
      DumpEditor dump("crash.dmp");
      dump.add_debug_id("build/pdb.dll");
      dump.save("crash.dmp");
      must("rm build/pdb.dll && mv build/pdb.pdb .");
      const Json alone = summary_of_dump("crash.dmp");
      for (const char* key : {"address", "symbol"})
        BOOST_TEST(in_stack(alone, key) == in_stack(whole, key), boost::test_tools::per_element());
      BOOST_TEST(std::ranges::count(in_stack(alone, "found_by"), "frame-data") == 2);
      in_each_debugger("-c crash.dmp", [](Debugging& session) {
        check_says(session.ask("bt"), {"into_stripped", "by_pdb::forward", "enter", "into_pdb", "main"});
      });
      // Wine records no debug id, and nothing else can tie a PDB to its module.
      write_dump(machine, "chain", "dump");
      must("rm build/pdb.dll");
      BOOST_TEST(!contains(must("symres annotate -s . crash.dmp"), "by_pdb"));
    }
}

BOOST_AUTO_TEST_CASE(windows_own_dlls_are_scanned_past_and_wines_are_not_offered) {
  for (const std::string& machine : machines()) BOOST_TEST_CONTEXT(machine) {
      write_dump(machine, "dumper", "msvc_throw small");
      const Strings addresses = in_stack(summary_of_dump("crash.dmp"), "address");
      DumpEditor dump("crash.dmp");
      dump.move_to_windows();
      dump.save("crash.dmp");
      const Json summary = summary_of_dump("-s build crash.dmp");
      BOOST_TEST((summary["stack"][0]["symbol"].is_null() && summary["context"]["wine"].is_null()), summary);
      BOOST_TEST(to_lower(summary["context"]["system"].get<std::string>()).starts_with("windows "));
      const std::string text = must("symres annotate -v -s build crash.dmp 2>&1");
      check_says(text, {"msvc_throw", "play", "main", "symbol server"});
      BOOST_TEST((!contains(text, "another build") && !contains(text, "-windows/")), text);
      // Every frame is true, or is marked as a guess.
      for (const Json& frame : summary["stack"])
        BOOST_TEST((frame["found_by"] == "scan" ||
                    std::ranges::count(addresses, frame["address"].get<std::string>()) != 0),
                   frame);
      BOOST_TEST((machine == "i686" || summary["stack"][1]["found_by"] == "scan"));
      in_each_debugger("-c crash.dmp -s build", [](Debugging& session) {
        const std::string stack = session.ask("bt");
        check_says(to_lower(stack), {"kernelbase.dll", "msvc_throw", "play", "main", "kernel32.dll"});
        BOOST_TEST(!contains(stack, "xception <"), stack);
      });
    }
}

BOOST_AUTO_TEST_CASE(a_stack_goes_on_through_generated_code) {
  const Strings stack = {"fault", "call_generated_code",          dumper_place("generated"),
                         "play",  dumper_place("play_generated"), "main"};
  write_dump("x86_64", "dumper", "table full");
  const Json summary = summary_of_dump("crash.dmp");
  BOOST_TEST(summary["stack"].at(2)["found_by"] == "function-table", summary);
  in_each_debugger("-c crash.dmp", [&](Debugging& session) {
    const std::string shown = session.ask("bt");
    check_says(shown, stack);
    BOOST_TEST(stacks_in(shown).back().size() == summary["stack"].size(), shown);
  });
  for (const std::string mode : {"table", "growable"}) BOOST_TEST_CONTEXT(mode) {
      check_says(run("symres run build/dumper.exe " + mode).err, stack);
      in_each_debugger("build/dumper.exe " + mode, [&](Debugging& session) {
        session.resume("run");
        check_says(session.ask("bt"), stack);
        session.ask(session.is_gdb() ? "kill" : "process kill");
      });
    }
}

// Windows keeps such tables in a stream, and adds their unwind records to the memory.
BOOST_AUTO_TEST_CASE(a_dumps_own_function_tables_are_used) {
  write_dump("x86_64", "dumper", "table small");
  const Json guessed = summary_of_dump("crash.dmp");
  const uint64_t base = number_in(guessed["stack"][1]["address"]) - 0x10c;
  DumpEditor dump("crash.dmp");
  ByteWriter table;
  table.u32(24)
      .u32(32)
      .u32(8)
      .u32(12)
      .u32(1)
      .u32(0)
      .u64(base + 0x100)
      .u64(base + 0x112)
      .u64(base)
      .u32(1)
      .u32(4)
      .u64(0);
  dump.add_stream(13, table.u32(0x100).u32(0x112).u32(0x200).u32(0).bytes());
  dump.add_stream(
      5, ByteWriter().u32(1).u64(base + 0x200).u32(8).u32(dump.append({"\1\5\2\0\5\x72\1\x30", 8})).bytes());
  dump.save("crash.dmp");
  const Json summary = summary_of_dump("crash.dmp");
  BOOST_TEST((summary["stack"][2]["found_by"] == "function-table" &&
              summary["stack"][3]["symbol"] == "play" && summary["stop_reason"] != "bad-return-address"),
             summary);
}

BOOST_AUTO_TEST_CASE(a_crash_whose_registers_are_cut_off_is_not_put_where_its_thread_waits) {
  write_dump("x86_64", "dumper", "fault threaded");
  const Json whole = summary_of_dump("crash.dmp");
  DumpEditor dump("crash.dmp");
  dump.set(dump.stream(DumpEditor::kException) + 164, contents_of("crash.dmp").size() - 16, 4);
  dump.save("crash.dmp");
  const Outcome outcome = run("symres annotate --json crash.dmp");
  const Json cut = Json::parse(outcome.out);
  check_says(outcome.err, {"crash.dmp", "truncated"});
  BOOST_TEST((cut["code"] == "0xc0000005" && cut["address"] == whole["address"]), cut);
  BOOST_TEST((cut["stack"].empty() && cut["culprit"].is_null()), cut);
}

BOOST_AUTO_TEST_CASE(a_truncated_dump_opens_in_a_debugger_as_far_as_it_goes) {
  write_dump("x86_64", "dumper", "fault small");
  // Its list of memory now leads past its end, and only the stacks are left.
  DumpEditor dump("crash.dmp");
  dump.add_stream(
      5, ByteWriter().u32(1).u64(0x10000).u32(0x1000).u32(contents_of("crash.dmp").size() + 0x1000).bytes());
  dump.save("crash.dmp");
  check_says(run("symres annotate crash.dmp").err, {"crash.dmp", "truncated"});
  in_each_debugger("-c crash.dmp", [](Debugging& session) {
    check_says(session.ask("bt"), {"fault", "play", "main"});
    check_is_not_in_dump(session, "lives");
  });
  dump.add_stream(DumpEditor::kException, std::string(168, '\0'));
  dump.set(dump.get(12, 4) + 8, 0x7000000, 4);
  dump.save("crash.dmp");
  // The writer's own registers lead to the exception on its stack.
  check_says(run("symres annotate crash.dmp").out, records_writers_registers()
                                                       ? Strings{"write to 0x8", dumper_place("fault")}
                                                       : Strings{"cut off before its record of the crash"});
  must("truncate --size=40 crash.dmp");
  for (const std::string command : {"gdb -c", "lldb -c", "annotate"}) {
    const Outcome outcome = run("symres " + command + " crash.dmp");
    BOOST_TEST((outcome.status == 1 && contains(outcome.err, "crash.dmp: ")), outcome.err);
  }
}

BOOST_AUTO_TEST_SUITE_END()
}  // namespace symres::test
