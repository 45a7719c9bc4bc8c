#include <unistd.h>

#include <random>

#include "core/base/mapped_file.hpp"
#include "core/base/radix_sort.hpp"
#include "core/names/demangle.hpp"
#include "core/resolve/module_cache.hpp"
#include "tests/support/support.hpp"

namespace symres::test {

BOOST_FIXTURE_TEST_SUITE(tables_suite, Scratch)

BOOST_AUTO_TEST_CASE(radix_sort_is_a_stable_sort) {
  std::mt19937_64 random(1);
  for (unsigned bits = 1; bits <= 64; bits += 7) {
    std::vector<std::pair<uint64_t, size_t>> items;
    for (size_t i = random() % 2000; i != 0; --i) items.emplace_back(random() >> (64 - bits), items.size());
    auto expected = items;
    std::ranges::sort(expected);
    radix_sort(items, [](const auto& item) { return item.first; });
    BOOST_TEST((items == expected));
  }
}

BOOST_AUTO_TEST_CASE(a_packed_unit_gives_each_byte_what_was_claimed_for_it) {
  std::mt19937 random(2);
  for (int round = 0; round < 200; ++round) {
    const ModuleOffset origin{uint64_t{random()} << 8};
    const auto any_range = [&] { return OffsetRange::of_size(origin + (random() % 100), random() % 30); };
    UnitContents contents{.files = {"a.c", "b.c"}};
    for (uint32_t i = 0; i < 8; ++i) {
      contents.scopes.push_back(
          {.name = {contents.strings.keep(std::to_string(i))}, .parent = i % 4 == 0 ? kNoIndex : i - 1});
      contents.scope_ranges.push_back({any_range(), i});
      contents.lines.push_back({any_range(), {i % 2, static_cast<uint32_t>(random() % 3), i}});
    }
    const auto scopes = contents.scope_ranges;
    auto lines = contents.lines;
    std::ranges::stable_sort(lines, {}, [](const auto& line) { return line.range.begin; });
    const UnitTable table({UnitTable::pack(FlattenedUnit(std::move(contents)))});
    for (ModuleOffset at = origin - 2; at < origin + 135; at = at + 1) {
      const auto holds = [&](const auto& claim) { return claim.range.contains(at); };
      // The first function, and in it the deepest call
      uint32_t scope = kNoIndex;
      for (const uint32_t i : {4, 5, 6, 7, 0, 1, 2, 3}) scope = holds(scopes[i]) ? i : scope;
      const auto line = std::ranges::find_if(lines, holds);
      const UnitTable::Place place = table.find(at);
      BOOST_REQUIRE(place.scope == scope && place.position.has_value() == (line != lines.end()));
      if (scope != kNoIndex)
        BOOST_REQUIRE(table.function(place.function).name.qualified == (scope < 4 ? "0" : "4"));
      if (line == lines.end()) continue;
      BOOST_REQUIRE(place.position->line == line->value.line && place.position->column == line->value.column);
      BOOST_REQUIRE(table.file(place.position->file) == (line->value.file == 0 ? "a.c" : "b.c"));
    }
  }
}

BOOST_AUTO_TEST_CASE(pages_that_a_mapped_file_has_lost_read_as_zeros) {
  write_file("file", std::string(1 << 20, 'x'));
  const Blob file = Blob::map("file").value();
  must("truncate -s 5000 file");
  BOOST_TEST(std::ranges::count(file.bytes().text(), 'x') == 5000);
  BOOST_TEST(file.mapping()->has_changed());

  write_file("other", "x");
  const Blob replaced = Blob::map("other").value();
  must("mv file other");
  BOOST_TEST((!replaced.mapping()->has_changed() && replaced.bytes().text() == "x"));
}

BOOST_AUTO_TEST_CASE(a_name_that_stands_for_gigabytes_stays_mangled) {
  // Each template argument is a pair of the one before it.
  const auto doubling = [](int levels) {
    std::string name = "_Z1f1AIiiE";
    for (int i = 0; i < levels; ++i)
      name += fmt::format("S_IS{0}_S{0}_E", "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"[i]);
    return name;
  };
  std::string microsoft = "H";
  for (int i = 0; i < 40; ++i) microsoft = fmt::format("V?$A@{}{}@@", microsoft, i == 0 ? "" : "V1@");
  for (const std::string& name :
       {doubling(35), "?f@@YAX" + microsoft + "@Z", "_Z1f" + std::string(16000, 'P') + "Dp"})
    BOOST_TEST((demangled({name}) == name));
  // These are answered by the helper process too.
  BOOST_TEST(demangled({doubling(8)}).starts_with("f(A<int, int>, A<A<int, int>, A<int, int>>, "));
  BOOST_TEST(without_signature({doubling(8)}) == "f");
}

BOOST_AUTO_TEST_CASE(modules_that_come_and_go_are_not_kept_for_ever) {
  ModuleCache cache([](const std::string&) {});
  const std::string bytes = contents_of(game_file("x86_64", "engpdb.dll"));
  std::vector<std::weak_ptr<Module>> opened;
  const auto open = [&](const std::string& name, uint64_t size) {
    ::unlink(name.c_str());
    write_file(name, bytes);
    BOOST_REQUIRE(::truncate(name.c_str(), static_cast<off_t>(size)) == 0);
    opened.push_back(cache.open(name).value());
    opened.back().lock()->table();
    cache.trim();
  };
  const auto alive = [&] { return std::ranges::count(opened, false, &std::weak_ptr<Module>::expired); };
  for (size_t i = 0; i < 5; ++i) open("rebuilt.dll", bytes.size() + i);
  BOOST_TEST(alive() == 1);
  for (int i = 0; i < 600; ++i) open(fmt::format("{}.dll", i), bytes.size());
  BOOST_TEST(alive() == 512);
  for (int i = 0; i < 8; ++i) open(fmt::format("large{}.dll", i), uint64_t{300} << 20);
  BOOST_TEST(alive() == 3);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace symres::test
