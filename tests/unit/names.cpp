#include "core/names/demangle.hpp"
#include "core/resolve/ranking.hpp"
#include "core/x86/function_extent.hpp"
#include "tests/support/support.hpp"

namespace symres::test {
BOOST_AUTO_TEST_SUITE(names_suite)

BOOST_AUTO_TEST_CASE(each_scheme_is_demangled) {
  BOOST_TEST(demangled({"_ZN3eng3sumERKNS_4MeshE"}) == "eng::sum(eng::Mesh const&)");
  BOOST_TEST(without_signature({"_ZN3eng3sumERKNS_4MeshE.isra.0"}) == "eng::sum");
  BOOST_TEST(demangled({"?sum@eng@@YAHAEBUMesh@1@@Z"}) == "eng::sum(eng::Mesh const &)");
  BOOST_TEST(without_signature({"?sum@eng@@YAHAEBUMesh@1@@Z"}) == "eng::sum");
  BOOST_TEST(demangled({"_RNvCs15kBYyAo9fc_7mycrate7example"}) == "mycrate::example");
  BOOST_TEST(demangled({"_ZN4core3ptr23drop_in_place$LT$u8$GT$17h0123456789abcdefE"}) ==
             "core::ptr::drop_in_place<u8>");
  BOOST_TEST(demangled({"_Z3fooi", Decoration::none, "@plt"}) == "foo(int)@plt");
  BOOST_TEST(demangled({"_Znot mangled"}) == "_Znot mangled");
  const std::string deep = "_Z1f" + std::string(1'000'000, 'P') + "i";
  BOOST_TEST((demangled({deep}) == deep));
}

BOOST_AUTO_TEST_CASE(x86_decoration_is_removed_only_where_it_is_one) {
  for (const char* name : {"_draw", "_draw@8", "@draw@8", "draw@@8"})
    BOOST_TEST(demangled({name, Decoration::x86_symbol}) == "draw");
  BOOST_TEST(demangled({"__ZN3eng4drawEi@4", Decoration::x86_symbol}) == "eng::draw(int)");
  BOOST_TEST(demangled({"_ZN3eng4drawEi@4", Decoration::x86_export}) == "eng::draw(int)");
  BOOST_TEST(demangled({"_draw@8", Decoration::x86_export}) == "draw");
  BOOST_TEST(demangled({"_exit", Decoration::x86_export}) == "_exit");
  BOOST_TEST(demangled({"_Z2thPv@4"}) == "th(void*)");
  BOOST_TEST(demangled({"_exit"}) == "_exit");
  BOOST_TEST(demangled({"@@96", Decoration::x86_export}) == "@");
}

BOOST_AUTO_TEST_CASE(the_written_rules_rank_duplicates) {
  const std::vector<RawSymbol> best_first = {
      {.name = {"zz"}},
      {.name = {"puts"}, .binding = Binding::weak},
      {.name = {"_IO_puts"}},
      {.name = {"a"}, .binding = Binding::local},
      {.name = {"old"}, .old_version = true},
      {.name = {"exported"}, .source = Source::export_table},
      {.name = {"label"}, .typed = false},
      {.name = {"#7"}, .source = Source::export_table, .ordinal = true},
  };
  for (size_t i = 0; i < best_first.size(); ++i) {
    for (size_t j = 0; j < best_first.size(); ++j)
      BOOST_TEST(outranks(best_first[i], best_first[j]) == (i < j));
  }
}

BOOST_AUTO_TEST_CASE(the_name_does_not_depend_on_the_order_of_the_file_and_none_is_lost) {
  const Strings pool = {"a", "b", "_a", "__b", "long_name", "c"};
  std::mt19937 random(3);
  for (int round = 0; round < 300; ++round) {
    std::vector<RawSymbol> claims;
    for (const std::string& name : pool) {
      claims.push_back({.name = {name},
                        .binding = static_cast<Binding>(random() % 3),
                        .source = random() % 2 == 0 ? Source::symtab : Source::export_table,
                        .typed = random() % 4 != 0});
    }
    std::array<Symbol, 2> named;
    for (Symbol& symbol : named) {
      std::ranges::shuffle(claims, random);
      std::ranges::sort(claims, outranks);
      name_symbol(nullptr, claims, NameStyle::demangled, symbol);
    }
    BOOST_REQUIRE(named[0].name == named[1].name && named[0].aliases == named[1].aliases);
    BOOST_REQUIRE_EQUAL(named[0].aliases.size(), pool.size() - 1);
  }
}

BOOST_AUTO_TEST_CASE(a_folded_overload_lends_no_signature) {
  const FunctionName function{"f"};
  const std::vector<RawSymbol> claims = {{.name = {"?f@@YAXH@Z"}}, {.name = {"?f@@YAXM@Z"}}};
  Symbol symbol;
  name_symbol(&function, claims, NameStyle::demangled, symbol);
  BOOST_TEST(symbol.name == "f");
  BOOST_TEST(symbol.aliases == (Strings{"f(int)", "f(float)"}));
}

BOOST_AUTO_TEST_CASE(control_flow_proves_no_more_than_the_function) {
  using namespace std::string_view_literals;
  const auto length = [](std::string_view code) {
    return x86::proven_length(Bytes(code), 0x1000, Machine::x86_64);
  };
  BOOST_TEST(length("\x31\xc0\xc3\x31\xc0\xc3") == 3);                // ret, then another function
  BOOST_TEST(length("\x74\x01\xc3\x31\xc0\xc3\xc3") == 6);            // A branch leads past the first ret.
  BOOST_TEST(length("\xeb\x00\x31\xc0\xc3"sv) == 2);                  // A tail call to the next function
  BOOST_TEST(length("\xe8\x00\x01\x00\x00\xcc\x31\xc0\xc3"sv) == 5);  // A call that never returns
  BOOST_TEST(length("\x01\x02\x03\x04\x00\x00\x00\x00"sv) == 0);      // Data
}

BOOST_AUTO_TEST_SUITE_END()
}  // namespace symres::test
