#include "core/base/isolation.hpp"
#include "tests/support/debugging.hpp"
#include "tests/support/mutation.hpp"
#include "tests/support/pdb_streams.hpp"

namespace symres::test {
namespace {

// Builds types.dll and its PDB from the sources.
void link_types(const std::map<std::string, std::string>& sources, const std::string& level = "-O0") {
  std::string objects;
  for (const auto& [name, text] : sources) {
    write_file(name, text);
    objects += fmt::format(" {}.obj", without_extension(name));
    must(fmt::format("clang-19 --target=x86_64-pc-windows-msvc -g -gcodeview {} -c {} -o {}.obj", level, name,
                     without_extension(name)));
  }
  must("lld-link-19 /dll /noentry /nodefaultlib /debug /opt:noref /out:types.dll" + objects);
}

// Returns what a debugger says to one command about the companion of types.dll.
std::string ask_about_types(Tool tool, const std::string& command) {
  write_companion("types.dll", "companion", false, tool == Tool::lldb);
  const Outcome outcome = run(
      fmt::format("{} {} companion", tool == Tool::gdb ? "gdb -nx -batch -ex" : lldb_program() + " -x -b -o",
                  quote(command)));
  BOOST_TEST(outcome.status <= 1, outcome.err);
  return outcome.out + outcome.err;
}

// Returns where the first record of a kind starts, among records that start at `at`.
size_t find_record(const std::string& stream, size_t at, uint16_t kind) {
  const Bytes bytes(stream);
  while (at < stream.size() && bytes.u16(at + 2) != kind) at += 2 + bytes.u16(at);
  BOOST_REQUIRE(at < stream.size());
  return at;
}

std::string& stream_with(Streams& streams, std::string_view start, std::string_view text) {
  const auto found = std::ranges::find_if(
      streams.all, [&](const std::string& each) { return each.starts_with(start) && contains(each, text); });
  BOOST_REQUIRE(found != streams.all.end());
  return *found;
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(pdb_types_suite, Scratch)

BOOST_AUTO_TEST_CASE(sizes_and_offsets_agree_with_llvm_pdbutil) {
  for (const char* machine : {"x86_64", "i686"})
    BOOST_TEST(check_class_layouts(game_file(machine, "values-pdb-O0.exe")) > 30);
}

BOOST_AUTO_TEST_CASE(structures_of_one_name_stay_apart) {
  link_types(
      {{"a.c",
        "struct state { char small; };\nstruct state* in_a;\nint a(struct state* s) { return s->small; }"},
       {"b.c",
        "struct state { int one, two; };\nstruct state* in_b;\nint b(struct state* s) { return s->two; }"}});
  BOOST_TEST(contains(ask_about_types(Tool::gdb, "ptype in_a"), "char small;"));
  BOOST_TEST(contains(ask_about_types(Tool::gdb, "ptype in_b"), "int two;"));
  BOOST_TEST(contains_whole(
      ask_about_types(Tool::lldb, "expression (int)sizeof(*in_a) * 100 + (int)sizeof(*in_b)"), "108"));
}

BOOST_AUTO_TEST_CASE(a_cycle_of_types_costs_only_its_members) {
  constexpr size_t kTpiHeaderSize = 56;
  link_types(
      {{"a.cpp",
        "struct Knot { char* text; int inside; int last; } knot;\nstruct Sound { int fine; } sound;"}});
  Streams streams("types.pdb");
  std::string& types = streams.all.at(kTpi);
  // The first record is the forward reference to Knot, which now contains itself.
  BOOST_REQUIRE(types.find("Knot") < types.find("Sound"));
  types.replace(types.find("inside") - 6, 4, Streams::word(0x1000));
  streams.write("types.pdb");
  BOOST_TEST(contains(ask_about_types(Tool::gdb, "ptype knot"), "int last;"));
  BOOST_TEST(contains(ask_about_types(Tool::gdb, "print knot"), "last = "));
  BOOST_TEST(contains(ask_about_types(Tool::lldb, "target variable knot"), "last = "));

  link_types({{"a.cpp", "int** loop;\nstruct Sound { int fine; } sound;"}});
  Streams looped("types.pdb");
  std::string& pointers = looped.all.at(kTpi);
  BOOST_REQUIRE_EQUAL(find_record(pointers, kTpiHeaderSize, 0x1002), kTpiHeaderSize);
  pointers.replace(kTpiHeaderSize + 4, 4, Streams::word(0x1000));
  looped.write("types.pdb");
  BOOST_TEST(contains(join(write_companion("types.dll", "companion", false), ""), "types are damaged"));
  const std::string type = ask_about_types(Tool::gdb, "whatis loop");
  BOOST_TEST(contains(type, "<data variable, no debug info>"), type);
  BOOST_TEST(contains(ask_about_types(Tool::gdb, "ptype sound"), "int fine;"));
}

BOOST_AUTO_TEST_CASE(a_name_that_is_not_utf8_is_masked) {
  link_types({{"a.cpp", "struct Broken { int inside; } broken;"}});
  Streams streams("types.pdb");
  for (const char* ending : {"\xe2", "\xf0", "\xff"}) {
    std::string& types = streams.all.at(kTpi);
    for (size_t at = 0; (at = types.find("Broke", at)) != std::string::npos; ++at)
      types.replace(at + 5, 1, ending);
    streams.write("types.pdb");
    BOOST_TEST(contains(ask_about_types(Tool::lldb, "target variable broken"), "(Broke?) broken"));
  }
}

BOOST_AUTO_TEST_CASE(a_fastlink_pdb_says_how_to_link) {
  link_types({{"a.c", "int a(void) { return 1; }"}});
  Streams streams("types.pdb");
  streams.all.at(kPdbInfo) += "MINI";
  streams.write("types.pdb");
  const Outcome outcome = run("symres addr --rva -e types.dll 1000");
  BOOST_TEST((contains(outcome.err, "types.pdb") && contains(outcome.err, "/DEBUG:FULL")), outcome.err);
  BOOST_TEST(contains(outcome.out, "a.c:1"));
}

BOOST_AUTO_TEST_CASE(an_inlinee_may_be_imported_from_another_module) {
  // A module is imported by the name of its object file, which this puts among the PDB's strings.
  const std::string exporter = real_path(".") + "/b.obj";
  link_types({{"a.c",
               "volatile int cell;\nstatic int inner(void) { return cell; }\nint outer(void) { return "
               "inner() + 1; }"},
              {"b.c", fmt::format("#line 1 \"{}\"\nint exporting(void) {{ return 2; }}", exporter)}},
             "-O2");
  const std::string expected = "inner a.c:2 < outer a.c:3";
  BOOST_REQUIRE_EQUAL(chain_of(look_up("--rva -e types.dll", 0x1000)), expected);

  Streams streams("types.pdb");
  const auto word = Streams::word;
  const auto add_subsection = [&](std::string& module, const std::string& object,
                                  const std::string& subsection) {
    std::string& dbi = streams.all.at(kDbi);
    const size_t sizes = dbi.find(real_path(object)) - 28;  // Of the symbols, the old lines and the new lines
    module.insert(Bytes(dbi).u32(sizes) + Bytes(dbi).u32(sizes + 8), subsection);
    dbi.replace(sizes + 8, 4, word(Bytes(dbi).u32(sizes + 8) + subsection.size()));
  };
  std::string& importer = stream_with(streams, "\4", "outer");
  const size_t site = find_record(importer, 4, 0x114d) + 12;
  const std::string id = importer.substr(site, 4);
  importer.replace(site, 4, word(0x80000000));
  importer.replace(importer.find(word(0) + id, importer.find(word(0xf6))) + 4, 4, word(0x80000000));
  const size_t name = stream_with(streams, "\xfe\xef", exporter).find(exporter) - 12;
  add_subsection(importer, "a.obj", word(0xf7) + word(12) + word(name) + word(1) + word(0x80001234));
  add_subsection(stream_with(streams, "\4", "exporting"), "b.obj",
                 word(0xf8) + word(8) + word(0x80001234) + id);
  streams.write("types.pdb");
  BOOST_TEST(chain_of(look_up("--rva -e types.dll", 0x1000)) == expected);
}

BOOST_AUTO_TEST_CASE(no_damaged_pdb_crashes_the_conversion) {
  for (const char* machine : {"x86_64", "i686"}) {
    must(fmt::format("cp {}.{{exe,pdb}} .", game_file(machine, "values-pdb-O2")));
    Mutator mutator("values-pdb-O2.pdb", 16);
    for (unsigned i = 0; i < mutant_count() / 2; ++i) {
      mutator.mutate();
      const IsolatedJob convert = [&](const Warn&, const Progress&) {
        write_companion("values-pdb-O2.exe", "companion", false, i % 2 == 0);
        return Result<void>();
      };
      const auto result = run_isolated({convert}, [](const std::string&) {}, [](double) {}).front();
      BOOST_REQUIRE_MESSAGE(result,
                            machine << ", mutant " << i << ": " << (result ? "" : result.error().message));
    }
  }
}

BOOST_AUTO_TEST_SUITE_END()
}  // namespace symres::test
