#include "tests/support/support.hpp"

namespace symres::test {
namespace {

constexpr uint64_t kOptionalHeader = 0x98;  // Where GNU ld puts it

std::set<std::string> chains_in(const std::string& file) {
  std::set<std::string> chains;
  for (const Json& answer : look_up("-e " + file, every_address(text_section_of(file))))
    chains.insert(chain_of(answer));
  return chains;
}

Json info_on(const std::string& options) { return objects_in(must("symres info --json " + options)).at(0); }

// exports.dll by MinGW, and stripped.dll. Returns the addresses by MinGW's nm.
std::map<std::string, uint64_t> build_exports(const std::string& machine, const std::string& flags = "") {
  write_file("other.def", "LIBRARY other.dll\nEXPORTS\nimported\nthunked\ndelayed\n");
  must(
      fmt::format("{0}-w64-mingw32-dlltool -d other.def -l other.a; {0}-w64-mingw32-gcc -O1 "
                  "-fno-toplevel-reorder -shared {1} "
                  "$SRC/exports.c $SRC/exports.def other.a -o exports.dll; {0}-w64-mingw32-strip exports.dll "
                  "-o stripped.dll",
                  machine, flags));
  return symbols_by(machine + "-w64-mingw32-nm", "exports.dll", machine == "i686");
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(pe_suite, Scratch)

BOOST_AUTO_TEST_CASE(dwarf_2_to_5_give_the_inline_chain) {
  for (const std::string& machine : Strings{"x86_64", "i686"}) {
    for (int version = 2; version <= 5; ++version) {
      must(fmt::format("{}-w64-mingw32-g++ -O2 -gdwarf-{} -shared -nostdlib -e0 $SRC/game/eng.cpp -o eng.dll",
                       machine, version));
      BOOST_TEST(chains_in("eng.dll").contains(crash_chain()), machine << " with DWARF " << version);
    }
  }
}

BOOST_AUTO_TEST_CASE(every_way_to_give_an_address_agrees) {
  const std::string dll = game_file("x86_64", "eng.dll");
  const Disassembled call = first_call_in(disassemble("x86_64-w64-mingw32-objdump", dll), "eng_draw");
  const uint64_t rva = call.address - 0x400000;
  const std::string header = must("x86_64-w64-mingw32-objdump -h " + dll + " | grep ' .text'");
  const uint64_t file_offset = rva - 0x1000 + parse_hex(split(header, " ").at(5)).value_or(0);
  const uint64_t into = call.address - symbols_by("x86_64-w64-mingw32-nm", dll).at("eng_draw");
  for (const std::string& words :
       {fmt::format("-e {} {:X}", dll, call.address), fmt::format("-e {} --rva {:#x}", dll, rva),
        fmt::format("-e {} --file-offset {:x}", dll, file_offset),
        fmt::format("-e {}@6fff00000000 '00006fff`{:08x}'", dll, rva),
        fmt::format("-e {}@0x10000 ENG+{:#x}", dll, rva),
        fmt::format("-e {} 'eng.dll!eng_draw+{:#x}'", dll, into)}) {
    const Json answer = objects_in(must("symres addr --json " + words)).at(0);
    BOOST_TEST(chain_of(answer) == marked("eng_draw", "game/eng.cpp"), words);
    BOOST_TEST(number_in(answer["offset"]) == rva);
  }
  const Json returned = look_up("--return-address -e " + dll, call.next);
  BOOST_TEST(chain_of(returned) == marked("eng_draw", "game/eng.cpp"));
  BOOST_TEST((number_in(returned["address"]) == call.next && returned["return_address"] == true));
  BOOST_TEST(chain_of(look_up("-e " + dll, call.next)) != marked("eng_draw", "game/eng.cpp"));
}

BOOST_AUTO_TEST_CASE(the_base_is_found_without_the_header) {
  const auto check = [](const std::string& file, const std::string& way, uint64_t base, uint64_t function) {
    BOOST_TEST_CONTEXT(file) {
      BOOST_TEST(info_on(file)["image_base_from"] == way);
      BOOST_TEST(number_in(info_on(file)["image_base"]) == base);
      const Json answer = look_up("-e " + file, function);
      BOOST_TEST((answer["symbol"] == "eng_draw" && answer["source"] == "dwarf" &&
                  number_in(answer["offset"]) == function - base));
    }
  };
  for (const auto& [base, way] :
       {std::pair<uint64_t, std::string>{0x6a000000, "symbol"}, {0x2b4560000, "inferred"}}) {
    // GNU ld drops __ImageBase if it needs more than 32 bits.
    must(
        fmt::format("x86_64-w64-mingw32-g++ -O2 -g -shared $SRC/game/eng.cpp -Wl,--image-base={:#x} -o "
                    "eng.dll; cp eng.dll zero.dll; "
                    "x86_64-w64-mingw32-objcopy -O pe-x86-64 eng.dll eng.obj; x86_64-w64-mingw32-objcopy -O "
                    "elf64-x86-64 eng.dll eng.elf",
                    base));
    const uint64_t function = symbols_by("x86_64-w64-mingw32-nm", "eng.dll").at("eng_draw");
    patch_file("zero.dll", kOptionalHeader + 24, 0, 8);
    check("eng.dll", "header", base, function);
    for (const char* file : {"zero.dll", "eng.obj", "eng.elf"}) check(file, way, base, function);
  }
  must("cp " + game_file("x86_64", "eng.dll") + " moved.dll");
  patch_file("moved.dll", kOptionalHeader + 24, 0x500000, 8);
  const Outcome conflict = run("symres info moved.dll");
  BOOST_TEST((contains_whole(conflict.err, "0x500000") && contains_whole(conflict.err, "0x400000")),
             conflict.err);
}

BOOST_AUTO_TEST_CASE(an_object_file_has_lines) {
  must("x86_64-w64-mingw32-g++ -O2 -g -ffunction-sections -c $SRC/game/eng.cpp -o eng.o");
  const Json found = objects_in(must("symres sym --json -e eng.o eng::sum")).at(0);
  std::set<std::string> chains;
  for (const Json& answer :
       look_up("-e eng.o", every_address({number_in(found["start"]), number_in(found["size"])})))
    chains.insert(chain_of(answer));
  BOOST_TEST(chains.contains(crash_chain()));
}

BOOST_AUTO_TEST_CASE(static_functions_are_named_and_sections_are_not) {
  for (const std::string& machine : Strings{"x86_64", "i686"}) {
    const auto at = build_exports(machine);
    for (const char* name : {"static_first", "static_leaf", "exported_leaf", "static_caller"}) {
      BOOST_TEST(look_up("-e exports.dll", at.at(name) + 2)["symbol"] == name);
    }
    BOOST_TEST(look_up("-e exports.dll", at.at("counter"))["kind"] == "data");
    for (const Json& symbol : objects_in(must("symres sym --json -e exports.dll '*'"))) {
      BOOST_REQUIRE(!symbol["symbol"].get<std::string>().starts_with('.'));
    }
    if (machine != "i686") continue;
    const Json decorated = look_up("-e exports.dll", at.at("standard_call@8"));
    BOOST_TEST((decorated["symbol"] == "standard_call" && decorated["linkage_name"] == "_standard_call@8"));
    BOOST_TEST(look_up("-e exports.dll", at.at("@fast_call@8"))["symbol"] == "fast_call");
  }
}

BOOST_AUTO_TEST_CASE(an_export_names_only_itself) {
  for (const std::string& machine : Strings{"x86_64", "i686"}) {
    for (const char* flags : {"", "-fno-asynchronous-unwind-tables -fno-unwind-tables"}) {
      BOOST_TEST_CONTEXT(machine << " " << flags) {
        const auto at = build_exports(machine, flags);
        BOOST_TEST(look_up("-e stripped.dll", at.at("exported_leaf") + 6)["symbol"] == "exported_leaf");
        BOOST_TEST(look_up("-e stripped.dll", at.at("exported_caller") + 6)["source"] == "export");
        const Json numbered = look_up("-e stripped.dll", at.at("by_ordinal"));
        BOOST_TEST(
            (numbered["symbol"].is_null() && numbered["ordinal"] == 9 && numbered["source"] == "export"));
        BOOST_TEST(look_up("-e stripped.dll", at.at("table"))["symbol"] == "table");
        for (const Json& answer : look_up(
                 "-e stripped.dll",
                 every_address({at.at("static_leaf"), at.at("exported_caller") - at.at("static_leaf")}))) {
          BOOST_REQUIRE(answer["symbol"].is_null() && answer["near"]["symbol"] == "exported_leaf" &&
                        answer["reason"] == "no-symbol");
        }
      }
    }
    const auto at = build_exports(machine);
    const Json unnamed = look_up("-e stripped.dll", at.at("static_caller") + 3);
    BOOST_TEST(
        (unnamed["source"] == "bounds" && number_in(unnamed["offset"]) - number_in(unnamed["start"]) == 3));
    BOOST_TEST(
        contains_whole(must(fmt::format("symres addr -e stripped.dll {:x}", at.at("static_caller") + 3)),
                       fmt::format("!sub_{:x}+0x3", number_in(unnamed["start"]))));
    BOOST_TEST(look_up("-e stripped.dll", at.at("thunked"))["symbol"] == "thunked@import");
    BOOST_TEST(look_up("-e exports.dll", at.at("thunked"))["symbol"] == "thunked@import");
    BOOST_TEST(look_up("-e stripped.dll",
                       at.at(machine == "i686" ? "_imp__imported" : "__imp_imported"))["symbol"] ==
               "__imp_imported");
    BOOST_TEST(info_on("stripped.dll")["forwarders"] ==
               Json::parse(R"([{"name": "forwarded", "target": "other.target"}])"));
  }
}

BOOST_AUTO_TEST_CASE(chained_unwind_entries_are_one_function) {
  write_file("chained.s", R"(.text
.globl outer
.seh_proc outer
outer: pushq %rbx
.seh_pushreg %rbx
.seh_endprologue
  call *%rax
.seh_startchained
  pushq %rsi
.seh_pushreg %rsi
.seh_endprologue
  call *%rbx
  int3
  call *%rcx
.seh_endchained
.seh_endproc
)");
  must(
      "clang-19 --target=x86_64-pc-windows-msvc -c chained.s; lld-link-19 /dll /noentry /export:outer "
      "chained.o /out:chained.dll");
  // Assemblers let the first entry span the chained one; linkers that split functions do not.
  const std::string pdata = must("x86_64-w64-mingw32-objdump -h chained.dll | grep ' .pdata'");
  patch_file("chained.dll", parse_hex(split(pdata, " ").at(5)).value_or(0) + 4, 0x1003, 4);
  const Json answer = look_up("--rva -e chained.dll", 0x1007);
  BOOST_TEST((answer["symbol"] == "outer" && answer["start"] == "0x1000" && answer["size"] == "0x9"), answer);
}

BOOST_AUTO_TEST_CASE(a_separate_debug_file_is_used_only_if_it_is_the_right_one) {
  for (const std::string& link : Strings{"--add-gnu-debuglink=eng.debug", ""}) {
    const std::string build = "x86_64-w64-mingw32-g++ -O2 -g -shared -nostdlib -e0 $SRC/game/eng.cpp " +
                              std::string(link.empty() ? "-Wl,--build-id" : "");
    must(
        fmt::format("rm -rf ./*; {0} -o full.dll; {0} -DREBUILT -o other.dll; x86_64-w64-mingw32-objcopy "
                    "--only-keep-debug full.dll eng.debug; "
                    "x86_64-w64-mingw32-objcopy --strip-all {1} full.dll eng.dll",
                    build, link));
    const std::string id = link.empty() ? info_on("eng.dll")["build_id"].get<std::string>() : "";
    const std::string place = link.empty()
                                  ? fmt::format("store/.build-id/{}/{}.debug", id.substr(0, 2), id.substr(2))
                                  : "store/deep/ENG.DEBUG";
    must(fmt::format("mkdir -p {}; mv eng.debug {}", folder_of(place), place));
    const uint64_t function = symbols_by("x86_64-w64-mingw32-nm", "full.dll").at("_ZN3eng3sumERKNS_4MeshE");
    BOOST_TEST(look_up("-e eng.dll", function)["symbol"].is_null());
    const Json found = look_up("-e eng.dll -s store", function);
    BOOST_TEST((found["symbol"] == "eng::sum(eng::Mesh const&)" && found["match"] == "id"));

    must("x86_64-w64-mingw32-objcopy --only-keep-debug other.dll " + place);
    const Outcome refused =
        run(fmt::format("symres addr --json -e eng.dll -s store {:x} eng.dll!eng_draw", function));
    BOOST_TEST(contains(refused.err, "another build"), refused.err);
    BOOST_TEST(objects_in(refused.out).at(0)["symbol"].is_null());
    BOOST_TEST(objects_in(refused.out).at(1)["source"] == "export");
  }
}

BOOST_AUTO_TEST_CASE(an_unstripped_copy_serves_if_its_code_is_the_same) {
  const std::string full = game_file("x86_64", "eng.dll");
  must("x86_64-w64-mingw32-strip -o eng.dll " + full);
  const uint64_t function = symbols_by("x86_64-w64-mingw32-nm", full).at("_ZN3eng3sumERKNS_4MeshE");
  BOOST_TEST(look_up("-e eng.dll -s " + full, function)["source"] == "dwarf");
  BOOST_TEST(look_up("-e eng.dll -s " + game_file("x86_64", "rebuilt"), function)["symbol"].is_null());
}

BOOST_AUTO_TEST_CASE(odd_headers_that_llvm_refuses_still_give_exports) {
  const auto at = build_exports("x86_64");
  // As packers leave them: a symbol table, and import and debug directories, that lead nowhere.
  patch_file("stripped.dll", 0x8c, 0x10'7fff0000, 8);
  for (const uint64_t directory : {1, 6})
    patch_file("stripped.dll", kOptionalHeader + 112 + (8 * directory), 0x13'7fff0000, 8);
  BOOST_TEST(run("llvm-readobj-19 --coff-exports stripped.dll").status != 0);
  BOOST_TEST(look_up("-e stripped.dll", at.at("exported_caller") + 6)["symbol"] == "exported_caller");
  BOOST_TEST(look_up("-e stripped.dll", at.at("static_caller") + 6)["source"] == "bounds");
}

BOOST_AUTO_TEST_CASE(a_line_table_that_would_crash_llvm_costs_only_the_lines) {
  must("x86_64-w64-mingw32-g++ -O2 -gdwarf-5 -shared -nostdlib -e0 $SRC/game/eng.cpp -o eng.dll");
  // The line table's header gives its folders a form that does not exist.
  const std::string section = must("x86_64-w64-mingw32-objdump -h eng.dll | grep ' .debug_line '");
  for (const uint64_t form : {0, 2, 0x7f}) {
    patch_file("eng.dll", parse_hex(split(section, " ").at(5)).value_or(0) + 32, form, 1);
    const Outcome outcome = run("symres addr --json -e eng.dll eng!eng_draw");
    BOOST_TEST((outcome.status == 0 && contains(outcome.err, "eng.dll: its DWARF is damaged")), outcome.err);
    BOOST_TEST(objects_in(outcome.out).at(0)["symbol"] == "eng_draw");
  }
}

BOOST_AUTO_TEST_CASE(discarded_functions_and_hot_patch_prologues_do_not_mislead) {
  const std::string dll = "/usr/lib/x86_64-linux-gnu/wine/x86_64-windows/kernelbase.dll";
  const uint64_t function = symbols_by("x86_64-w64-mingw32-nm", dll).at("CreateFileW");
  for (const Json& answer : look_up("-e " + dll, every_address({function, 16}))) {
    BOOST_TEST(
        (answer["symbol"] == "CreateFileW" && number_in(answer["offset"]) - number_in(answer["start"]) ==
                                                  number_in(answer["address"]) - function));
  }
  must(
      "x86_64-w64-mingw32-g++ -O2 -g -shared -nostdlib -e0 -DREBUILT -ffunction-sections "
      "-fno-asynchronous-unwind-tables "
      "-Wl,--gc-sections $SRC/game/eng.cpp -o eng.dll");
  BOOST_TEST(look_up("--rva -e eng.dll", 4)["frames"].empty());
}

BOOST_AUTO_TEST_CASE(compressed_debug_sections_are_read_or_reported) {
  const std::string plain = game_file("x86_64", "eng.dll");
  must("x86_64-w64-mingw32-objcopy --compress-debug-sections " + plain + " eng.dll");
  const uint64_t call = first_call_in(disassemble("x86_64-w64-mingw32-objdump", plain), "eng_draw").address;
  BOOST_TEST(chain_of(look_up("-e eng.dll", call)) == marked("eng_draw", "game/eng.cpp"));
  const std::string start =
      must("x86_64-w64-mingw32-objdump -h eng.dll | awk '$2 == \".zdebug_info\" {print $6}'");
  patch_file("eng.dll", std::stoull(start, nullptr, 16) + 12, 0, 8);
  BOOST_TEST(contains(run(fmt::format("symres addr -e eng.dll {:x}", call)).err, "debug_info"));
}

BOOST_AUTO_TEST_CASE(names_that_the_compiler_or_the_linker_invents_never_win) {
  write_file(
      "shapes.cpp",
      "volatile int seen;\nstruct Shape { virtual ~Shape(); };\nShape::~Shape() { seen = 1; }\n"
      "namespace n { template <class T> struct Disc : Shape { virtual void roll() { seen = 2; } }; }\n"
      "__attribute__((weak, noinline)) int spare() { return seen + 3; }\n"
      "Shape* volatile held;\nint main() { held = new n::Disc<Shape>; delete held; return spare(); }\n");
  for (const char* options : {"-g -flto", "-g", ""}) BOOST_TEST_CONTEXT(options) {
      must(fmt::format("x86_64-w64-mingw32-g++ -O2 {} shapes.cpp -o shapes.exe", options));
      std::set<std::string> names;
      for (const Json& symbol : objects_in(must("symres sym --json -e shapes.exe '*Disc*' '*spare*'")))
        names.insert(symbol["symbol"].get<std::string>());
      const std::set<std::string> expected = {
          "n::Disc<Shape>::roll()",      "n::Disc<Shape>::~Disc()",          "spare()",
          "typeinfo for n::Disc<Shape>", "typeinfo name for n::Disc<Shape>", "vtable for n::Disc<Shape>"};
      BOOST_TEST(names == expected, join({names.begin(), names.end()}, "\n"));
    }
}

BOOST_AUTO_TEST_SUITE_END()
}  // namespace symres::test
