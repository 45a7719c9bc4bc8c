#include <map>

#include "core/base/text.hpp"
#include "tests/fuzz/targets.hpp"

// One program serves all targets; SYMRES_FUZZ_TARGET picks one.
// NOLINTNEXTLINE(readability-identifier-naming, misc-use-internal-linkage): libFuzzer calls it.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace symres::fuzz;
  static const auto kTarget =
      std::map<std::string, void (*)(symres::Bytes)>{
          {"pe", read_pe},     {"elf", read_elf}, {"pdb", read_pdb},     {"unwind", unwind_through},
          {"dump", read_dump}, {"log", read_log}, {"index", read_index}, {"protocol", read_protocol},
          {"name", read_name},
      }
          .at(symres::environment("SYMRES_FUZZ_TARGET"));
  kTarget(symres::Bytes({reinterpret_cast<const char*>(data), size}));
  return 0;
}
