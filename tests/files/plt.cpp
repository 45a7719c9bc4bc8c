#include "tests/support/support.hpp"

namespace symres::test {
namespace {

void check_stubs(const std::string& tools, const std::string& flags) {
  BOOST_TEST_CONTEXT(tools << "gcc " << flags) {
    must(fmt::format("{}gcc -O1 -B. {} $SRC/plt.c -o plt", tools, flags));
    if (!tools.empty())
      BOOST_TEST(!contains(must("symres sym -e plt '*'"), "!$"), "a mapping symbol is a name");
    const std::vector<Disassembled> code = disassemble(tools + "objdump", "plt");
    const Strings imports =
        contains(flags, "STATIC") ? Strings{"indirect"} : Strings{"indirect", "puts", "rand", "getpid"};
    for (const std::string& name : imports) {
      const uint64_t stub = first_call_in(code, "call_" + name).target();
      for (const Json& answer : look_up("-e plt", {stub, stub + 5})) {
        BOOST_TEST((answer["symbol"] == name + "@plt" && answer["kind"] == "stub"), name << ": " << answer);
      }
    }
  }
}

// Cross compilers look for linkers only beside themselves and in -B.
void offer_linkers() {
  must("ln -s \"$(command -v ld.lld-19)\" ld.lld; ln -s \"$(command -v mold)\" ld.mold");
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(plt_suite, Scratch)

BOOST_AUTO_TEST_CASE(x86_stubs_of_every_linker) {
  offer_linkers();
  for (const std::string& width : Strings{"-m64", "-m32"}) {
    for (const std::string& linker : Strings{"bfd", "gold", "lld", "mold"}) {
      for (const char* flags : {"", "-fno-pie -no-pie", "-Wl,-z,now", "-shared -fPIC"})
        check_stubs("", fmt::format("{} -fuse-ld={} {}", width, linker, flags));
    }
    for (const char* flags : {"-Wl,-z,ibtplt", "-fuse-ld=lld -Wl,-z,force-ibt", "-static -DSTATIC",
                              "-static -DSTATIC -fuse-ld=lld"}) {
      check_stubs("", fmt::format("{} -fcf-protection {}", width, flags));
    }
  }
}

BOOST_AUTO_TEST_CASE(arm_stubs_of_every_linker) {
  offer_linkers();
  for (const std::string& linker : Strings{"bfd", "gold", "lld", "mold"}) {
    check_stubs("aarch64-linux-gnu-", "-fuse-ld=" + linker);
    for (const char* mode : {" -marm", " -mthumb"})
      check_stubs("arm-linux-gnueabihf-", "-fuse-ld=" + linker + mode);
  }
  for (const char* linker : {"bfd", "lld"}) {
    check_stubs(
        "aarch64-linux-gnu-",
        fmt::format("-fuse-ld={} -no-pie -mbranch-protection=standard -Wl,-z,force-bti,-z,pac-plt", linker));
  }
  check_stubs("arm-linux-gnueabihf-", "-Wl,--long-plt");
}

BOOST_AUTO_TEST_CASE(bnd_stubs_and_files_without_sections) {
  must("gcc -O1 -fcf-protection -Wl,-z,ibtplt $SRC/plt.c -o plt");
  const uint64_t stub = first_call_in(disassemble("objdump", "plt"), "call_puts").target();
  // Older linkers put `bnd` before the jump. In this file offsets equal addresses.
  std::string file = contents_of("plt");
  BOOST_REQUIRE_EQUAL(file.substr(stub + 4, 2), "\xff\x25");
  const uint32_t distance = Bytes(file).u32(stub + 6);
  write_file("plt", file.replace(stub + 4, 12, std::string("\xf2\xff\x25....\x0f\x1f\x44\0\0", 12)));
  patch_file("plt", stub + 7, distance - 1, 4);
  BOOST_TEST(look_up("-e plt", stub + 15)["symbol"] == "puts@plt");
  // _init has no size, and the PLT follows it.
  BOOST_TEST(look_up("-e plt", symbols_by("nm", "plt").at("_init") + 0x24)["symbol"].is_null());
  must("llvm-objcopy-19 --strip-sections plt");
  BOOST_TEST(look_up("-e plt", stub)["symbol"] == "puts@plt");
}

BOOST_AUTO_TEST_CASE(every_stub_of_libc) {
  const std::map<std::string, std::string> libraries = {
      {"/usr/lib/x86_64-linux-gnu/libc.so.6", ""},
      {"/usr/lib32/libc.so.6", ""},
      {"/usr/arm-linux-gnueabihf/lib/libc.so.6", "arm-linux-gnueabihf-"},
      {"/usr/aarch64-linux-gnu/lib/libc.so.6", "aarch64-linux-gnu-"}};
  for (const auto& [libc, tools] : libraries) {
    const Json stubs =
        Json::parse(must(fmt::format("python3 $SRC/../oracles/plt_stubs.py '{}' {}", tools, libc)));
    BOOST_TEST(stubs.size() >= 15, libc);
    for (const Json& stub : stubs) {
      // An empty sysroot keeps debug files away, which know more than the oracle.
      const Json answer = look_up("--sysroot . -e " + libc, stub["address"].get<uint64_t>());
      std::set<std::string> expected;
      for (const std::string name : stub["names"]) expected.insert(name + "@plt");
      BOOST_TEST((names_in(answer) == expected), libc << ": " << stub << " gave " << answer);
    }
  }
}

BOOST_AUTO_TEST_SUITE_END()
}  // namespace symres::test
