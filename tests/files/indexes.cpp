#include <random>

#include "tests/support/support.hpp"

namespace symres::test {
namespace {

constexpr const char* kLargeDll = "/usr/lib/gcc/x86_64-w64-mingw32/12-posix/libstdc++-6.dll";

std::string index_of(const std::string& module) {
  return objects_in(must("symres index --json " + module)).at(0)["index"];
}

std::string index_in_use(const std::string& module) {
  const Json index = objects_in(must("symres info --json " + module)).at(0)["index"];
  return index.is_null() ? "" : index.get<std::string>();
}

std::string first_name_in(const std::string& module) {
  return look_up("-e " + module, text_section_of(module).start)["symbol"];
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(indexes_suite, Scratch)

BOOST_AUTO_TEST_CASE(an_index_changes_no_answer_for_any_code_byte) {
  check_index_changes_nothing(kLargeDll);
  for (const char* machine : {"x86_64", "i686"})
    check_index_changes_nothing(game_file(machine, "engpdb.dll"));
}

// One address alone is looked up in a table of only its surroundings.
BOOST_AUTO_TEST_CASE(an_address_alone_gets_the_answer_that_it_gets_among_others) {
  must("x86_64-w64-mingw32-strip " + quote(kLargeDll) + " -o stripped.dll");
  for (const std::string& module :
       {std::string(kLargeDll), std::string("stripped.dll"), std::string("/lib/x86_64-linux-gnu/libc.so.6"),
        std::string("/usr/lib/i386-linux-gnu/wine/i386-windows/ntdll.dll")})
    check_lone_addresses(module, 60);
}

BOOST_AUTO_TEST_CASE(a_rebuilt_file_never_gets_the_old_answers) {
  // The same size, layout and time of change, written over the old one.
  const auto build = [](const char* name) {
    must(fmt::format(
        "echo 'int {}(void) {{ return 1; }}' | x86_64-w64-mingw32-gcc -g -shared -nostdlib -e0 "
        "-Wl,--no-insert-timestamp -xc - -o new.dll; cat new.dll > a.dll; touch -d 2020-01-01 a.dll",
        name));
  };
  for (const char* name : {"first", "other", "third"}) {
    build(name);
    BOOST_TEST(index_in_use("a.dll").empty());
    BOOST_TEST(first_name_in("a.dll") == name);
    const std::string index = index_of("a.dll");
    BOOST_TEST(index == index_in_use("a.dll"));
    BOOST_TEST(first_name_in("a.dll") == name);
  }
  BOOST_TEST(must("find .cache/indexes -type f | wc -l") == "1\n");
}

BOOST_AUTO_TEST_CASE(a_debug_file_that_comes_or_goes_is_noticed) {
  must("cp " + game_file("x86_64", "engpdb.dll") + " . && sed -i 's/engpdb.pdb/moving.pdb/' engpdb.dll");
  const auto source = [] {
    return objects_in(must("symres sym --json -e engpdb.dll eng_draw")).at(0)["source"];
  };
  index_of("engpdb.dll");
  BOOST_TEST(source() == "export");
  must("cp " + game_file("x86_64", "engpdb.pdb") + " moving.pdb; symres index engpdb.dll");
  BOOST_TEST(source() == "pdb");
  must("rm moving.pdb");
  BOOST_TEST(source() == "export");

  must(
      "g++ -O2 -g -gsplit-dwarf -fPIC -c $SRC/library.cpp && g++ -shared "
      "-Wl,--version-script=$SRC/library.map library.o -o lib.so");
  const std::string index = index_of("lib.so");
  BOOST_TEST(index == index_in_use("lib.so"));
  must("gcc -g -gz -shared -fPIC $SRC/native_stack.c -o packed.so");
  patch_file(
      "packed.so",
      parse_hex(
          trim(must(R"(readelf -SW packed.so | sed -n 's/.*debug_str *PROGBITS *\w* //p' | cut -c 1-6)")))
              .value() +
          30,
      0, 8);
  BOOST_TEST(contains(run("symres index packed.so").err, "it is not indexed"));
  must("rm library.dwo");
  BOOST_TEST(index_in_use("lib.so").empty());
  const Outcome refused = run("symres index lib.so engpdb.dll");
  BOOST_TEST((refused.status == 1 && contains(refused.err, "lib.so: it is not indexed") &&
              contains(refused.out, "engpdb.dll: indexed")),
             refused.err);
}

BOOST_AUTO_TEST_CASE(it_is_saved_unasked_only_when_most_of_it_has_been_read) {
  const CodeRange text = text_section_of(kLargeDll);
  const auto spread = [&](uint64_t count) {
    std::vector<uint64_t> addresses(count);
    for (uint64_t i = 0; i < count; ++i) addresses[i] = text.start + (i * (text.size / count));
    look_up("-e " + quote(kLargeDll), addresses);
  };
  spread(5);
  BOOST_TEST(index_in_use(kLargeDll).empty());
  spread(3000);
  BOOST_TEST(!index_in_use(kLargeDll).empty());
}

BOOST_AUTO_TEST_CASE(a_damaged_index_costs_one_warning_and_no_answer) {
  const std::string module = game_file("x86_64", "eng.dll");
  const std::string command =
      "symres sym --json -e " + module + " '*' none 2>errors; grep -v 'no symbol' errors >&2 || true";
  const std::string expected = must(command);
  std::mt19937 random(3);
  for (int round = 0; round < 30; ++round) {
    const std::string path = index_of(module);
    std::string bytes = contents_of(path);
    const size_t position = 1024 + (random() % (bytes.size() - 1024));
    round % 3 == 0 ? bytes.resize(position) : void(bytes[position] ^= static_cast<char>(1 << (round % 8)));
    write_file(path, bytes);
    const Outcome outcome = run(command);
    BOOST_REQUIRE(outcome.out == expected);
    BOOST_TEST(
        (contains(outcome.err, path + ": this index is damaged") && split(outcome.err, "\n").size() == 1),
        outcome.err);
  }
  write_file(index_of(module), "of some later release");
  const Outcome outcome = run(command);
  BOOST_TEST((outcome.out == expected && outcome.err.empty()));
}

BOOST_AUTO_TEST_CASE(a_file_that_shrinks_while_it_is_mapped_costs_only_its_own_answers) {
  const std::string other = game_file("x86_64", "eng.dll");
  const uint64_t draw = symbols_by("x86_64-w64-mingw32-nm", other).at("eng_draw");
  const uint64_t terminate = symbols_by("x86_64-w64-mingw32-nm", kLargeDll).at("_ZSt9terminatev");
  const std::string first = hex(text_section_of(kLargeDll).start) + "\n";
  for (const char* change : {"truncate -s 4096 big.dll", "head -c 30000000 /dev/urandom > big.dll",
                             "truncate -s 4096 .cache/indexes/*/big.dll"})
    BOOST_TEST_CONTEXT(change) {
      const bool of_index = contains(change, "indexes");
      must("cp " + quote(kLargeDll) + " big.dll" + (of_index ? "; symres index big.dll" : ""));
      Conversation symres("symres addr --brief -e big.dll -e " + other);
      symres.say(first);
      symres.await("\n");
      must(change);
      symres.say(fmt::format("{:x}\n{:x}\n", terminate, draw));
      const std::string output = symres.await("eng.dll!eng_draw at");
      BOOST_TEST(contains(output, of_index ? "big.dll: this index is damaged" : "big.dll: it changed while"),
                 output);
      BOOST_TEST(contains(output, of_index ? "big.dll!std::terminate() at" : "big.dll+0x"), output);
      BOOST_TEST(output.find("warning") == output.rfind("warning"), output);
    }
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace symres::test
