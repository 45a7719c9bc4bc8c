#include "tests/logs/accessors.hpp"

namespace symres::test {
namespace {

constexpr uint64_t kBoxBase = 0x6ffffc120000;
constexpr const char* kWineFolder = "/usr/lib/x86_64-linux-gnu/wine/x86_64-windows/";

// A crash in height_of, which another module has called.
std::string leaf_report(const Accessors& build, const std::string& instruction = "movl 8(%rcx), %eax") {
  return fmt::format(
      "Unhandled exception: page fault on read access to 0x0000000000000008 in 64-bit code ({0:#016x}).\n"
      "Register dump:\n"
      " rip:{0:016x} rsp:00007ffffe1ffe78 rbp:0000000000000000 eflags:00010246\n"
      " rax:0000000000000040 rbx:0000000000000040 rcx:0000000000000000 rdx:0000000000000040\n"
      "Backtrace:\n"
      "=>0 {0:#016x} in box (+{1:#x}) (0000000000000000)\n"
      "{0:#016x} box+{1:#x}: {2}\n"
      "Modules:\n"
      "PE {3:x}-{4:x} Export box\n",
      kBoxBase + build.fault, build.fault, instruction, kBoxBase, kBoxBase + build.size);
}

Json first_frame(const std::string& log, const std::string& options) {
  return summary_of(log, options)["stack"].at(0);
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(wrong_files_suite, Scratch)

BOOST_AUTO_TEST_CASE(a_build_of_the_same_size_is_refused_by_the_faulting_instruction) {
  const Accessors crashed("crashed", "x86_64");
  BOOST_REQUIRE(Accessors("newer", "x86_64", "", "-DADDED").size == crashed.size);
  // These are the spellings of Wine 10 and of Wine 8, and a report that has only its registers.
  for (const char* text :
       {"movl 8(%rcx), %eax", "movl\t0x0000000000000008(%rcx),%eax", "-- no code accessible --"})
    BOOST_TEST_CONTEXT(text) {
      const std::string log = leaf_report(crashed, text);
      const Json refused = first_frame(log, "-s newer");
      BOOST_TEST((refused["symbol"].is_null() && refused["reason"] == "wrong-file"), refused);
      const Json chosen = first_frame(log, "-s newer -s crashed");
      BOOST_TEST((chosen["symbol"] == "height_of" && chosen["match"] == "evidence"), chosen);
    }
}

BOOST_AUTO_TEST_CASE(a_pdb_alone_is_not_confirmed_by_its_size_nor_used_under_another_name) {
  const Accessors crashed("crashed", "x86_64");
  must("mkdir alone renamed; cp crashed/box.pdb alone; cp " + game_file("x86_64", "engpdb.pdb") +
       " renamed/box.pdb");
  const Json alone = first_frame(leaf_report(crashed), "-s alone");
  BOOST_TEST((alone["symbol"] == "height_of" && alone["match"] == "unverified"), alone);
  BOOST_TEST(first_frame(leaf_report(crashed), "-s renamed")["symbol"].is_null());
}

BOOST_AUTO_TEST_CASE(a_time_stamp_identifies_the_build) {
  const Accessors crashed("crashed", "x86_64", "/timestamp:1700000000");
  const Accessors newer("newer", "x86_64", "/timestamp:1700000001", "-DADDED");
  const std::string log = fmt::format(
      "Faulting module name: box.dll, version: 1.0.0.0, time stamp: {:#010x}\nException code: "
      "0xc0000005\nFault offset: {:#018x}\n",
      crashed.time_stamp, crashed.fault);
  BOOST_TEST(first_frame(log, "-s newer")["reason"] == "wrong-file");
  const Json chosen = first_frame(log, "-s newer -s crashed");
  BOOST_TEST((chosen["symbol"] == "height_of" && chosen["match"] == "evidence"), chosen);
}

BOOST_AUTO_TEST_CASE(a_larger_image_is_named_from_the_original_that_the_user_gives) {
  Accessors packed("crashed", "x86_64");
  packed.size += 0x3000;
  const Outcome outcome = run("symres annotate --summary --json -e crashed/box.dll", leaf_report(packed));
  BOOST_TEST(objects_in(outcome.out).at(0)["stack"].at(0)["symbol"] == "height_of");
  BOOST_TEST(contains(outcome.err, "sizes differ"));
  BOOST_TEST(
      first_frame(leaf_report(packed, "movl 4(%rcx), %eax"), "-e crashed/box.dll")["symbol"].is_null());
}

BOOST_AUTO_TEST_CASE(the_local_wine_does_not_name_a_strangers_frames) {
  const auto return_address_in = [](const std::string& dll, const char* function) {
    const std::string file = kWineFolder + dll;
    const uint64_t base =
        std::stoull(must("llvm-readobj-19 -h " + file + " | grep -oP 'ImageBase: \\K.*'"), nullptr, 16);
    return first_call_in(
               disassemble("x86_64-w64-mingw32-objdump --disassemble=" + std::string(function), file),
               function)
               .next -
           base;
  };
  const uint64_t by_chance = return_address_in("kernelbase.dll", "PathAppendA");
  const auto frame = [](int number, const char* module, uint64_t base, uint64_t offset) {
    return fmt::format("  {} {:#016x} in {} (+{:#x}) (0000000000000000)\n", number, base + offset, module,
                       offset);
  };
  const std::string start =
      frame(0, "game", 0x140000000, 0x1234) + frame(1, "kernelbase", kBoxBase, by_chance);
  const std::string other_ntdll =
      frame(2, "ntdll", 0x170000000, return_address_in("ntdll.dll", "RtlUserThreadStart") + 2) +
      frame(3, "game", 0x140000000, 0x1300);
  for (const std::string& log :
       {start, start + other_ntdll, fmt::format("KERNELBASE 0x00007ffa12340000 + {:x}\n", by_chance),
        std::string("d3d9.dll+0x2000\nucrtbase.dll+0x2000\n")}) {
    const std::vector<Json> answers = objects_in(must("symres annotate --json", log));
    BOOST_TEST(!answers.empty());
    for (const Json& answer : answers) BOOST_TEST(answer["symbol"].is_null(), answer);
  }
  // The user may know better, unless another module of the log refutes that Wine.
  BOOST_TEST(objects_in(must("symres annotate --json --wine $(which wine)", start)).at(1)["symbol"] ==
             "PathAppendA");
  BOOST_TEST(
      objects_in(must("symres annotate --json --wine $(which wine)", start + other_ntdll)).at(1)["reason"] ==
      "wrong-file");
}

BOOST_AUTO_TEST_CASE(an_address_far_past_a_base_is_in_no_module) {
  const std::string log =
      fmt::format(R"(0024:trace:loaddll:build_module Loaded L"C:\\tiny.dll" at {:016X}: native
wine: Unhandled page fault on read access to 0000000000000048 at address {:016X} (thread 0024), starting debugger...
)",
                  kBoxBase, kBoxBase + (43 << 20));
  const Json frame = first_frame(log, "");
  BOOST_TEST((frame["module"].is_null() && frame["reason"] == "no-module"), frame);
}

BOOST_AUTO_TEST_CASE(a_name_beyond_the_basic_plane_finds_its_own_file_only) {
  const Accessors crashed("crashed", "x86_64");
  const Accessors other("other", "x86_64", "", "-DADDED");
  must("cp other/box.dll other/ab.dll; cp crashed/box.dll crashed/\xf0\x9f\x98\x80.dll");
  const std::string log =
      fmt::format(R"(0024:trace:loaddll:build_module Loaded L"C:\\\d83d\de00.dll" at {:016X}: native
wine: Unhandled page fault on read access to 0000000000000008 at address {:016X} (thread 0024), starting debugger...
)",
                  kBoxBase, kBoxBase + crashed.fault);
  BOOST_TEST(first_frame(log, "-s crashed")["symbol"] == "height_of");
  BOOST_TEST(first_frame(log, "-s other")["reason"] == "file-not-found");
  BOOST_TEST(first_frame(replaced(leaf_report(crashed), "box", "??"), "-s other/ab.dll")["reason"] ==
             "file-not-found");
}

BOOST_AUTO_TEST_SUITE_END()
}  // namespace symres::test
