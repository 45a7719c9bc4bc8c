#pragma once

#include "tests/support/support.hpp"

namespace symres::test {

// A build of fixtures/accessors.c with a PDB, as FOLDER/box.dll. LLVM's tools supply its offsets.
struct Accessors {
  Accessors(const std::string& folder, const std::string& machine, const std::string& link_options = "",
            const std::string& defines = "") {
    const std::string compile = fmt::format("clang-19 --target={}-pc-windows-msvc -c", machine);
    must(fmt::format("mkdir -p {0} && cd {0} && {1} {2} -O2 -g -gcodeview $SRC/accessors.c -o box.obj",
                     folder, compile, defines));
    if (machine == "arm64ec") must(fmt::format("{} $SRC/hybrid_config.s -o {}/config.obj", compile, folder));
    must(fmt::format("cd {} && lld-link-19 /dll /debug /nodefaultlib /noentry /map {} {} *.obj /out:box.dll",
                     folder, machine == "arm64ec" ? "/machine:arm64ec" : "", link_options));
    const std::string file = folder + "/box.dll";
    const auto header = [&](const char* field) {
      return std::stoull(must(fmt::format(R"(llvm-readobj-19 -h {} | grep -oP -m1 '{}\K\w+')", file, field)),
                         nullptr, 0);
    };
    link_base = header("ImageBase: ");
    size = header("SizeOfImage: ");
    time_stamp = header(R"(TimeDateStamp: .*\()");
    const auto address_of = [&](const char* name) {
      return std::stoull(must(fmt::format(R"(grep -oP -m1 ' [#_]?{} +\K\w+' {}/box.map)", name, folder)),
                         nullptr, 16);
    };
    fault = address_of("height_of") - link_base;
    const uint64_t caller = address_of("area_of");
    for (const Disassembled& instruction : disassemble("llvm-objdump-19", file)) {
      if (after_call == 0 && instruction.address >= caller && instruction.is_call())
        after_call = instruction.next - link_base;
    }
  }

  static Strings stack() { return {marked("height_of", "accessors.c"), marked("area_of", "accessors.c")}; }

  uint64_t link_base = 0;
  uint64_t size = 0;
  uint64_t time_stamp = 0;
  uint64_t fault = 0;       // The offset of height_of
  uint64_t after_call = 0;  // The offset that it returns to
};

inline Json summary_of(const std::string& log, const std::string& options) {
  return objects_in(must("symres annotate --summary --json " + options, log)).at(0);
}

inline Strings chains_of(const Json& locations) {
  Strings chains;
  for (const Json& location : locations) chains.push_back(chain_of(location));
  return chains;
}

}  // namespace symres::test
