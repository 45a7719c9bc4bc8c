#include "tests/logs/accessors.hpp"

namespace symres::test {
BOOST_FIXTURE_TEST_SUITE(other_machines_suite, Scratch)

BOOST_AUTO_TEST_CASE(a_sanitizers_number_is_a_link_address) {
  for (const char* machine : {"x86_64", "i686"}) BOOST_TEST_CONTEXT(machine) {
      const Accessors build(machine, machine, "/base:0x10000");
      // On x86 the function first loads its argument.
      const uint64_t fault = build.fault + (machine == std::string("i686") ? 4 : 0);
      const std::string log = fmt::format(
          R"(==500==ERROR: AddressSanitizer: access-violation on unknown address 0x08 (pc {0:#x} bp 0x0 sp 0x19fef0 T0)
==500==The signal is caused by a READ memory access.
    #0 {0:#x}  (C:\Program Files (x86)\box.dll+{1:#x})
    #1 {2:#x} in area_of (C:\Program Files (x86)\box.dll+{3:#x})
)",
          0xa30000 + fault, build.link_base + fault, 0xa30000 + build.after_call - 1,
          build.link_base + build.after_call - 1);
      BOOST_TEST(chains_of(summary_of(log, fmt::format("-s {}", machine))["stack"]) == Accessors::stack());
      BOOST_TEST(!contains(must("symres annotate", log), "Unity"));
    }
}

BOOST_AUTO_TEST_CASE(a_sanitizers_build_id_chooses_the_elf_file) {
  must("gcc -g -O1 -no-pie -Wl,--build-id=0x0123456789abcdef $SRC/native_stack.c -o program");
  const auto answer = [](const char* id) {
    const uint64_t main = symbols_by("nm", "program").at("main");
    return objects_in(must("symres annotate --json -s .",
                           fmt::format("    #0 {0:#x}  (/opt/program+{0:#x}) (BuildId: {1})\n", main, id)))
        .at(0);
  };
  BOOST_TEST(
      (answer("0123456789abcdef")["symbol"] == "main" && answer("0123456789abcdef")["match"] == "evidence"));
  BOOST_TEST(answer("ffffffffffffffff")["reason"] == "wrong-file");
}

BOOST_AUTO_TEST_CASE(a_library_is_found_by_its_link_or_its_whole_version) {
  write_file("loom.c", "int weave(int x) { return x + 1; }\n");
  must(
      "gcc -g -shared loom.c -o libloom.so.1.2.3 && cp libloom.so.1.2.3 newest && mkdir links && ln -s "
      "../newest links/libloom.so.1");
  const std::string log = "libloom.so.1+0x" + must("nm newest | awk '/ weave/ {print $1}'");
  for (const std::string file : {"libloom.so.1.2.3", "links/libloom.so.1"})
    BOOST_TEST(contains(must("symres annotate -s " + file, log), "!weave"), file);
  // The cache has files under the names of modules, which are none of the user's.
  const std::string in_cache = must(
      "mkdir -p all/cache && cp newest all/cache/libloom.so.1 && SYMRES_CACHE=$PWD/all/cache symres annotate "
      "-s all",
      log);
  BOOST_TEST(!contains(in_cache, "!weave"), in_cache);
}

BOOST_AUTO_TEST_CASE(arm64ec_code_is_read_as_arm_code) {
  const Accessors build("ec", "arm64ec");
  constexpr uint64_t kBase = 0x6ffffc120000;
  const std::string log = fmt::format(
      "Unhandled exception: page fault on read access to 0x0000000000000008 in 64-bit code ({0:#016x}).\n"
      "Register dump:\nARM64 EL0t Mode\nBacktrace:\n"
      "=>0 {0:#016x} in box (+{1:#x}) (0x0000000021fe40)\n"
      "  1 {2:#016x} in box (+{3:#x}) (0x0000000021fe40)\n",
      kBase + build.fault, build.fault, kBase + build.after_call, build.after_call);
  const Json stack = summary_of(log, "-s ec")["stack"];
  BOOST_TEST(chains_of(stack) == Accessors::stack());
  BOOST_TEST(stack.at(1)["aliases"].empty(), stack);
}

BOOST_AUTO_TEST_CASE(the_link_register_of_a_trace_is_a_possible_caller) {
  const Accessors build("arm", "aarch64");
  const std::string log =
      fmt::format(R"(0024:trace:loaddll:build_module Loaded L"C:\\box.dll" at 0000000180000000: native
0024:trace:seh:dispatch_exception code=c0000005 flags=0 addr=0000000000000000
0024:trace:seh:dispatch_exception  pc=0000000000000000  sp=000000000021fe00  lr={:016x}  fp=000000000021fe40
)",
                  0x180000000 + build.after_call);
  BOOST_TEST(chains_of(summary_of(log, "-s arm")["possible_callers"]) == Strings{Accessors::stack().at(1)});
}

BOOST_AUTO_TEST_SUITE_END()
}  // namespace symres::test
