#include "core/model/image_base.hpp"
#include "core/model/layout.hpp"
#include "core/model/range_map.hpp"
#include "tests/support/support.hpp"

namespace symres::test {
BOOST_AUTO_TEST_SUITE(addresses_suite)

static_assert(!std::is_convertible_v<ModuleOffset, RuntimeAddress> &&
              !std::is_convertible_v<uint64_t, LinkAddress>);

BOOST_AUTO_TEST_CASE(only_a_return_address_steps_back) {
  BOOST_TEST(FrameAddress::program_counter({0x1000}).instruction().value == 0x1000);
  BOOST_TEST(FrameAddress::return_address({0x1000}).instruction().value == 0xfff);
  BOOST_TEST(FrameAddress::return_address({0x1000}).given().value == 0x1000);
  BOOST_TEST(FrameAddress::return_address({0}).instruction().value == 0);
  BOOST_TEST(FrameAddress::return_address({0x1005}).instruction(true).value == 0x1003);
}

BOOST_AUTO_TEST_CASE(a_range_stops_at_the_end_of_the_address_space) {
  const auto range = RuntimeRange::of_size({UINT64_MAX - 4}, 100);
  BOOST_TEST(range.contains({UINT64_MAX - 1}));
  BOOST_TEST(!range.contains({3}));
}

BOOST_AUTO_TEST_CASE(file_offsets_and_link_addresses_round_trip) {
  std::mt19937_64 random(1);
  for (int round = 0; round < 500; ++round) {
    Layout layout{.base = {{random() << 16}}};
    uint64_t in_file = 0;
    uint64_t in_memory = 0;
    for (int i = 0; i < 4; ++i) {
      const uint64_t file_size = 1 + (random() % 64);
      const uint64_t zero_filled = random() % 500;
      in_memory += random() % 32;
      layout.segments.push_back(
          {"", OffsetRange::of_size({in_memory}, file_size + zero_filled), {in_file}, file_size});
      in_file += file_size;
      in_memory += file_size + zero_filled;
    }
    const FileOffset position{random() % in_file};
    const ModuleOffset offset = layout.offset_of(position).value_or(ModuleOffset{UINT64_MAX});
    const Region* segment = layout.segment_at(offset);
    BOOST_REQUIRE(segment != nullptr && offset - segment->range.begin < segment->file_size);
    BOOST_REQUIRE(segment->file_offset + (offset - segment->range.begin) == position);
    BOOST_REQUIRE(layout.offset_of(layout.link_address_of(offset)) == offset);
    BOOST_REQUIRE(!layout.offset_of(FileOffset{in_file}));
  }
}

BOOST_AUTO_TEST_CASE(a_range_map_agrees_with_a_linear_search) {
  std::mt19937 random(2);
  for (int round = 0; round < 300; ++round) {
    std::vector<RangeMap<int>::Entry> claims;
    claims.reserve(round % 12);
    for (int strength = 0; strength < round % 12; ++strength) {
      claims.push_back({OffsetRange::of_size({random() % 100}, random() % 30), strength});
    }
    std::ranges::shuffle(claims, random);
    const RangeMap<int> map(claims, std::greater<>());
    for (uint64_t at = 0; at < 135; ++at) {
      int expected = -1;
      for (const auto& claim : claims)
        expected = claim.range.contains({at}) ? std::max(expected, claim.value) : expected;
      const auto* found = map.find({at});
      BOOST_REQUIRE_EQUAL(found == nullptr ? -1 : found->value, expected);
    }
  }
}

BOOST_AUTO_TEST_CASE(the_image_base_comes_from_the_best_way_that_exists) {
  BaseEvidence evidence{LinkAddress{0x140000000}, 0x40000000, LinkAddress{0x140001000}, 0x400};
  BOOST_TEST(word_for(choose_image_base(evidence).method) == "header");
  BOOST_TEST(choose_image_base(evidence).disagreement == "");
  evidence.header = LinkAddress{0};
  BOOST_TEST(word_for(choose_image_base(evidence).method) == "symbol");
  BOOST_TEST(choose_image_base(evidence).address.value == 0x140000000);
  evidence.symbol = 0x3fff0000;
  BOOST_TEST(contains(choose_image_base(evidence).disagreement, "0x13fff0000"));
  evidence.symbol.reset();
  BOOST_TEST(word_for(choose_image_base(evidence).method) == "inferred");
  BOOST_TEST(choose_image_base(evidence).address.value == 0x140000000);
  // .text lies just above a multiple of 4 GiB, and the base just below.
  BOOST_TEST(choose_image_base({{}, 0xffff0000, LinkAddress{0x200001000}, 0x11000}).address.value ==
             0x1ffff0000);
}

BOOST_AUTO_TEST_SUITE_END()
}  // namespace symres::test
