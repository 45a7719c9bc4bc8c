#include "core/companion/member_groups.hpp"
#include "core/locations/locate.hpp"
#include "core/names/debugger_spelling.hpp"
#include "tests/support/support.hpp"

namespace symres::test {
namespace {

using locations::LocationClaim;
using Where = std::map<uint64_t, std::string>;

constexpr uint8_t kRbx = 3;
constexpr uint8_t kRcx = 2;
constexpr uint8_t kRsp = 7;

// This is the code that MSVC writes for a function that keeps its argument in rbx, and saves rbx in the
// argument's home slot.
constexpr std::string_view kSavesInHomeSlot{
    "\x48\x89\x5c\x24\x08"  //  0: mov [rsp+8], rbx
    "\x48\x83\xec\x28"      //  5: sub rsp, 40
    "\x8b\xd9"              //  9: mov ebx, ecx
    "\xff\xd2"              // 11: call rdx
    "\x48\x8b\x5c\x24\x30"  // 13: mov rbx, [rsp+48]
    "\x48\x83\xc4\x28"      // 18: add rsp, 40
    "\xc3"};                // 22: ret

// This is its code for a function that stores the argument there.
constexpr std::string_view kStoresInHomeSlot{
    "\x89\x4c\x24\x08"  //  0: mov [rsp+8], ecx
    "\x48\x83\xec\x28"  //  4: sub rsp, 40
    "\xff\xd2"          //  8: call rdx
    "\x48\x83\xc4\x28"  // 10: add rsp, 40
    "\xc3"};            // 14: ret

LocationClaim in_register(uint8_t number, uint64_t begin, uint64_t end) {
  return {.range = {{begin}, {end}}, .base = number};
}

// Checks where an int parameter with a home slot is said to be, at each of some offsets.
void check_parameter(std::string_view code, bool is_optimised, std::vector<LocationClaim> claims,
                     const Where& expected) {
  const OffsetRange whole{{0}, {code.size()}};
  claims.push_back({.range = whole,
                    .kind = LocationClaim::Kind::in_frame,
                    .base = kRsp,
                    .offset = 48,
                    .is_home = is_optimised});
  locations::Callees callees(kX64, [&](ModuleOffset at) { return Bytes(code).slice(at.value); });
  const storage::Ranges ranges =
      locations::locate({.parts = {whole},
                         .is_optimised = is_optimised,
                         .body_start = {code.find('\x28') + 1},
                         .variables = {{.size = 4, .is_parameter = true, .claims = std::move(claims)}}},
                        callees)
          .variables.front();
  for (const auto& [offset, place] : expected) {
    std::string found = "nowhere";
    for (const auto& [range, pieces] : ranges) {
      if (!range.contains({offset})) continue;
      const ValuePlace& at = pieces.front().place;
      found = at.kind == ValuePlace::Kind::in_memory ? fmt::format("[r{}+{}]", at.base, at.offset)
                                                     : fmt::format("r{}", at.base);
    }
    BOOST_TEST(found == place, "at " << offset << " it is " << found << ", not " << place);
  }
}

// NOLINTNEXTLINE(misc-no-recursion)
std::string outline_of(const std::vector<companion::MemberGroup>& groups) {
  Strings parts;
  for (const companion::MemberGroup& group : groups)
    parts.push_back(group.member != nullptr ? std::string(group.member->name)
                                            : fmt::format("{}({})", group.is_union ? "union" : "struct",
                                                          outline_of(group.children)));
  return join(parts, " ");
}

}  // namespace

BOOST_AUTO_TEST_SUITE(locations_suite)

BOOST_AUTO_TEST_CASE(a_home_slot_holds_nothing_until_the_argument_is_stored) {
  for (const bool is_optimised : {false, true})
    check_parameter(kStoresInHomeSlot, is_optimised, {},
                    {{0, "nowhere"}, {4, "[r7+8]"}, {8, "[r7+48]"}, {9, "[r7+48]"}, {14, "[r7+8]"}});
}

BOOST_AUTO_TEST_CASE(a_register_saved_in_a_home_slot_is_not_the_argument) {
  check_parameter(kSavesInHomeSlot, true, {in_register(kRcx, 0, 11), in_register(kRbx, 11, 18)},
                  {{0, "r2"}, {9, "r2"}, {12, "r3"}, {13, "r3"}, {18, "nowhere"}, {22, "nowhere"}});
}

BOOST_AUTO_TEST_CASE(a_volatile_register_is_gone_inside_a_call) {
  check_parameter(kSavesInHomeSlot, true, {in_register(kRcx, 0, 13)}, {{11, "r2"}, {12, "nowhere"}});
}

BOOST_AUTO_TEST_CASE(a_register_that_holds_the_value_on_one_path_is_gone_where_paths_merge) {
  constexpr std::string_view kMerges{
      "\x48\x83\xec\x28"  //  0: sub rsp, 40
      "\x74\x02"          //  4: je 8
      "\x8b\xd9"          //  6: mov ebx, ecx
      "\x90"              //  8: nop
      "\x8b\xd9"          //  9: mov ebx, ecx
      "\x48\x83\xc4\x28"  // 11: add rsp, 40
      "\xc3"};            // 15: ret
  check_parameter(kMerges, true, {in_register(kRcx, 0, 8), in_register(kRbx, 8, 16)},
                  {{6, "r2"}, {8, "nowhere"}, {9, "nowhere"}, {11, "r3"}});
}

BOOST_AUTO_TEST_CASE(overlapping_members_are_grouped_into_unions) {
  const Type type{.kind = TypeKind::structure,
                  .size = 12,
                  .members = {{"kind", kVoid, 0, 4},
                              {"left", kVoid, 4, 2},
                              {"right", kVoid, 6, 2},
                              {"both", kVoid, 4, 4},
                              {"last", kVoid, 8, 4}}};
  BOOST_TEST(outline_of(companion::group_members(type)) == "kind union(struct(left right) both) last");
}

// GDB is the oracle: it shows a type's name in the form in which it looks the name up.
BOOST_FIXTURE_TEST_CASE(names_are_spelt_as_gdb_spells_them, Scratch) {
  for (const auto& [in_pdb, in_source] : std::map<std::string, std::string>{
           {"Map<const char *,unsigned __int64>", "Map<const char*,unsigned long long>"},
           {"a::Map<a::Map<int,char const *>,__int64>", "a::Map<a::Map<int,const char*>,long long>"},
           {"Map<short,void (__cdecl*)(int,float)>", "Map<short,void(*)(int,float)>"},
           {"Map<int const * const,unsigned long &>", "Map<const int*const,unsigned long&>"}}) {
    write_file("a.cpp", fmt::format("template<class,class> struct Map{{}}; namespace a {{ "
                                    "template<class,class> struct Map{{}}; }} {} v;",
                                    in_source));
    BOOST_TEST(must("g++ -g -c a.cpp && gdb -nx -batch -ex 'whatis v' a.o | sed 's/= struct /= /'") ==
               "type = " + debugger_spelling(in_pdb) + "\n");
  }
}

BOOST_AUTO_TEST_SUITE_END()
}  // namespace symres::test
