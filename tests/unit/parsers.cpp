#include "core/process/maps.hpp"
#include "core/protocol/channel.hpp"
#include "tests/support/support.hpp"
#include "wine-support/logs/text/scan.hpp"
#include "wine-support/logs/text/trace_line.hpp"
#include "wine-support/logs/text/winedbg_lines.hpp"
#include "wine-support/modules/module_names.hpp"

namespace symres::test {
BOOST_AUTO_TEST_SUITE(parsers_suite)

BOOST_AUTO_TEST_CASE(untrusted_text_stays_text) {
  BOOST_TEST(printable("a\x1b[2J\n\xc2\x9b\xff \xc3\xa9") == "a\\x1b[2J\\x0a\\xc2\\x9b\\xff \xc3\xa9");
  std::mt19937 random(4);
  for (int round = 0; round < 2000; ++round) {
    std::string bytes(random() % 12, '\0');
    for (char& c : bytes) c = static_cast<char>(random());
    const std::string shown = printable(bytes);
    BOOST_REQUIRE(std::ranges::none_of(shown, [](char c) { return c >= 0 && c < ' '; }));
    BOOST_REQUIRE_NO_THROW(static_cast<void>(Json(shown).dump()));
    BOOST_REQUIRE_EQUAL(printable(shown), shown);
  }
}

BOOST_AUTO_TEST_CASE(hexadecimal_round_trips) {
  std::mt19937_64 random(5);
  for (int round = 0; round < 1000; ++round) {
    const uint64_t value = random() >> (random() % 64);
    BOOST_REQUIRE(parse_hex(hex(value)) == value && parse_hex(fmt::format("{:016X}", value)) == value);
  }
  for (const char* bad : {"", "0x", "-1", "1g", "10000000000000000", " 1"}) BOOST_TEST(!parse_hex(bad));
}

BOOST_AUTO_TEST_CASE(messages_survive_any_split) {
  std::mt19937 random(6);
  for (int round = 0; round < 200; ++round) {
    protocol::Message message(1 + (random() % 4));
    for (std::string& field : message) field.assign(random() % 9, static_cast<char>(random()));
    protocol::MessageReader reader;
    for (const char byte : protocol::encode(message)) {
      BOOST_REQUIRE(!reader.take());
      reader.feed({&byte, 1});
    }
    BOOST_REQUIRE(reader.take() == message);
  }
  protocol::MessageReader garbage;
  garbage.feed("not a message");
  BOOST_TEST((!garbage.take() && garbage.is_broken()));
}

BOOST_AUTO_TEST_CASE(mappings_keep_their_whole_paths) {
  const auto maps = parse_proc_maps(
      "00400000-00401000 r--p 00002000 fe:00 77    /games/My  Game\\012.exe (deleted)\n"
      "nonsense\n00401000-00402000 r-xs 00000000 00:00 0 \n");
  BOOST_REQUIRE_EQUAL(maps.size(), 2);
  BOOST_TEST(maps[0].path == "/games/My  Game\n.exe");
  BOOST_TEST((maps[0].deleted && maps[0].inode == 77 && maps[0].file_offset.value == 0x2000));
  BOOST_TEST((maps[1].path.empty() && maps[1].shared && maps[1].executable == true));
}

BOOST_AUTO_TEST_CASE(a_frame_is_read_from_both_ends) {
  using wine::winedbg::parse_frame;
  const auto frame =
      parse_frame(
          R"(>   7 0x0000017005dca8 f<a>+0x88(x=[<register RSP not accessible in this frame>) [Z:\a in b.c:2] in my game (0000000000000000))")
          .value_or(wine::winedbg::Frame());
  BOOST_TEST((frame.address.value == 0x17005dca8 && frame.symbol == "f<a>" && frame.module == "my game" &&
              !frame.is_first));
  BOOST_TEST(parse_frame("=>0 0000000000000000 (0x0000000021fcd0)").has_value());
  BOOST_TEST(!parse_frame("0x0000000062fd28:  0000000000000000 0000000000000000"));
  BOOST_TEST(!parse_frame("  1 0x1234:0x5678 (0x1234:0x0000)"));
}

BOOST_AUTO_TEST_CASE(table_rows_of_every_age_are_read) {
  for (const char* line :
       {"PE\t  400000-  4c2000\tExport          my demo", "PE\t00400000-004c2000\tDwarf-4-5       my demo",
        "PE-Wine^00400000-004c2000       Deferred        my demo",
        "PE 400000- 4c2000 stabs, Dwarf-4-5my demo"}) {
    const auto row = wine::winedbg::parse_table_row(line).value_or(wine::winedbg::TableRow());
    BOOST_TEST((row.range == RuntimeRange{{0x400000}, {0x4c2000}} && row.names == Strings{"my demo"}), line);
  }
}

BOOST_AUTO_TEST_CASE(trace_lines_give_their_ids_after_any_prefix) {
  for (const char* prefix : {"", " 51.204:", "12345.678901:", "> ", "app-1  | 12:00:01 "}) {
    const std::string line = std::string(prefix) + "0120:0124:trace:seh:dispatch_exception code=1";
    const auto trace = wine::parse_trace_line(line).value_or(wine::TraceLine());
    BOOST_TEST((trace.thread.process == 0x120 && trace.thread.thread == 0x124 && trace.channel == "seh" &&
                trace.message == "code=1"),
               line);
  }
  BOOST_TEST(wine::parse_trace_line("1.204567:0124:Call A.b() ret=1")
                 .value_or(wine::TraceLine{.thread = {1}})
                 .thread.process == 0);
  BOOST_TEST(!wine::parse_trace_line("err:   DXVK says no"));
  std::string_view text = R"(L"C:\\caf\00e9\\2024\\x.dll" at)";
  BOOST_TEST(wine::take_wide_string(text).value_or("") == "C:\\caf\xc3\xa9\\2024\\x.dll");
}

BOOST_AUTO_TEST_CASE(logged_names_match_their_files) {
  BOOST_TEST(wine::may_name_file("my eng", "My Eng.DLL"));
  BOOST_TEST(wine::may_name_file("caf?", "Caf\xc3\xa9.exe"));
  BOOST_TEST(wine::may_name_file("imm32<elf>", "imm32.dll.so"));
  BOOST_TEST(wine::may_name_file("_multiarray.cp311-win_amd64x.py", "_multiarray.cp311-win_amd64x.pyd"));
  BOOST_TEST(!wine::may_name_file("eng", "engine.dll"));
  BOOST_TEST(!wine::may_name_file("eng", "eng.pyd"));
}

BOOST_AUTO_TEST_SUITE_END()
}  // namespace symres::test
