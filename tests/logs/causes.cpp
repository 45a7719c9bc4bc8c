#include "tests/logs/samples.hpp"

// The causes that a log gives in words, and what a summary adds to them.
namespace symres::test {
namespace {

Json sole_summary(const std::string& log) {
  const std::vector<Json> found = objects_in(must("symres annotate --summary --json -s build", log));
  BOOST_REQUIRE_MESSAGE(found.size() == 1, found.size() << " summaries of:\n" << log);
  return found[0];
}

std::string wait_line(const std::string& lock, const std::string& thread, const std::string& owner) {
  return fmt::format(
      "{1}:err:sync:RtlpWaitForCriticalSection section {0} wait timed out in thread {1}, blocked by {2}, "
      "retrying (60 sec)\n",
      lock, thread, owner);
}

constexpr const char* kUnixFault =
    "0024:trace:seh:handle_syscall_fault code=c0000005 flags=0 addr=0x7f0011223344 ip=7f0011223344 tid=0024\n"
    "0024:trace:seh:handle_syscall_fault  info[0]=0000000000000000\n"
    "0024:trace:seh:handle_syscall_fault  info[1]=0000000000000010\n";
constexpr const char* kUnixBacktrace =
    "0024:warn:seh:handle_syscall_fault backtrace: --- Exception 0xc0000005 at 0x7f0011223344: "
    "/run/host/usr/lib/libvulkan_intel.so + 0x23344.\n"
    "0024:warn:seh:dwarf_virtual_unwind backtrace: 0x7f0011210020: /run/host/usr/lib/libvulkan_intel.so + "
    "0x10020.\n";
constexpr const char* kUnixReturn =
    "0024:trace:seh:handle_syscall_fault returning to user mode ip=00006ffffd1f5c2a ret=c0000005\n";
constexpr const char* kThunkAssertion =
    R"(0024:err:msvcrt:_wassert (L"!status && \"vkQueueSubmit\"",L"../dlls/winevulkan/loader_thunks.c",52))"
    "\n";

}  // namespace

BOOST_FIXTURE_TEST_SUITE(causes_suite, Samples)

BOOST_AUTO_TEST_CASE(the_root_of_a_chain_of_missing_dlls_is_named_with_its_runtime) {
  const std::string rest = R"(
0024:err:module:import_dll Library ui.dll (which is needed by L"C:\\app\\app.exe") not found
0024:err:module:loader_init Importing dlls for L"C:\\app\\app.exe" failed, status c0000135
)";
  const Json missing = sole_summary(
      R"(0024:err:module:import_dll Library MSVCP120.dll (which is needed by L"C:\\app\\ui.dll") not found)" +
      rest);
  BOOST_TEST((missing["cause"] == "missing-module" && missing["message"] == "MSVCP120.dll"));
  BOOST_TEST(contains(missing["advice"].get<std::string>(), "Visual C++ 2013"));
  const Json unusable = sole_summary(
      R"(0024:err:module:import_dll Loading library z.dll (which is needed by L"C:\\app\\ui.dll") failed (error c000007b).)" +
      rest);
  BOOST_TEST(unusable["description"] == "z.dll could not be loaded");
}

BOOST_AUTO_TEST_CASE(a_failed_start_has_a_summary_without_the_dlls_name) {
  const Json summary = sole_summary(
      R"(0024:err:module:loader_init Initializing dlls for L"Z:\\app.exe" failed, status c0000005)");
  BOOST_TEST(
      (summary["cause"] == "module-init" && summary["message"].is_string() && summary["culprit"].is_null()));
}

BOOST_AUTO_TEST_CASE(a_drivers_fault_leads_and_its_assertion_follows) {
  const Json summary = sole_summary(std::string(kUnixFault) + kUnixBacktrace + kUnixReturn + kThunkAssertion);
  BOOST_TEST((summary["cause"] == "exception" && summary["stack"].size() == 2));
  BOOST_TEST(
      (summary["culprit"]["module"] == "libvulkan_intel.so" && summary["culprit"]["kind"] == "driver"));
  BOOST_TEST(contains(summary["message"].get<std::string>(), "vkQueueSubmit"));
  const Json alone = sole_summary(kThunkAssertion);
  BOOST_TEST((alone["cause"] == "assertion" && alone["culprit"]["kind"] == "driver"));
  BOOST_TEST(sole_summary(std::string(kUnixFault) + kUnixReturn)["cause"] == "handled-faults");
}

BOOST_AUTO_TEST_CASE(a_paste_may_end_with_the_drivers_backtrace) {
  const Json summary = sole_summary(std::string(kUnixFault) + kUnixBacktrace);
  BOOST_TEST((summary["cause"] == "exception" && summary["culprit"]["module"] == "libvulkan_intel.so"),
             summary);
  const std::string to_handler = "0024:trace:seh:handle_syscall_fault returning to handler\n";
  BOOST_TEST(run("symres annotate --summary", kUnixFault + (kUnixBacktrace + to_handler)).out == "");
}

BOOST_AUTO_TEST_CASE(a_frame_of_proton_counts_if_its_offset_is_surely_whole) {
  const auto stack_with = [](const std::string& offset) {
    return sole_summary(
        "trace:seh:dispatch_exception code=c0000005 flags=0 addr=00006FFFF1212A40\n"
        "warn:seh:virtual_unwind backtrace: 00006FFFF1212A40: L\"loom.dll\" + " +
        offset + "\n")["stack"];
  };
  BOOST_TEST(stack_with("0x12A40").at(0)["offset"] == "0x12a40");
  BOOST_TEST(stack_with("0x12A4").at(0)["module"].is_null());
  BOOST_TEST(stack_with("00000000").at(0)["module"].is_null());
}

BOOST_AUTO_TEST_CASE(a_translation_may_put_spaces_after_the_colons) {
  const std::string message =
      "virtual_setup_exception stack overflow 900 bytes in thread 0120 addr 0x6811a000 stack 0x20160\n";
  for (const std::string start : {"err:virtual:", "err: virtual: ", "0120: err: virtual: "}) {
    const Json summary = sole_summary(start + message);
    BOOST_TEST((summary["cause"] == "stack-overflow" && summary["windows_thread"] == "0x120"), summary);
  }
  BOOST_TEST(sole_summary("err: game: Assertion failed: lives > 0, file game.c, line 4\n")["cause"] ==
             "assertion");
}

BOOST_AUTO_TEST_CASE(a_whole_report_without_a_backtrace_is_not_asked_for_again) {
  const Json summary = sole_summary(fill("wine: Unhandled exception 0x80000003 in thread 24 at address "
                                         "{pc:016X} (thread 0024), starting debugger...\n") +
                                    must("sed -n '/^Modules:/,$p'", report()));
  BOOST_TEST(summary["culprit"]["module"] == "eng.dll", summary);
  BOOST_TEST(contains(summary["advice"].get<std::string>(), "has no backtrace"), summary);
}

BOOST_AUTO_TEST_CASE(an_assertion_is_read_in_each_wording) {
  for (const char* log : {R"(0024:err:msvcrt:_wassert (L"n > 0 && \"slot\"",L"save.c",31))",
                          "Assertion failed: n > 0 && \"slot\", file save.c, line 31",
                          "Assertion failed!\n\nProgram: Z:\\a.exe\nFile: save.c\nLine: 31\n\n"
                          "Expression: \"n > 0 && \"slot\"\""})
    BOOST_TEST(sole_summary(log)["message"] == "n > 0 && \"slot\", at save.c:31", log);
  BOOST_TEST(sole_summary(R"(0024:err:msvcrt:_wassert (L"n > 0",L"save.c",3)")["message"] ==
             "n > 0, at save.c");
}

BOOST_AUTO_TEST_CASE(a_lost_gpu_comes_with_its_context) {
  const Json summary = sole_summary(
      "info:  Game: demo.exe\ninfo:  DXVK: v2.4\ninfo:  Example GPU 1:\ninfo:    Driver : examplevk 1.2.3\n"
      "err:   DxvkSubmissionQueue: Failed to sync fence: VK_ERROR_DEVICE_LOST\n"
      "err:   DxvkSubmissionQueue: Command submission failed: VK_ERROR_DEVICE_LOST\n");
  BOOST_TEST(summary["cause"] == "device-lost");
  BOOST_TEST(contains(summary["message"].get<std::string>(), "Failed to sync fence"));
  const Json& context = summary["context"];
  BOOST_TEST((context["game"] == "demo.exe" && context["dxvk"] == "v2.4" &&
              context["gpu"] == "Example GPU 1" && context["driver"] == "examplevk 1.2.3"),
             context);
}

BOOST_AUTO_TEST_CASE(only_a_cycle_of_waits_is_called_a_deadlock) {
  const std::string first = wait_line("7BC6A380 \"loader.c: loader_section\"", "0030", "0040");
  const Json cycle = sole_summary(first + wait_line("00410000 \"?\"", "0040", "0030"));
  BOOST_TEST((cycle["cause"] == "hang" && cycle["description"] == "deadlock"));
  BOOST_TEST(contains(cycle["message"].get<std::string>(),
                      "Thread 0030 waits for loader_section, held by thread 0040"));
  BOOST_TEST(sole_summary(first)["description"] == "no deadlock is proven");
}

BOOST_AUTO_TEST_CASE(a_report_without_its_start_asks_for_it) {
  const Json summary = sole_summary(must("sed 1d", report()));
  BOOST_TEST((summary["cause"] == "unknown" && summary["fatal"] == false && summary["stack"].size() == 3));
  BOOST_TEST(contains(summary["advice"].get<std::string>(), "Unhandled exception"));
}

BOOST_AUTO_TEST_CASE(markdown_has_no_path_of_this_machine) {
  const std::string page =
      must("symres annotate --markdown -s $PWD/build",
           replaced(report(), fill("{dll_end:016x}"), fmt::format("{:016x}", kDll + dll_size + 0x10000)));
  BOOST_TEST((contains(page, "No symbols for:** `eng") && !contains(page, "/build")), page);
}

BOOST_AUTO_TEST_CASE(ordinary_output_is_no_crash) {
  const std::string log =
      "[0] Main menu\n[1] Options\nCall Stack depth: 4\nThread 0 started\n 0  items + 0x10 loaded\n"
      "   at level 3 (hard)\nC  [####    ] 50%\nCode: 200\npanic: 0 (the crowd is calm)\n"
      "info:  DXVK: v2.4\ninfo:  VK_EXT_device_fault : 1\nFile: save.dat\nLine: 3\nExpression: smile\n"
      "LogInit: Display: Unhandled Exception handler installed\nNo assertion failed.\n"
      "0x0000000140A2EF6C (Unity) DebugStringToFile\n00 01 02 03\nException Info: none\n"
      "0024:fixme:module:load_dll Library a.dll is a stub\n0024:err:sync:f retrying\n";
  std::string long_log;
  for (int i = 0; i < 500; ++i) long_log += log;
  const Outcome outcome = run("symres annotate --summary", long_log);
  BOOST_TEST(outcome.out.empty(), outcome.out.substr(0, 2000));
  BOOST_TEST(contains(outcome.err, "it reports no crash"), outcome.err);
}

BOOST_AUTO_TEST_CASE(text_from_a_log_stays_text_in_markdown) {
  const std::string page = must("symres annotate --markdown",
                                "Unhandled exception. System.Exception: `a` <img src=x> @all \x07[x](y)\n"
                                "   at A.```B()\n");
  BOOST_TEST(page.starts_with("### Summary: managed-exception\n"), page);
  BOOST_TEST(
      contains(page, "- **What happened:** `` crash by unhandled System.Exception: `a` <img src=x> @all"),
      page);
  BOOST_TEST((contains(page, "\n````text\n") && page.ends_with("\n````\n\n") && !contains(page, "\x07")),
             page);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace symres::test
