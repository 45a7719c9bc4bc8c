#include "core/locate/open_image.hpp"
#include "core/pe/unwind_info.hpp"
#include "tests/support/support.hpp"

namespace symres::test {
namespace {

// In llvm-readobj's words, less its spaces.
std::string spelled(const pe::UnwindCode& code, const pe::UnwindInfo& info) {
  using enum pe::UnwindOperation;
  const auto name = [](unsigned number) {
    return number < 8 ? "R" + std::string("AXCXDXBXSPBPSIDI").substr(number * 2, 2)
                      : fmt::format("R{}", number);
  };
  switch (code.operation) {
    case push:
      return "PUSH_NONVOLreg=" + name(code.number);
    case allocate_large:
      return fmt::format("ALLOC_LARGEsize={}", code.bytes);
    case allocate_small:
      return fmt::format("ALLOC_SMALLsize={}", code.bytes);
    case set_frame:
      return fmt::format("SET_FPREGreg={},offset=0x{:X}", name(info.frame_register), info.frame_offset);
    case save:
      return fmt::format("SAVE_NONVOLreg={},offset=0x{:X}", name(code.number), code.bytes);
    case save_far:
      return fmt::format("SAVE_NONVOL_FARreg={},offset=0x{:X}", name(code.number), code.bytes);
    case save_vector:
      return fmt::format("SAVE_XMM128reg=XMM{},offset=0x{:X}", code.number, code.bytes);
    case save_vector_far:
      return fmt::format("SAVE_XMM128_FARreg=XMM{},offset=0x{:X}", code.number, code.bytes);
    case machine_frame:
      return fmt::format("PUSH_MACHFRAMEerrcode={}", code.number == 0 ? "no" : "yes");
  }
  return {};
}

size_t describe_entries(const std::string& file, std::string& text) {
  const auto image = open_image(file, [](const std::string& warning) { BOOST_ERROR(warning); }).value();
  const pe::FunctionTable table(*image);
  const auto bounds = [&](pe::RuntimeFunction entry) {
    return fmt::format("StartAddress:(0x{:X})\nEndAddress:(0x{:X})\n",
                       image->layout().link_address_of(entry.range.begin).value,
                       image->layout().link_address_of(entry.range.end).value);
  };
  for (size_t i = 0; i < table.size(); ++i) {
    const pe::UnwindInfo info = table.decode(table.at(i)).value();
    text += bounds(table.at(i)) + fmt::format("PrologSize:{}\n", info.prologue_size);
    for (const pe::UnwindCode& code : info.codes)
      text += fmt::format("0x{:02X}:{}\n", code.done_at, spelled(code, info));
    if (const auto chain = table.chain_of(table.at(i)); chain.size() > 1) text += bounds(chain[1]);
  }
  return table.size();
}

}  // namespace

size_t check_pdata_of(const Strings& files) {
  std::string ours;
  size_t count = 0;
  for (const std::string& file : files) count += describe_entries(file, ours);
  write_file("ours", ours);
  // With symbols, llvm-readobj searches them all for each address.
  must(
      "while read -r file; do x86_64-w64-mingw32-strip -o bare.dll \"$file\" && llvm-readobj-19 --unwind "
      "bare.dll; done |"
      " grep -E '^ +(StartAddress|EndAddress|PrologSize|0x..):' | tr -d ' ' >theirs",
      join(files, "\n") + "\n");
  const std::string difference = run("diff ours theirs | head -20").out;
  BOOST_TEST(difference.empty(), difference);
  return count;
}

}  // namespace symres::test
