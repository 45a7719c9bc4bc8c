#include <random>

#include "tests/support/support.hpp"

namespace symres::test {
namespace {

constexpr std::string_view kStandIns = SYMRES_BUILD_DIR "/libexec/symres";

std::string stand_in(std::string_view name) { return join_path(kStandIns, name); }

// Where DWARF gives a line, by GNU addr2line.
std::string addresses_with_lines(const std::string& module, size_t count) {
  const CodeRange text = text_section_of(module);
  std::mt19937 random(9);
  std::string tried;
  for (size_t i = 0; i < count * 5 / 4; ++i) tried += hex(text.start + (random() % text.size)) + "\n";
  std::string addresses =
      must(fmt::format("addr2line -ap -e {} | awk -F ': ' '/:[1-9][0-9]*( .*)?$/ && n++ < {} {{print $1}}'",
                       module, count),
           tried);
  BOOST_REQUIRE_EQUAL(split(addresses, "\n").size(), count);
  return addresses;
}

// GNU has no name where DWARF has lines but no function, and a bare one where a function has no mangled name.
// Where it has another file, llvm-symbolizer decides.
bool is_listed_difference(std::string_view ours, std::string_view gnus, std::string_view llvms) {
  const auto place_in = [](std::string_view line) { return line.substr(line.rfind(" at ")); };
  const size_t start = gnus.starts_with("0x") ? gnus.find(": ") + 2 : gnus.find(") ") + 2;
  const std::string_view name = gnus.substr(start, gnus.rfind(" at ") - start);
  const std::string_view stem = name.substr(0, name.find('<'));
  const bool is_bare = !contains(stem, "::") && contains_whole(ours, stem);
  const bool has_listed_name =
      ours.substr(start).starts_with(std::string(name) + " at ") || name == "??" || is_bare;
  return ours.starts_with(gnus.substr(0, start)) && ours.ends_with(gnus.substr(gnus.rfind(':'))) &&
         has_listed_name && (place_in(ours) == place_in(gnus) || place_in(ours) == place_in(llvms));
}

void check_same_as_gnu(const std::string& module, const std::string& flags) {
  const std::string addresses = addresses_with_lines(module, 10'000);
  const std::string words =
      fmt::format(R"( {} -e {} | sed -E 's/ \(discriminator [0-9]+\)//')", flags, module);
  const std::array outputs = {must(stand_in("addr2line") + words, addresses),
                              must("addr2line" + words, addresses),
                              must("llvm-addr2line-19" + words, addresses)};
  const std::array lines = {split(outputs[0], "\n"), split(outputs[1], "\n"), split(outputs[2], "\n")};
  BOOST_REQUIRE(lines[0].size() == lines[1].size() && lines[0].size() == lines[2].size());
  for (size_t i = 0; i < lines[0].size(); ++i) {
    if (lines[0][i] != lines[1][i])
      BOOST_REQUIRE_MESSAGE(is_listed_difference(lines[0][i], lines[1][i], lines[2][i]),
                            lines[0][i] << " != " << lines[1][i]);
  }
}

void build_small_program() {
  write_file("small.cpp",
             "int table[4];\n"
             "inline int load(int* p) { return *(volatile int*)p; }\n"
             "__attribute__((noinline)) int twice(int* p) { return load(p) * 2; }\n"
             "int main() { return twice(table); }\n");
  must("g++ -O1 -g small.cpp -o small");
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(stand_ins_suite, Scratch)

BOOST_AUTO_TEST_CASE(addr2line_prints_what_gnus_does) {
  // docs/profiles.md gives the reasons for the differences that these allow.
  check_same_as_gnu("/usr/lib/x86_64-linux-gnu/wine/x86_64-windows/mshtml.dll", "-afipC");
  check_same_as_gnu("/usr/lib/gcc/x86_64-w64-mingw32/12-posix/libstdc++-6.dll", "-afipCs");

  const std::string narrow = game_file("i686", "eng.dll");
  const std::string draw =
      fmt::format(" -af -e {} {:x}", narrow, symbols_by("i686-w64-mingw32-nm", narrow).at("_eng_draw"));
  BOOST_TEST(must(stand_in("addr2line") + draw) == must("addr2line" + draw));

  build_small_program();
  const uint64_t twice = symbols_by("nm", "small").at("_Z5twicePi");
  const std::string requests =
      fmt::format("{0:016x}\n,\n\n0\nzz\n{0:#x} and more\r\n_Z5twicePi+1\nfffffffff\n{0:x}", twice);
  for (const char* flags :
       {"", "-a", "-afi", "-fC", "-pi", "-fs", "-aifpC", "--func --inl --demangle=auto"}) {
    const std::string words = fmt::format(" {} -e small", flags);
    BOOST_TEST(must(stand_in("addr2line") + words, requests) == must("addr2line" + words, requests), flags);
  }
  BOOST_TEST(must(stand_in("addr2line") + " -fj .text -e small 0xf0") ==
             must("addr2line -fj .text -e small 0xf0"));
}

BOOST_AUTO_TEST_CASE(llvm_symbolizer_prints_what_llvms_does) {
  build_small_program();
  const auto symbols = symbols_by("nm", "small");
  const std::string requests = fmt::format(
      "CODE \"small\" {0:#x}\nsmall {0}\nsmall 0x0\ngarbage\n\nnone 0x1\n'small' {0:#x}\r\nsmall 12z\nDATA "
      "small 0x1\n",
      symbols.at("_Z5twicePi"));
  for (const char* flags : {"", "--demangle --inlines --default-arch=x86_64", "--no-inlines -s",
                            "-ap --no-demangle", "--output-style=GNU", "--functions=none", "-f=short"})
    BOOST_TEST(must(stand_in("llvm-symbolizer ") + flags, requests) ==
                   must(std::string("llvm-symbolizer-19 ") + flags, requests),
               flags);

  // As pprof asks
  const std::string flags = " --inlining -demangle=false --output-style=JSON";
  const std::string asked = fmt::format("CODE small {:#x}\nDATA small {:#x}\nCODE small 0x1\n",
                                        symbols.at("_Z5twicePi"), symbols.at("table") + 4);
  const std::string undeclared =
      R"( | sed -E 's/"StartFileName":"[^"]*","StartLine":[0-9]+//g; s/"StartAddress":"[^"]*",(},)/\1/g')";
  BOOST_TEST(must(stand_in("llvm-symbolizer") + flags + undeclared, asked) ==
             must("llvm-symbolizer-19" + flags + undeclared, asked));
  BOOST_TEST(Json::parse(must(stand_in("llvm-symbolizer") + flags + " -e none 1 2")).at(1).contains("Error"));
}

BOOST_AUTO_TEST_CASE(each_answer_comes_before_the_next_request_and_a_pdb_serves_too) {
  const std::string module = game_file("x86_64", "engpdb.dll");
  const Json draw = objects_in(must("symres sym --json -e " + module + " eng_draw")).at(0);
  Conversation gnu(stand_in("addr2line") + " -e " + module + " -a -i -f");
  Conversation llvm(stand_in("llvm-symbolizer") + " --relative-address");
  for (int round = 0; round < 3; ++round) {
    gnu.say(draw["address"].get<std::string>() + "\n,\n");
    BOOST_TEST(contains(gnu.await("0x0000000000000000\n??\n??:0\n"), "\neng_draw\n"));
    llvm.say(fmt::format("CODE \"{}\" {}\n", module, draw["offset"].get<std::string>()));
    BOOST_TEST(llvm.await("\n\n").starts_with("eng_draw\n"));
  }
}

BOOST_AUTO_TEST_CASE(what_is_not_supported_is_refused_by_name) {
  for (const auto& [tool, option] :
       std::map<std::string, std::string>{{"addr2line -e /bin/sh", "--target=elf32-i386"},
                                          {"addr2line -f", "-b"},
                                          {"addr2line", "--demangle=java"},
                                          {"llvm-symbolizer", "--print-source-context-lines=3"},
                                          {"llvm-symbolizer -a", "--verbose"}}) {
    const Outcome outcome = run(stand_in(tool) + " " + option + " 1");
    BOOST_TEST(
        (outcome.status == 1 && outcome.out.empty() && contains(outcome.err, "option " + option + " is not")),
        outcome.err);
  }
}

BOOST_AUTO_TEST_CASE(a_closed_pipe_is_quiet_and_a_full_disk_is_an_error) {
  for (const std::string& tool : {stand_in("addr2line -e /bin/sh"), stand_in("llvm-symbolizer -e /bin/sh"),
                                  std::string("symres addr -e /bin/sh"), std::string("symres annotate")}) {
    for (const char* disposition : {"", "trap '' PIPE; "}) {
      const Outcome closed = run(fmt::format("{}yes 0x1 2>/dev/null | {} | head -n 1", disposition, tool));
      BOOST_TEST((closed.status != 124 && closed.err.empty()), tool << ": " << closed.err);
    }
    const Outcome full = run("echo 0x1 | " + tool + " > /dev/full");
    BOOST_TEST((full.status == 1 && contains(full.err, "No space left")), tool << ": " << full.err);
  }
}

BOOST_AUTO_TEST_CASE(an_asan_report_is_the_same_through_ours) {
  write_file("overflow.cpp",
             "int table[4];\n"
             "inline int load(int* p, int i) { return p[i]; }\n"
             "namespace eng { __attribute__((noinline)) int pick(int i) { return load(table, i); } }\n"
             "int main(int count, char**) { return eng::pick(count + 3); }\n");
  must("clang++-19 -O1 -g -fsanitize=address overflow.cpp -o overflow");
  const auto frames_by = [](const std::string& tool) {
    return must("{ ASAN_SYMBOLIZER_PATH=" + tool +
                R"( ./overflow 2>&1 || true; } | grep -E '#[0-9].*overflow.cpp|WARNING' | cut -d ' ' -f 7-)");
  };
  const std::string ours = frames_by(stand_in("llvm-symbolizer"));
  BOOST_TEST((contains(ours, "in load(int*, int) ") && contains_whole(ours, "overflow.cpp:3:")), ours);
  BOOST_TEST(ours == frames_by("/usr/lib/llvm-19/bin/llvm-symbolizer"));
}

BOOST_AUTO_TEST_CASE(perf_sorts_by_the_same_lines_through_ours) {
  write_file(
      "hot.c",
      "volatile int total;\nint main(void) {\n  for (int i = 0; i < 200000000; ++i)\n    total += i;\n}\n");
  must("gcc -O1 -g hot.c -o hot; perf --buildid-dir . record -q -e cpu-clock:u ./hot");
  // perf ends with a tip that it picks at random.
  const std::string report =
      "perf --buildid-dir . report --stdio --sort srcline --dsos hot | grep -v '^# (Tip:'";
  // With nothing else of that name on PATH
  const std::string ours = must(fmt::format("ln -s $(command -v perf) .; PATH={} ./{}", kStandIns, report));
  BOOST_TEST(contains_whole(ours, "hot.c:4"), ours);
  BOOST_TEST(ours == must(report));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace symres::test
