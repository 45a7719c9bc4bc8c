#include "core/resolve/module_cache.hpp"
#include "core/unwind/module_rules.hpp"
#include "tests/support/debugging.hpp"

namespace symres::test {
BOOST_FIXTURE_TEST_SUITE(msvc_pdb_suite, Scratch)

BOOST_AUTO_TEST_CASE(python_agrees_with_llvm_pdbutil) {
  const std::string folder = environment("SYMRES_TEST_PYTHON");
  BOOST_REQUIRE_MESSAGE(
      !folder.empty(), "SYMRES_TEST_PYTHON must name the folder of python312.pdb; ./dev test-compat sets it");
  const Json expected = Json::parse(
      must("python3 $SRC/../oracles/pdb_chains.py " + quote(folder + "/python312.pdb") + " 100000"));
  std::vector<uint64_t> offsets;
  for (const Json& entry : expected) offsets.push_back(entry["offset"]);
  const std::vector<Json> answers = look_up("--rva -e " + quote(folder + "/python312.dll"), offsets);
  BOOST_REQUIRE_EQUAL(answers.size(), 100'000);
  for (size_t i = 0; i < answers.size(); ++i) {
    std::vector<int> lines;
    for (const Json& frame : answers[i]["frames"])
      lines.insert(lines.begin(), frame["line"].is_null() ? 0 : frame["line"].get<int>());
    const std::string symbol = answers[i]["symbol"];
    BOOST_REQUIRE_MESSAGE(Json(lines) == expected[i]["lines"] &&
                              symbol.substr(0, symbol.find('(')) == expected[i]["name"].get<std::string>(),
                          answers[i] << " != " << expected[i]);
  }
}

BOOST_AUTO_TEST_CASE(its_answers_do_not_depend_on_how_its_tables_were_made) {
  check_lone_addresses(environment("SYMRES_TEST_PYTHON") + "/python312.dll", 200);
  check_index_changes_nothing(environment("SYMRES_TEST_PYTHON") + "/python312.dll");
}

BOOST_AUTO_TEST_CASE(an_index_that_was_saved_in_passing_is_completed_on_request) {
  const std::string module = quote(environment("SYMRES_TEST_PYTHON") + "/python312.dll");
  const auto size_of_index = [] { return std::stoull(must("find .cache/indexes -type f -printf %s")); };
  must("symres sym -e " + module + " PyLong_Type && symres index " + module);
  const uint64_t whole = size_of_index();
  must("rm -r .cache/indexes");
  // The entries of functions need no variables.
  must("llvm-readobj-19 --unwind " + module + " | grep -oP 'StartAddress: .*\\(\\K0x\\w+' | symres addr -e " +
       module + " || true");
  BOOST_TEST(size_of_index() < whole);
  must("symres index " + module);
  BOOST_TEST(size_of_index() == whole);
}

BOOST_AUTO_TEST_CASE(its_unwind_entries_agree_with_llvm_readobj) {
  BOOST_TEST(check_pdata_of({environment("SYMRES_TEST_PYTHON") + "/python312.dll"}) > 10'000);
}

BOOST_AUTO_TEST_CASE(its_frame_sizes_agree_with_the_images_unwind_entries) {
  const std::string stem = environment("SYMRES_TEST_PYTHON") + "/python312";
  ModuleCache cache([](const std::string& warning) { BOOST_ERROR(warning); });
  const auto image = cache.open(stem + ".dll").value();
  const auto pdb = cache.open(stem + ".pdb").value();
  unwind::ModuleRules by_image(*image);
  unwind::ModuleRules by_pdb(*pdb);
  size_t calls = 0;
  size_t known = 0;
  for (const Disassembled& each : disassemble("llvm-objdump-19", stem + ".dll")) {
    const ModuleOffset offset = image->image().layout().offset_of(LinkAddress{each.next - 1});
    const auto expected = each.is_call() ? by_image.at(offset, false) : std::nullopt;
    if (!expected || expected->cfa.base != kX64.dwarf_number_of(Register::sp)) continue;
    ++calls;
    const auto rules = by_pdb.at(offset, false);
    known += rules ? 1 : 0;
    if (rules)
      BOOST_TEST((rules->cfa == expected->cfa),
                 hex(offset.value) << " " << rules->cfa.offset << " " << expected->cfa.offset);
  }
  BOOST_TEST_MESSAGE(known << " of " << calls);
  BOOST_TEST((calls > 50'000 && known * 100 >= calls * 95), known << " of " << calls);
}

BOOST_AUTO_TEST_CASE(its_companion_has_sound_dwarf) {
  check_written_dwarf(environment("SYMRES_TEST_PYTHON") + "/python312.dll", false);
}

BOOST_AUTO_TEST_CASE(its_types_agree_with_llvm_pdbutil) {
  BOOST_TEST(check_class_layouts(environment("SYMRES_TEST_PYTHON") + "/python312.dll") > 1000);
}

BOOST_AUTO_TEST_CASE(its_arguments_members_and_globals_print) {
  const std::string prefix = real_path(".") + "/prefix";
  must(SYMRES_SOURCE_DIR "/tools/wine-prefix.sh make " + prefix);
  write_file("script.py", "for size in range(1, 70):\n    list(range(size)).index(0, 0)\n");
  for (const Tool tool : {Tool::gdb, Tool::lldb}) {
    const bool is_gdb = tool == Tool::gdb;
    Debugging session(tool,
                      fmt::format("{} {} {}/python.exe -B -I script.py", is_gdb ? "--args" : "--",
                                  loader_for("x86_64"), environment("SYMRES_TEST_PYTHON")),
                      "WINEPREFIX=" + prefix);
    session.ask(is_gdb ? "set breakpoint pending on\nbreak list_index if self->ob_base.ob_size == 57"
                       : "breakpoint set --name list_index -c 'self->ob_base.ob_size == 57'");
    session.resume("run");
    for (const auto& [expression, value] : std::map<std::string, std::string>{
             {"nargs", "2"},
             {"((PyLongObject*)self->ob_item[56])->long_value.ob_digit[0] + 1000", "1056"},
             {"self->ob_base.ob_base.ob_type->tp_name", "\"list\""},
             {"PyLong_Type.tp_name", "\"int\""},
             {"Py_Version >> 16", "780"},
             {"_Py_tss_tstate == _PyRuntime.interpreters.main->threads.head ? 4321 : 0", "= 4321"}}) {
      const std::string text = session.ask((is_gdb ? "print " : "expression ") + expression);
      BOOST_TEST(contains_whole(text, value), text);
    }
    session.ask(is_gdb ? "kill" : "process kill");
  }
  must(SYMRES_SOURCE_DIR "/tools/wine-prefix.sh remove " + prefix);
}

BOOST_AUTO_TEST_SUITE_END()
}  // namespace symres::test
