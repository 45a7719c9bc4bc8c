#include "tests/support/debugging.hpp"

namespace symres::test {
namespace {

Json first_object(const std::string& output) {
  BOOST_REQUIRE_MESSAGE(!objects_in(output).empty(), output);
  return objects_in(output).front();
}

Json stack_by(const std::string& options) { return first_object(must("symres bt --json " + options)); }
Json stack_of(const BlockedChain& chain) { return stack_by(fmt::format("-p {}", chain.pid())); }

// The frames in the fixture's own source, down to main.
Strings own_frames(const Json& thread) {
  const std::set<Json> modules = {"chain.exe", "dwarf.dll", "pdb.dll", "stripped.dll"};
  Strings frames;
  for (const Json& frame : thread["stack"]) {
    if (modules.contains(frame["module"])) frames.push_back(chain_of(frame));
    if (frame["symbol"] == "main") break;
  }
  return frames;
}

// Whether the frames have these names or modules in this order, whatever lies between them.
bool passes_through(const Json& thread, const Strings& landmarks) {
  auto next = landmarks.begin();
  for (const Json& frame : thread["stack"]) {
    if (next != landmarks.end() && (frame["module"] == *next || names_in(frame).contains(*next))) ++next;
  }
  return next == landmarks.end();
}

void check_ends_at_thread_start(const Json& thread, const std::string& machine) {
  // On x86, RtlUserThreadStart jumps to this one.
  BOOST_TEST(thread["stack"].back()["symbol"] ==
             (machine == "i686" ? "call_thread_func" : "RtlUserThreadStart"));
  BOOST_TEST(thread["stop_reason"] == "outermost");
}

void check_own_frames(const Json& thread) {
  const Strings own = own_frames(thread);
  BOOST_REQUIRE_MESSAGE(own.size() > 2 && own[0].starts_with("block "), thread);
  BOOST_TEST(own[1] == marked("on_exception", "chain/chain.cpp"));
  BOOST_TEST(Strings(own.begin() + 2, own.end()) == chain_from_fault(), boost::test_tools::per_element());
}

void check_whole_chain(const Json& thread, const std::string& machine, const std::string& mode) {
  check_own_frames(thread);
  BOOST_TEST(passes_through(
      thread, {"KiUserExceptionDispatcher", "fault", "KiUserApcDispatcher", "SleepEx", "on_message",
               "KiUserCallbackDispatcher", "win32u.so", "ntdll.so", "win32u.dll", "CreateWindowExA"}));
  if (mode == "sleep")
    BOOST_TEST(passes_through(thread, {"libc.so.6", "ntdll.so", "NtDelayExecution", "Sleep", "block"}));
  if (mode == "unix") BOOST_TEST(passes_through(thread, {"libc.so.6", "wait_in_unix", "ntdll.so", "block"}));
  BOOST_TEST(passes_through(thread, {"wow64cpu.dll", "on_message", "Wow64KiUserCallbackDispatcher"}) ==
             is_wow64(machine));
  for (const Json& frame : thread["stack"]) BOOST_TEST(frame["found_by"] != "scan", frame);
  check_ends_at_thread_start(thread, machine);
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(stacks_suite, Scratch)

BOOST_AUTO_TEST_CASE(the_chain_is_whole_in_either_width_from_every_source) {
  for (const std::string& machine : machines()) {
    for (const std::string& mode : Strings{"sleep", "unix", "spin"})
      BOOST_TEST_CONTEXT(machine << ", " << mode) {
        // One of the three runs without the preloader.
        const BlockedChain chain(machine, mode, mode == "unix" ? "WINELOADERNOEXEC=1" : "");
        std::map<std::string, Json> threads = {{"-p", stack_of(chain)}};
        for (const Tool tool : {Tool::gdb, Tool::lldb}) {
          Debugging session(tool);
          session.attach(chain.pid());
          threads[tool == Tool::gdb ? "GDB" : "LLDB"] = first_object(session.ask("symres bt --json"));
          if (tool == Tool::gdb && mode == "sleep") session.ask("gcore core");
          session.ask("detach");
        }
        if (mode == "sleep") threads["core"] = stack_by("-c core");
        for (const auto& [source, thread] : threads) BOOST_TEST_CONTEXT(source) {
            // LLDB 22 has no 64-bit registers for a thread that it finds in 32-bit code.
            if (is_wow64(machine) && source == "LLDB" && mode == "spin") {
              check_own_frames(thread);
              check_ends_at_thread_start(thread, machine);
            } else {
              check_whole_chain(thread, machine, mode);
            }
            BOOST_TEST(thread["thread"] == chain.pid());
            BOOST_TEST(thread["windows_thread"] == chain.windows_thread());
          }
      }
  }
}

BOOST_AUTO_TEST_CASE(a_minidump_of_either_width_gives_the_windows_frames) {
  for (const std::string& machine : machines()) BOOST_TEST_CONTEXT(machine) {
      must(fmt::format("cp {}/{{chain.exe,dwarf.dll,pdb.*,stripped.dll}} . && {} chain.exe dump",
                       game_file(machine, ""), loader_command(machine)));
      const Json thread = stack_by("-c chain.dmp");
      BOOST_TEST(own_frames(thread) == chain_from_fault(), boost::test_tools::per_element());
      BOOST_TEST((thread["exception"] == "0xc0000005" && thread["thread"].is_null() &&
                  thread["stack"][0]["match"] == "id"));
      check_ends_at_thread_start(thread, machine);
      BOOST_TEST(first_object(must("symres sym --json -c chain.dmp chain!fault"))["start"] ==
                 thread["stack"][0]["start"]);
      BOOST_TEST(contains(must("symres modules -c chain.dmp"), "pdb.pdb"));

      // Another build in its place is not used, and what is guessed without it is marked.
      must("mkdir -p kept && mv chain.exe kept && cp " + game_file(machine, "game.exe") + " chain.exe");
      const Json without = stack_by("-c chain.dmp");
      BOOST_TEST(without["stack"][0]["reason"] == "wrong-file");
      BOOST_TEST(own_frames(stack_by("-c chain.dmp -s kept")) == chain_from_fault(),
                 boost::test_tools::per_element());
      if (machine != "x86_64") continue;
      BOOST_TEST(without["stack"][1]["found_by"] == "scan", without);
    }
}

BOOST_AUTO_TEST_CASE(a_truncated_dump_gives_a_start_of_the_true_stack) {
  must(fmt::format("{} {} dump", loader_command("x86_64"), game_file("x86_64", "chain.exe")));
  const std::string dump = contents_of("chain.dmp");
  const Json from_fault = stack_by("-c chain.dmp")["stack"];
  // Without the exception's record, the walk starts where the thread was when it was dumped.
  constexpr uint32_t kExceptionStream = 6;
  std::string calm = dump;
  for (uint64_t i = 0; i < Bytes(dump).integer(8, 4); ++i) {
    const uint64_t entry = Bytes(dump).integer(12, 4) + (12 * i);
    if (Bytes(dump).integer(entry, 4) == kExceptionStream) calm[entry] = 0;
  }
  write_file("calm.dmp", calm);
  const Json from_thread = stack_by("-c calm.dmp")["stack"];
  for (size_t size = 8; size < dump.size(); size += size / 3) {
    write_file("cut.dmp", dump.substr(0, size));
    const Outcome outcome = run("symres bt --json -c cut.dmp");
    BOOST_TEST(
        (outcome.status <= 1 && contains(outcome.err, "cut.dmp: ") && contains(outcome.err, "truncated")),
        size << outcome.err);
    for (const Json& thread : objects_in(outcome.out)) {
      const Json& whole = thread.value("exception", Json()).is_null() ? from_thread : from_fault;
      for (size_t i = 0; i < thread["stack"].size(); ++i)
        BOOST_TEST(thread["stack"][i]["address"] == whole.at(i)["address"]);
      BOOST_TEST((thread["stop_reason"] == "outermost") == (thread["stack"].size() == whole.size()));
    }
  }
}

BOOST_AUTO_TEST_CASE(threads_of_either_width_are_named_and_grouped) {
  for (const std::string& machine : machines()) BOOST_TEST_CONTEXT(machine) {
      const BlockedChain chain(machine, "threads");
      const std::string command = fmt::format("symres bt -p {} ", chain.pid());
      const std::vector<Json> threads = objects_in(must(command + "--all --json"));
      BOOST_REQUIRE_EQUAL(threads.size(), 101);
      std::set<Json> windows_ids;
      for (const Json& thread : threads) {
        windows_ids.insert(thread["windows_thread"]);
        // The spinner is suspended, so its stack goes through a signal handler.
        const std::string name = thread["name"];
        BOOST_TEST(passes_through(thread, {"libc.so.6", name == "chain.exe" ? "main" : name}), thread);
        check_ends_at_thread_start(thread, machine);
      }
      BOOST_TEST((windows_ids.size() == 101 && !windows_ids.contains(Json())));
      BOOST_TEST(contains_whole(must(command + "--all"), "99 threads with the same stack"));
      // Only --all looks for waits.
      Json alone = threads[7];
      alone["waits_for"] = alone["deadlocked"] = nullptr;
      BOOST_TEST(first_object(must(command + "--json -t " + alone["windows_thread"].get<std::string>())) ==
                 alone);
      BOOST_TEST(run(command + "-t 1").status == 1);

      Debugging session(Tool::gdb);
      session.attach(chain.pid());
      std::set<Json> debugged_ids;
      for (const Json& thread : objects_in(session.ask("symres bt --all --json")))
        debugged_ids.insert(thread["windows_thread"]);
      BOOST_TEST(debugged_ids == windows_ids);
      BOOST_TEST(contains(run(command).err, "gdb (process "), "a traced process cannot be stopped");
      session.ask("detach");
    }
}

BOOST_AUTO_TEST_CASE(a_deep_recursion_is_folded_and_keeps_both_ends) {
  const BlockedChain chain("x86_64", "deep");
  const std::string command = fmt::format("symres bt -p {} -t {}", chain.pid(), chain.windows_thread());
  const Json thread = first_object(must(command + " --json"));
  BOOST_TEST(passes_through(thread, {"Sleep", "block", "ping", "pong", "recurse"}));
  BOOST_TEST((thread["stack"].size() < 20 && thread["stack"].back()["depth"] > 100'000), thread);
  check_ends_at_thread_start(thread, "x86_64");
  BOOST_TEST(contains(must(command), " repeat 49999 more times"));
}

BOOST_AUTO_TEST_CASE(a_damaged_stack_ends_with_a_reason) {
  for (const std::string& machine : machines()) {
    const Json thread = stack_of(BlockedChain(machine, "smash"));
    BOOST_TEST(thread["stack"].back()["symbol"] == "smash");
    BOOST_TEST(thread["stop_reason"] == "bad-return-address");
  }

  const BlockedChain chain("x86_64", "unix");
  Debugging session(Tool::gdb);
  session.attach(chain.pid());
  const Json whole = first_object(session.ask("symres bt --json"))["stack"];
  // An exception whose context is the dispatcher's own frame
  const Json dispatcher = *std::ranges::find(whole, "KiUserExceptionDispatcher",
                                             [](const Json& frame) { return frame["symbol"]; });
  session.ask(fmt::format("set *(long*)({0} + 0x98) = {0}\nset *(long*)({0} + 0xf8) = {1}",
                          number_in(dispatcher["stack_pointer"]), number_in(dispatcher["address"])));
  BOOST_TEST(first_object(session.ask("symres bt --json"))["stop_reason"] == "loop");
  // A Wine that keeps its record elsewhere
  session.ask("set *(long*)($gs_base + 0x328) = 0\nset *(long*)($gs_base + 0x378) = 0");
  const Json unknown = first_object(session.ask("symres bt --json"));
  BOOST_TEST((unknown["stop_reason"] == "unknown-wine" && unknown["stack"].back()["module"] == "ntdll.so"),
             unknown);
  session.ask("kill");
}

// The table says only where a search may start, which is below the argument that `middle` has pushed.
BOOST_AUTO_TEST_CASE(a_stale_return_address_among_the_variables_is_no_caller) {
  write_file("stale.c", R"(
    #define STEP __declspec(noinline)
    int* volatile nowhere;
    STEP void* own_return_address(void) { return __builtin_return_address(0); }
    void* (*volatile indirect)(void) = own_return_address;
    STEP int get_stale(void** stale) { return (*stale = indirect()) != 0; }
    STEP int leaf(int n) { return *nowhere = n; }
    STEP int middle(void* stale, int n) {
      void* volatile words[16];
      for (int i = 0; i < 16; ++i) words[i] = stale;
      return leaf(n) + (words[n & 15] != 0);
    }
    STEP int outer(void* stale, int n) { return middle(stale, n) + 1; }
    int start(void) { void* stale; int n = get_stale(&stale); return outer(stale, n) + 1; }
  )");
  must(
      "clang-19 --target=i686-pc-windows-msvc -O2 -g -gcodeview -c stale.c -o stale.obj && "
      "lld-link-19 /debug /nodefaultlib /entry:start /subsystem:console stale.obj");
  const std::string stack = run("symres run stale.exe").err;
  check_says(stack, {"!leaf", "!middle", "!outer", "!start"});
  BOOST_TEST(!contains(stack, "get_stale"), stack);
}

BOOST_AUTO_TEST_CASE(a_call_through_a_null_pointer_has_its_caller) {
  for (const std::string& machine : machines()) {
    Debugging session(Tool::gdb, fmt::format("--args {} {} eng.dll null", loader_for(machine),
                                             game_file(machine, "game.exe")));
    session.run_to_crash();
    const Json thread = first_object(session.ask("symres bt --json"));
    BOOST_TEST(chain_of(thread["stack"].at(1)) == marked("play", "game/game.cpp"));
    check_ends_at_thread_start(thread, machine);
    session.ask("kill");
  }
}

BOOST_AUTO_TEST_SUITE_END()
}  // namespace symres::test
