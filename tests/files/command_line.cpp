#include "tests/support/support.hpp"

namespace symres::test {
BOOST_FIXTURE_TEST_SUITE(command_line_suite, Scratch)

BOOST_AUTO_TEST_CASE(an_unusable_file_costs_one_line_and_the_rest_is_answered) {
  const std::string dll = game_file("x86_64", "eng.dll");
  must(
      fmt::format(": > empty; head -c 200 {} > cut; echo hello > text; mkdir folder; mkfifo fifo; head -c 30 "
                  "/bin/bash > elf",
                  dll));
  const std::map<std::string, std::string> causes = {
      {"absent", "No such file"}, {"empty", "empty"},   {"cut", "truncated"},
      {"text", "not a PE"},       {"folder", "folder"}, {"fifo", "not a regular file"},
      {"elf", "truncated"}};
  for (const auto& [file, cause] : causes) {
    const Outcome outcome = run(fmt::format("symres addr -e {} -e {} eng!eng_draw", file, dll));
    BOOST_TEST((outcome.status == 1 && contains(outcome.out, "eng.dll!eng_draw at")), file);
    BOOST_TEST((outcome.err.starts_with("symres: " + file + ": ") && contains(outcome.err, cause) &&
                split(outcome.err, "\n").size() == 1),
               outcome.err);
  }
  const Outcome gone = run("symres addr -p 4194304 1000");
  BOOST_TEST((gone.status == 1 && gone.err == "symres: process 4194304: there is no such process\n"));
  BOOST_TEST(run("symres addr -e " + dll + " 401000 > /dev/full").status == 1);
}

BOOST_AUTO_TEST_CASE(a_malformed_address_does_not_stop_the_others) {
  const Outcome outcome = run("symres addr --json -e " + game_file("x86_64", "eng.dll") +
                              " zz 10000000000000000 5 eng!eng_draw other+10");
  std::vector<Json> reasons;
  for (const Json& answer : objects_in(outcome.out)) reasons.push_back(answer["reason"]);
  BOOST_TEST(Json(reasons) ==
             Json::parse(R"(["bad-address", "bad-address", "no-module", null, "no-module"])"));
  BOOST_TEST((outcome.status == 1 && split(outcome.err, "\n").size() == 2));
}

BOOST_AUTO_TEST_CASE(bad_usage_is_status_two_and_help_has_examples) {
  for (const char* words : {"", "nope", "addr 1000", "addr --nope", "addr --rva -e a -e b 1", "sym -e a",
                            "addr -p x 1", "addr --color=red", "setup vim"}) {
    const Outcome outcome = run(fmt::format("symres {}", words));
    BOOST_TEST((outcome.status == 2 && outcome.out.empty() && contains(outcome.err, "--help")), words);
  }
  for (const char* command : {"addr", "sym", "modules", "info", "annotate", "run", "setup"}) {
    BOOST_TEST(contains(must(fmt::format("symres {} --help", command)), "Examples:\n"));
  }
}

BOOST_AUTO_TEST_CASE(standard_input_is_answered_as_it_comes_and_as_users_save_it) {
  const std::string command = "symres addr --rva -e " + game_file("x86_64", "eng.dll");
  const std::string clean = must(command, "1000\n1010\n");
  for (const std::string& saved : {std::string("\xef\xbb\xbf  0x1000\r\n\r\n0X1010"),
                                   std::string("1000, 1010"), must("iconv -t UTF-16", "1000\r\n1010\r\n")}) {
    BOOST_TEST(must(command, saved) == clean);
  }
  Conversation pipe(command);
  pipe.say("1000\n");
  BOOST_TEST(pipe.await("\n") == clean.substr(0, clean.find('\n') + 1));
}

BOOST_AUTO_TEST_CASE(names_from_a_file_stay_text) {
  write_file("evil.dll",
             replaced(contents_of(game_file("x86_64", "eng.dll")), "eng_draw", "\x1b[2J\n\"\\\xff"));
  const std::string address =
      hex(symbols_by("x86_64-w64-mingw32-nm", game_file("x86_64", "eng.dll")).at("eng_draw"));
  BOOST_TEST(contains(must("symres addr -e evil.dll " + address), R"(\x1b[2J\x0a"\\xff)"));
  BOOST_TEST(objects_in(must("symres addr --json -e evil.dll " + address)).at(0)["symbol"] ==
             "\x1b[2J\n\"\\\xef\xbf\xbd");
}

BOOST_AUTO_TEST_CASE(truncation_is_never_silent) {
  must(
      fmt::format("cp {} {} .; g++ -O1 -g -fPIC -shared -Wl,--version-script=$SRC/library.map "
                  "$SRC/library.cpp -o lib.so; "
                  "x86_64-w64-mingw32-g++ -O2 -g -shared -nostdlib -e0 $SRC/game/eng.cpp -o eng.dll",
                  game_file("x86_64", "engpdb.dll"), game_file("x86_64", "engpdb.pdb")));
  std::mt19937 random(8);
  for (const char* file : {"eng.dll", "lib.so", "engpdb.pdb"}) {
    const std::string original = contents_of(file);
    const std::string command = fmt::format("timeout 20 symres sym -e {} '*'", file);
    for (int round = 0; round < 15; ++round) {
      write_file(file, original.substr(0, 1024 + (random() % (original.size() - 1024))));
      const Outcome cut = run(command);
      BOOST_REQUIRE_MESSAGE(cut.status <= 1 && contains(cut.err, "truncated"),
                            file << " in round " << round << ": " << cut.err);
    }
  }
}

BOOST_AUTO_TEST_CASE(no_address_is_cut_short_or_wraps_round) {
  const std::string addr = "symres addr --json -e " + game_file("x86_64", "game.exe");
  std::string line;
  for (int count = 0; count < 120000; ++count) line += "0x00401234 ";
  BOOST_TEST(trim(must(addr + " | cut -d, -f1 | uniq -c", line)) == R"(120000 {"address":"0x401234")");
  const Outcome endless = run("head -c 70M /dev/zero | tr '\\0' 1 | " + addr);
  BOOST_TEST((endless.status == 1 && endless.out.empty() && contains(endless.err, "64 MiB")));
  BOOST_TEST(objects_in(run(addr + " 'game!main+ffffffffffffffff'").out).at(0)["reason"] == "no-module");
}

BOOST_AUTO_TEST_CASE(json_escapes_what_could_act_on_a_terminal) {
  const std::string name = std::string("a\xc2\x9b\x7f\xe2\x80") + "\xae\xc3\xa9.exe";
  must(fmt::format("cp {} {}", game_file("x86_64", "game.exe"), quote(name)));
  const std::string line = must("symres addr --json 401000 -e " + quote(name));
  BOOST_TEST(contains(line, "a\\u009b\\u007f\\u202e\xc3\xa9.exe"));
  BOOST_TEST(objects_in(line).at(0)["module"] == name);
}

BOOST_AUTO_TEST_CASE(a_file_past_its_limit_is_refused_unread) {
  must("truncate -s 257M kallsyms");
#ifdef __SANITIZE_ADDRESS__  // It reserves terabytes, so its own allocator has to keep the limit.
  const std::string limit = "ASAN_OPTIONS=$ASAN_OPTIONS:max_allocation_size_mb=64:hard_rss_limit_mb=244 ";
#else
  const std::string limit = "ulimit -v 250000; ";
#endif
  const Outcome outcome = run(limit + "symres addr --kallsyms kallsyms ffffffff81000000");
  BOOST_TEST((outcome.status == 1 && contains(outcome.err, "larger than 256 MiB")), outcome.err);
}

BOOST_AUTO_TEST_SUITE_END()
}  // namespace symres::test
