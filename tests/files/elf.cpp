#include "tests/support/support.hpp"

namespace symres::test {
namespace {

constexpr const char* kScale = "_ZN3engL5scaleERKNS_4MeshE";

// lib.so, and its symbols by nm.
std::map<std::string, uint64_t> build_library(const std::string& flags, const std::string& compiler = "g++") {
  must(
      fmt::format("{} -O1 -fPIC -idirafter /usr/include/x86_64-linux-gnu -idirafter "
                  "/usr/include/x86_64-linux-gnu/c++/12 {} -c $SRC/library.cpp -o lib.o; "
                  "{} -shared -nostdlib -Wl,--build-id,--version-script=$SRC/library.map {} lib.o -o lib.so",
                  compiler, flags, compiler, flags));
  return symbols_by("llvm-nm-19", "lib.so");
}

// Whether the static function has its inlined call, wherever the DWARF went.
bool has_inline_chain(const std::string& options, uint64_t function) {
  const std::string expected =
      marked("eng::fetch", "game/mesh.hpp") + " < " + marked("eng::scale", "library.cpp");
  return std::ranges::any_of(look_up(options, every_address({function, 16})),
                             [&](const Json& a) { return chain_of(a) == expected; });
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(elf_suite, Scratch)

BOOST_AUTO_TEST_CASE(dwarf_is_read_in_every_container) {
  for (const char* flags :
       {"-g", "-g -m32", "-gdwarf-3", "-g -gdwarf64", "-g -gz=zlib", "-g -gz=zlib-gnu",
        "-g -Wl,--compress-debug-sections=zstd", "-gdwarf-5 -gsplit-dwarf", "-gdwarf-4 -gsplit-dwarf"}) {
    BOOST_TEST(has_inline_chain("-e lib.so", build_library(flags).at(kScale)), flags);
  }
  for (const char* flags : {"-g", "-g -gsplit-dwarf"})
    BOOST_TEST(has_inline_chain("-e lib.so", build_library(flags, "clang++-19").at(kScale)), flags);
  const uint64_t function = symbols_by("nm", "lib.so").at(kScale);
  must("llvm-dwp-19 lib.dwo -o lib.so.dwp; rm lib.dwo");
  BOOST_TEST(has_inline_chain("-e lib.so", function));
  must("rm lib.so.dwp");
  const Outcome lacking = run(fmt::format("symres addr -e lib.so {:x}", function));
  BOOST_TEST((contains(lacking.err, "lib.dwo") && contains(lacking.out, "eng::scale")), lacking.err);
}

BOOST_AUTO_TEST_CASE(dwz_alternate_files_hold_the_names) {
  for (const char* option : {"", "--dwarf-5"}) {
    const uint64_t function = build_library("-g").at(kScale);
    must(fmt::format("cp lib.so twin.so; dwz {} -m shared.debug lib.so twin.so", option));
    BOOST_TEST(has_inline_chain("-e lib.so", function), option);
    must("rm shared.debug");
    BOOST_TEST(contains(run(fmt::format("symres addr -e lib.so {:x}", function)).err, "shared.debug"));
  }
}

BOOST_AUTO_TEST_CASE(debug_files_are_found_by_id_and_by_link) {
  const uint64_t function = build_library("-g -Wl,--build-id=0xabcdef01").at(kScale);
  must(
      "mkdir -p root/usr/lib/debug/.build-id/ab; objcopy --only-keep-debug lib.so "
      "root/usr/lib/debug/.build-id/ab/cdef01.debug; strip lib.so");
  const Json bare = look_up("-e lib.so", function + 1);
  BOOST_TEST((bare["symbol"].is_null() && number_in(bare["start"]) == function));
  BOOST_TEST(has_inline_chain("-e lib.so --sysroot root", function));
  BOOST_TEST(has_inline_chain("-e lib.so -s root/usr/lib/debug", function));

  // A prelinked image has moved since its debug file was split off.
  const uint64_t moved = build_library("-g -Wl,--build-id=0xabcdef01,-Ttext-segment=0x500000").at(kScale);
  must("strip lib.so");
  BOOST_TEST((moved > 0x500000 && has_inline_chain("-e lib.so --sysroot root", moved)));

  build_library("-g -Wl,--build-id=0x12345678");
  must("strip lib.so; cp root/usr/lib/debug/.build-id/ab/cdef01.debug lib.so.debug");
  const Outcome refused = run("symres addr -e lib.so lib!measure");
  BOOST_TEST((contains(refused.err, "abcdef01") && contains(refused.err, "12345678") &&
              contains_whole(refused.out, "!measure")),
             refused.err);
}

BOOST_AUTO_TEST_CASE(an_id_of_zeros_matches_nothing_and_the_checksum_decides) {
  const uint64_t function = build_library("-g -Wl,--build-id=0x00000000").at(kScale);
  must(
      "mkdir .debug; objcopy --only-keep-debug lib.so .debug/lib.dbg; objcopy -S "
      "--add-gnu-debuglink=.debug/lib.dbg lib.so");
  BOOST_TEST(has_inline_chain("-e lib.so", function));
  must("echo >> .debug/lib.dbg");
  BOOST_TEST(contains(run("symres addr -e lib.so 1000").err, "CRC"));
  BOOST_TEST(look_up("-e lib.so", function)["symbol"].is_null());
}

BOOST_AUTO_TEST_CASE(mini_debug_info_adds_the_static_functions) {
  const auto at = build_library("");
  must(
      fmt::format("objcopy --only-keep-debug lib.so mini; objcopy -S -K {} mini; xz mini; objcopy -S "
                  "--add-section .gnu_debugdata=mini.xz lib.so",
                  kScale));
  BOOST_TEST(look_up("-e lib.so", at.at(kScale) + 1)["symbol"] == "eng::scale(eng::Mesh const&)");
  BOOST_TEST(look_up("-e lib.so", at.at("measure") + 1)["symbol"] == "measure");
}

BOOST_AUTO_TEST_CASE(a_file_without_sections_keeps_its_id_symbols_and_bounds) {
  for (const char* flags : {"-Wl,--hash-style=gnu", "-m32 -Wl,--hash-style=sysv"}) {
    const auto at = build_library(std::string("-Wl,--build-id=0xabcdef01 ") + flags);
    must("objcopy -O binary -j .note.gnu.build-id lib.so notes; llvm-objcopy-19 --strip-sections lib.so");
    for (const char* file : {"lib.so", "notes"})
      BOOST_TEST(objects_in(must(fmt::format("symres info --json {}", file))).at(0)["build_id"] ==
                 "abcdef01");
    BOOST_TEST(look_up("-e lib.so", at.at("measure") + 3)["symbol"] == "measure");
    BOOST_TEST(look_up("-e lib.so", at.at("versioned_new"))["version"] == "V2");
    BOOST_TEST(number_in(look_up("-e lib.so", at.at(kScale) + 3)["start"]) == at.at(kScale));
  }
}

BOOST_AUTO_TEST_CASE(sym_finds_names_versions_and_data) {
  const auto at = build_library("-g");
  const auto addresses = [](const std::string& pattern) {
    std::vector<uint64_t> found;
    for (const Json& answer : objects_in(must("symres sym --json -e lib.so " + quote(pattern))))
      found.push_back(number_in(answer["address"]));
    return found;
  };
  for (const char* pattern :
       {kScale, "eng::scale", "eng::scale(eng::Mesh const&)", "eng::s*", "lib!*scale*", "l*.so!eng::scale"}) {
    BOOST_TEST(addresses(pattern) == std::vector{at.at(kScale)}, pattern);
  }
  BOOST_TEST(addresses("versioned") == std::vector{at.at("versioned_new")});
  BOOST_TEST(addresses("versioned@V1") == std::vector{at.at("versioned_old")});
  BOOST_TEST(addresses("absent").empty());
  const std::vector<uint64_t> all = addresses("*");
  BOOST_TEST((all.size() >= 6 && std::ranges::is_sorted(all)));
  const Json byte = look_up("-e lib.so", at.at("second_byte"));
  BOOST_TEST((byte["symbol"] == "second_byte" && byte["size"] == "0x1" && byte["kind"] == "data" &&
              byte["binding"] == "global"));
  BOOST_TEST(look_up("--no-demangle -e lib.so", at.at(kScale))["symbol"] == kScale);

  const Json probe = objects_in(must("symres info --json lib.so")).at(0)["probes"].at(0);
  BOOST_TEST((probe["provider"] == "eng" && probe["name"] == "measured"));
  BOOST_TEST(number_in(probe["address"]) ==
             parse_hex(must("readelf -n lib.so | grep -oP 'Location: \\K\\w+' | tr -d '\\n'")).value_or(0));
}

BOOST_AUTO_TEST_CASE(the_thumb_bit_is_cleared_on_functions_only) {
  write_file("arm.c",
             "char first = 1, second = 2;\nstatic __attribute__((noinline)) int in_thumb(int x) { return "
             "first * x; }\n"
             "__attribute__((target(\"arm\"))) int in_arm(int x) { return in_thumb(x) + second; }\n");
  must(
      "arm-linux-gnueabihf-gcc -O1 -g -mthumb -fPIC -shared arm.c -o full.so; arm-linux-gnueabihf-objcopy "
      "--only-keep-debug full.so arm.debug; "
      "arm-linux-gnueabihf-objcopy -S --add-gnu-debuglink=arm.debug full.so arm.so");
  const auto at = symbols_by("arm-linux-gnueabihf-nm", "full.so");
  for (const char* name : {"first", "second", "in_arm", "in_thumb"}) {
    const Json answer = look_up("-e arm.so", at.at(name));
    BOOST_TEST((answer["symbol"] == name && number_in(answer["start"]) == at.at(name) &&
                answer["thumb"] == (answer["symbol"] == "in_thumb")),
               answer);
  }
  BOOST_TEST(!contains(must("symres sym -v -e arm.so '*'"), "$"));
}

BOOST_AUTO_TEST_CASE(big_endian_descriptors_lead_to_code_and_zero_fill_is_not_in_the_file) {
  write_file("ppc.yaml", R"(--- !ELF
FileHeader: {Class: ELFCLASS64, Data: ELFDATA2MSB, Type: ET_EXEC, Machine: EM_PPC64}
ProgramHeaders:
  - {Type: PT_LOAD, Flags: [PF_R, PF_W], VAddr: 0x10000, FirstSec: .opd, LastSec: .bss}
  - {Type: PT_LOAD, Flags: [PF_R, PF_X], VAddr: 0x90000, FirstSec: .text, LastSec: .text}
Sections:
  - {Name: .opd, Type: SHT_PROGBITS, Flags: [SHF_ALLOC], Address: 0x10000, Offset: 0x1000, Content: '0000000000090010', Size: 24}
  - {Name: .bss, Type: SHT_NOBITS, Flags: [SHF_ALLOC], Address: 0x10018, Size: 0x40000}
  - {Name: .text, Type: SHT_PROGBITS, Flags: [SHF_ALLOC, SHF_EXECINSTR], Address: 0x90000, Offset: 0x2000, Size: 0x40}
Symbols:
  - {Name: described, Type: STT_FUNC, Section: .opd, Value: 0x10000, Size: 0x20, Binding: STB_GLOBAL}
)");
  must("yaml2obj-19 ppc.yaml -o ppc");
  BOOST_TEST(look_up("-e ppc", 0x9002c)["symbol"] == "described");
  BOOST_TEST(look_up("-e ppc", 0x90030)["symbol"].is_null());
  BOOST_TEST(look_up("-e ppc --file-offset", 0x2014)["symbol"] == "described");
}

BOOST_AUTO_TEST_CASE(a_live_process_has_a_vdso_and_a_deleted_library_is_still_read) {
  const auto at = build_library("");
  write_file("wait.c",
             "#include <stdio.h>\nint main(void) { puts(\"up\"); fflush(stdout); return getchar(); }\n");
  must("gcc wait.c -o wait -Wl,--no-as-needed ./lib.so");
  Conversation process("./wait");
  process.await("up");
  const std::string pid = std::to_string(process.pid());
  must("gdb -nx -batch -p " + pid + " -ex 'gcore dump'");
  const std::string offset = hex(at.at("measure") + 2);
  BOOST_TEST(objects_in(must("symres addr --json -c dump lib+" + offset)).at(0)["symbol"] == "measure");
  BOOST_TEST(objects_in(must("symres sym --json -p " + pid + " '[vdso]!__vdso_clock_gettime'")).size() == 1);

  // The file of that name is now another build, with other code there.
  must("rm lib.so");
  build_library("-Dmeasure=replaced");
  for (const std::string& source : {"-p " + pid, std::string("-c dump")}) {
    BOOST_TEST(
        objects_in(run(fmt::format("symres addr --json {} lib+{}", source, offset)).out).at(0)["symbol"] ==
            "measure",
        source);
  }
}

BOOST_AUTO_TEST_SUITE_END()
}  // namespace symres::test
