#include "tests/support/support.hpp"

namespace symres::test {
namespace {

constexpr uint64_t kSlide = 0x1e00000;

// A small program that is linked as a kernel is, and its kallsyms for a boot that moved it.
std::map<std::string, uint64_t> build_kernel(const std::string& folder, const std::string& extra = "") {
  write_file("kernel.c", "asm(\".globl _text, _stext\\n_text: _stext: .skip 64\");\n" + extra +
                             "\nint schedule(int a) { return a * 3; }\n"
                             "int vfs_read(int a) { return schedule(a) + 1; }\n"
                             "int _etext_is_next(void) { return 0; }\n");
  must(
      fmt::format("mkdir -p {0}; gcc -g -fno-toplevel-reorder -fno-pie -mcmodel=kernel -static -nostdlib -e0 "
                  "-Wl,--build-id,-u,_etext "
                  "-Wl,-Ttext-segment=0xffffffff81000000 kernel.c -o {0}/vmlinux",
                  folder));
  auto symbols = symbols_by("nm", folder + "/vmlinux");
  std::string text = "not a symbol\n";
  for (auto& [name, address] : symbols)
    text += fmt::format("{:016x} {} {}\n", address += kSlide, name == "__bss_start" ? 'B' : 'T', name);
  text +=
      "ffffffffc0001000 t ext4_open\t[ext4]\r\nffffffffc0001080 t ext4_last\t[ext4]\nffffffffc0009000 t "
      "kvm_last\t[kvm]\nffff T\n";
  write_file(folder + "/kallsyms", text);
  return symbols;
}

std::string recording(uint64_t text, uint64_t size, uint64_t address) {
  return fmt::format(
      "swapper 0 0.000000: PERF_RECORD_MMAP -1/0: [{0:#x}({1:#x}) @ {0:#x}]: x [kernel.kallsyms]_text\n"
      "game.exe 7 1.000001: 100 cycles: \n\t{2:x} [unknown] ([kernel.kallsyms])\n\n",
      text, size, address);
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(kernel_suite, Scratch)

BOOST_AUTO_TEST_CASE(kallsyms_names_only_what_it_bounds) {
  const auto symbols = build_kernel("k");
  const auto name_at = [](uint64_t address) { return look_up("--kallsyms k/kallsyms", address)["symbol"]; };
  BOOST_TEST(name_at(symbols.at("vfs_read") + 3) == "vfs_read");
  BOOST_TEST(name_at(symbols.at("vfs_read") - 1) == "schedule");
  BOOST_TEST(name_at(symbols.at("_etext") + 8).is_null());
  BOOST_TEST(look_up("--kallsyms k/kallsyms", 0xffffffffc0001010)["module"] == "ext4");
  BOOST_TEST(name_at(0xffffffffc0001090).is_null());

  write_file("k/modules", "ext4 8192 1 - Live 0xffffffffc0001000\nnonsense\n");
  BOOST_TEST(name_at(0xffffffffc0002fff) == "ext4_last");
  BOOST_TEST((name_at(0xffffffffc0003000).is_null() && name_at(0xffffffffc0009010).is_null()));
  must("yaml2obj-19 -o k/kcore", R"(--- !ELF
FileHeader: {Class: ELFCLASS64, Data: ELFDATA2LSB, Type: ET_CORE, Machine: EM_X86_64}
ProgramHeaders: [{Type: PT_LOAD, VAddr: 0xffffffffc0009000, MemSize: 0x20}]
)");
  BOOST_TEST((name_at(0xffffffffc0009010) == "kvm_last" && name_at(0xffffffffc0009020).is_null()));
}

BOOST_AUTO_TEST_CASE(zeroed_addresses_get_a_message_and_no_name) {
  write_file("kallsyms", "0000000000000000 T _text\n0000000000000000 T schedule\n");
  const Outcome outcome = run("symres addr --json --kallsyms kallsyms 0 ffffffff81000010");
  BOOST_TEST(
      (outcome.status == 1 && contains(outcome.err, "kptr_restrict") && !contains(outcome.out, "schedule")));
  const Outcome profile = run("symres annotate --kallsyms kallsyms", recording(0, 0, 0xffffffff81000010));
  BOOST_TEST((contains(profile.out, "kptr_restrict") && !contains(profile.out, "schedule")), profile.out);
}

BOOST_AUTO_TEST_CASE(a_vmlinux_is_matched_and_moved_to_where_the_kernel_ran) {
  const auto symbols = build_kernel("k");
  build_kernel("other", "int added(int a) { return a / 7 + a * 5; }");
  const uint64_t address = symbols.at("vfs_read") + 3;
  BOOST_TEST(chain_of(look_up("--kallsyms k/kallsyms --vmlinux k/vmlinux", address)) ==
             "vfs_read kernel.c:4");
  const std::string wrong = "symres addr --kallsyms k/kallsyms --vmlinux other/vmlinux " + hex(address);
  Outcome outcome = run(wrong);
  BOOST_TEST((contains(outcome.err, "another build") && contains(outcome.out, "kernel!vfs_read+0x3\n")),
             outcome.err << outcome.out);

  must("objcopy -O binary -j .note.gnu.build-id k/vmlinux k/notes");
  BOOST_TEST(contains(run(wrong).err, "its id is"));
  const Json found = look_up("--kallsyms k/kallsyms -s other -s k", address);
  BOOST_TEST((chain_of(found) == "vfs_read kernel.c:4" && found["match"] == "id"), found);

  // A recording of another boot, and one of another kernel
  const uint64_t text = symbols.at("_text") + 0x200000;
  const uint64_t size = symbols.at("_etext") - symbols.at("_text");
  BOOST_TEST(must("symres annotate --folded --kallsyms k/kallsyms",
                  recording(text, size, address + 0x200000)) == "game.exe;vfs_read 100\n");
  BOOST_TEST(contains_whole(
      must("symres annotate --kallsyms k/kallsyms -s k", recording(text, size, address + 0x200000)),
      "kernel.c:4"));
  BOOST_TEST(!contains(
      must("symres annotate --kallsyms k/kallsyms", recording(text, size, 0xffffffffc0001010)), "ext4"));
  outcome = run("symres annotate --kallsyms k/kallsyms", recording(text, size + 1, address + 0x200000));
  BOOST_TEST(
      (outcome.status == 1 && contains(outcome.err, "another kernel") && !contains(outcome.out, "vfs_read")));
}

BOOST_AUTO_TEST_CASE(the_running_kernel_is_named_or_says_why_not) {
  const std::string address(trim(must("awk '$3 == \"schedule\" {print $1}' /proc/kallsyms")));
  const Outcome outcome = run("symres addr --kallsyms /proc/kallsyms " +
                              (parse_hex(address) == 0 ? "ffffffff81000000" : address));
  BOOST_TEST(contains_whole(outcome.out, parse_hex(address) == 0 ? "kptr_restrict" : "!schedule"),
             outcome.out);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace symres::test
