#include "core/base/bytes.hpp"
#include "tests/support/pdb_streams.hpp"
#include "tests/support/support.hpp"

namespace symres::test {
namespace {

// exports.dll and its PDB by lld-link. Returns the offsets by the linker's map.
std::map<std::string, uint64_t> link_exports(const std::string& machine, const std::string& compile,
                                             const std::string& link) {
  const std::map<std::string, std::string> kinds = {
      {"x86_64", "x64"}, {"i686", "x86"}, {"aarch64", "arm64"}, {"thumbv7", "arm"}};
  write_file("other.def", "LIBRARY other.dll\nEXPORTS\nimported\nthunked\n");
  write_file("late.def", "LIBRARY late.dll\nEXPORTS\ndelayed\n");
  must(
      fmt::format("for l in other late; do lld-link-19 /def:$l.def /machine:{1} /out:$l.lib; done; "
                  "clang-19 --target={0}-pc-windows-msvc -O1 {2} -c $SRC/exports.c -o exports.obj; "
                  "lld-link-19 /dll /noentry /debug /map /def:$SRC/exports.def /delayload:late.dll {3} "
                  "exports.obj other.lib late.lib /out:exports.dll",
                  machine, kinds.at(machine), compile, link));
  std::map<std::string, uint64_t> offsets;
  const std::string map = contents_of("exports.map");
  for (const std::string_view line : split(map, "\n")) {
    const auto words = split(line, " ");
    const auto address = words.size() >= 3 && contains(words[0], ":") ? parse_hex(words[2]) : std::nullopt;
    if (address)
      offsets.emplace(words[1].substr(machine == "i686" && words[1].starts_with('_') ? 1 : 0),
                      *address & 0xfffff);
  }
  return offsets;
}

Json in_exports(uint64_t offset) { return look_up("--rva -e exports.dll", offset); }

}  // namespace

BOOST_FIXTURE_TEST_SUITE(pdb_suite, Scratch)

BOOST_AUTO_TEST_CASE(one_source_gives_the_same_chains_with_dwarf_and_with_a_pdb) {
  for (const std::string& machine : Strings{"x86_64", "i686", "aarch64"}) {
    must(fmt::format(
        "for g in codeview dwarf; do clang++-19 --target={}-pc-windows-msvc -O2 -fno-unroll-loops -mllvm "
        "-use-unknown-locations=Enable -g -g$g -c $SRC/game/eng.cpp -o $g.obj; done; "
        "lld-link-19 /dll /noentry /debug codeview.obj /out:pdb.dll; lld-link-19 /dll /noentry /debug:dwarf "
        "dwarf.obj /out:dwarf.dll",
        machine));
    const std::vector<uint64_t> addresses = every_address(text_section_of("pdb.dll"));
    const std::vector<Json> by_pdb = look_up("-e pdb.dll", addresses);
    const std::vector<Json> by_dwarf = look_up("-e dwarf.dll", addresses);
    std::set<std::string> chains;
    for (size_t i = 0; i < addresses.size(); ++i) {
      // CodeView cannot say "no line", clang gives it none for a function's heading, and padding belongs to
      // no function.
      if (by_dwarf[i]["source"] != "dwarf" || by_dwarf[i]["frames"][0]["line"].is_null()) continue;
      if (chain_of(by_dwarf[i]) == chain_of(by_dwarf.at(number_in(by_dwarf[i]["start"]) - 0x1000))) continue;
      BOOST_REQUIRE_MESSAGE(chain_of(by_pdb[i]) == chain_of(by_dwarf[i]),
                            machine << " at " << hex(addresses[i]) << ": " << chain_of(by_pdb[i])
                                    << " != " << chain_of(by_dwarf[i]));
      BOOST_TEST((by_pdb[i]["source"] == "pdb" && by_pdb[i]["symbol"] == by_dwarf[i]["symbol"]));
      chains.insert(chain_of(by_pdb[i]));
    }
    BOOST_TEST(chains.contains(crash_chain()), machine);
  }
}

BOOST_AUTO_TEST_CASE(procedures_data_and_thunks_are_named_on_every_machine) {
  for (const std::string& machine : Strings{"x86_64", "i686", "aarch64", "thumbv7"}) {
    BOOST_TEST_CONTEXT(machine) {
      const auto at = link_exports(machine, "-g -gcodeview", "");
      BOOST_TEST(in_exports(at.at("static_leaf") + 4)["symbol"] == "static_leaf");
      BOOST_TEST(in_exports(at.at("static_leaf"))["binding"] == "local");
      const Json data = in_exports(at.at("hidden_pair") + 31);
      BOOST_TEST((data["symbol"] == "hidden_pair" && data["size"] == "0x20" && data["kind"] == "data"), data);
      if (machine == "x86_64")
        BOOST_TEST(objects_in(must("symres addr --json -e exports.dll 'exports!__tailMerge_late.dll+9'"))
                       .at(0)["kind"] == "function");
      must("rm exports.pdb");
      BOOST_TEST(in_exports(at.at("thunked") + 2)["symbol"] == "thunked@import");
      BOOST_TEST(in_exports(at.at("delayed"))["symbol"] == "delayed@import");
      BOOST_TEST(in_exports(at.at(machine == "i686" ? "_imp__delayed" : "__imp_delayed"))["symbol"] ==
                 "__imp_delayed");
      const Json exported = in_exports(at.at("exported_caller") + 4);
      BOOST_TEST((exported["symbol"] == "exported_caller" &&
                  number_in(exported["start"]) == at.at("exported_caller")),
                 exported);
      BOOST_TEST(exported["thumb"] == (machine == "thumbv7"));
      const Json unnamed = in_exports(at.at("static_caller") + 4);
      BOOST_TEST(unnamed["symbol"].is_null());
      if (machine != "i686") BOOST_TEST(number_in(unnamed["start"]) == at.at("static_caller"));
    }
  }
}

BOOST_AUTO_TEST_CASE(folded_functions_keep_all_their_names) {
  const auto at = link_exports("x86_64", "-g -gcodeview -ffunction-sections", "/opt:icf");
  BOOST_REQUIRE_EQUAL(at.at("twin_one"), at.at("twin_two"));
  BOOST_TEST((names_in(in_exports(at.at("twin_one") + 1)) == std::set<std::string>{"twin_one", "twin_two"}));
}

BOOST_AUTO_TEST_CASE(publics_and_merged_data_do_not_swallow_their_neighbours) {
  for (const std::string& machine : Strings{"x86_64", "i686"}) {
    const auto at = link_exports(machine, "", "/merge:.rdata=.text");
    const Json leaf = in_exports(at.at("exported_leaf") + 4);
    BOOST_TEST((leaf["symbol"] == "exported_leaf" && leaf["source"] == "pdb"));
    for (const char* name : {"static_leaf", "static_caller", "static_first"})
      BOOST_TEST(in_exports(at.at(name) + 1)["symbol"].is_null(), name);
    BOOST_TEST(in_exports(at.at("table"))["kind"] == "data");
    must("rm exports.pdb");
    BOOST_TEST(in_exports(at.at("table") + 32)["symbol"] != "table");
  }
}

BOOST_AUTO_TEST_CASE(gnu_ld_writes_pdbs_too) {
  must(
      "x86_64-w64-mingw32-g++ -O2 -shared $SRC/game/eng.cpp -Wl,--pdb=eng.pdb -o full.dll; "
      "x86_64-w64-mingw32-strip full.dll -o eng.dll");
  const Json answer = look_up(
      "-e eng.dll", symbols_by("x86_64-w64-mingw32-nm", "full.dll").at("_ZN3eng3sumERKNS_4MeshE") + 5);
  BOOST_TEST((answer["symbol"] == "eng::sum(eng::Mesh const&)" && answer["source"] == "pdb"), answer);
}

BOOST_AUTO_TEST_CASE(a_pdb_is_found_whatever_its_case_and_refused_if_it_is_another) {
  const uint64_t hidden =
      link_exports("x86_64", "-g -gcodeview", "'/pdbaltpath:D:\\Build\\Exports.PDB'").at("static_leaf");
  must("mkdir -p a/b; cp exports.dll first.dll; mv exports.pdb a/b/EXPORTS.pdb");
  BOOST_TEST(contains(must(fmt::format("symres addr --rva -e exports.dll {:x}", hidden)),
                      "Exports.PDB was not found"));
  BOOST_TEST(look_up("--rva -e exports.dll -s 'A\\B'", hidden)["symbol"] == "static_leaf");
  BOOST_TEST(look_up("--rva -e exports.dll -s a", hidden)["symbol"] == "static_leaf");

  link_exports("x86_64", "-g -gcodeview -O2", "");
  const Outcome refused = run("symres addr --json -e first.dll first!exported_caller");
  for (const char* pdb : {"exports.pdb", "a/b/EXPORTS.pdb"}) {
    const std::string guid = must(
        fmt::format("llvm-pdbutil-19 dump --summary {} | sed -n 's/.*GUID: //p' | tr -d '{{}}\\n-'", pdb));
    BOOST_TEST(contains(refused.err, guid), refused.err << " lacks " << guid);
  }
  BOOST_TEST((refused.status == 0 && objects_in(refused.out).at(0)["source"] == "export"));

  must("truncate -s 20000 exports.pdb");
  BOOST_TEST(contains(run("symres addr --rva -e exports.dll 1000").err, "truncated"));
}

BOOST_AUTO_TEST_CASE(the_age_that_counts_is_that_of_the_dbi_stream) {
  const uint64_t hidden = link_exports("x86_64", "-g -gcodeview", "").at("static_leaf");
  Streams streams("exports.pdb");
  streams.all.at(1).replace(8, 4, Streams::word(5));
  streams.write("exports.pdb");
  BOOST_TEST(in_exports(hidden)["symbol"] == "static_leaf");
  streams.all.at(kDbi).replace(8, 4, Streams::word(5));
  streams.write("exports.pdb");
  BOOST_TEST(in_exports(hidden)["symbol"].is_null());
}

BOOST_AUTO_TEST_CASE(omap_moves_code_and_separated_code_belongs_to_its_procedure) {
  const auto at = link_exports("x86_64", "-g -gcodeview", "");
  const uint64_t one = at.at("twin_one");
  const uint64_t two = at.at("twin_two");
  const std::string line_of_one = chain_of(in_exports(one + 1));
  const Streams original("exports.pdb");

  // The two swap places. The DBI stream ends with 11 stream numbers, of which the fifth is this table's.
  Streams moved = original;
  const auto move = [](uint64_t from, uint64_t to) { return Streams::word(from) + Streams::word(to); };
  moved.all.at(kDbi).replace(moved.all.at(kDbi).size() - 14, 2, Streams::word(moved.all.size()).substr(0, 2));
  moved.all.push_back(move(0x1000, 0x1000) + move(one, two) + move(two, one) +
                      move(two + (two - one), two + (two - one)));
  moved.write("exports.pdb");
  BOOST_TEST(chain_of(in_exports(two + 1)) == line_of_one);
  BOOST_TEST(in_exports(one + 1)["symbol"] == "twin_two");

  // The record of the second procedure becomes an S_SEPCODE of the first.
  Streams separated = original;
  const auto holder = std::ranges::find_if(
      separated.all, [](const std::string& s) { return s.starts_with('\4') && contains(s, "twin_two"); });
  BOOST_REQUIRE(holder != separated.all.end());
  const size_t body = holder->find("twin_two") - 35;
  holder->replace(body - 2, 2, "\x32\x11");
  holder->replace(body + 8, 20, move(8, 0) + move(two - 0x1000, one - 0x1000) + Streams::word(0x10001));
  separated.write("exports.pdb");
  const Json part = in_exports(two + 1);
  BOOST_TEST(
      (part["symbol"] == "twin_one" && number_in(part["start"]) == two && number_in(part["entry"]) == one),
      part);
}

BOOST_AUTO_TEST_CASE(a_pdb_without_modules_leaves_the_exports) {
  const auto at = link_exports("x86_64", "-g -gcodeview", "");
  must(
      "llvm-pdbutil-19 pdb2yaml -pdb-stream -dbi-stream exports.pdb > empty.yaml; llvm-pdbutil-19 yaml2pdb "
      "empty.yaml --pdb=exports.pdb");
  BOOST_TEST(objects_in(must("symres modules --json -e exports.dll")).at(0)["status"] == "pdb");
  BOOST_TEST(in_exports(at.at("exported_caller") + 4)["source"] == "export");
}

BOOST_AUTO_TEST_SUITE_END()
}  // namespace symres::test
