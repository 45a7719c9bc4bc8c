#pragma once

#include "tests/support/support.hpp"

namespace symres::test {

// Logs written by hand around the real addresses of the 64-bit game, which GNU's tools supply.
struct Samples : Scratch {
  static constexpr uint64_t kLinked = 0x400000;
  static constexpr uint64_t kDll = 0x6ffffc120000;
  static constexpr uint64_t kExe = 0x140000000;

  Samples() {
    const std::string dll = game_file("x86_64", "eng.dll");
    const std::string exe = game_file("x86_64", "game.exe");
    must(fmt::format("mkdir build; cp {} {} build", dll, exe));
    const std::vector<Disassembled> dll_code = disassemble("x86_64-w64-mingw32-objdump", dll);
    const std::vector<Disassembled> exe_code = disassemble("x86_64-w64-mingw32-objdump", exe);
    in_draw = first_call_in(dll_code, "eng_draw").next - kLinked;
    in_play = first_call_in(exe_code, "play").next - kLinked;
    const std::string line = marked("fetch", "game/mesh.hpp").substr(6);
    const std::string addresses = must(fmt::format(
        R"(x86_64-w64-mingw32-objdump -dl {} | grep -A1 '{}$' | grep -oP '^ *\K[0-9a-f]+(?=:)')", dll, line));
    fault = parse_hex(split(addresses, "\n").at(0)).value_or(0) - kLinked;
    const auto size_of = [](const std::string& file) {
      return std::stoull(must("llvm-readobj-19 -h " + file + " | grep -oP 'SizeOfImage: \\K.*'"));
    };
    dll_size = size_of(dll);
    exe_size = size_of(exe);
  }

  // Each {name} of `text` filled in; {pc:016X} and the like work too.
  [[nodiscard]] std::string fill(const std::string& text) const {
    return fmt::format(fmt::runtime(text), fmt::arg("dll", kDll), fmt::arg("dll_end", kDll + dll_size),
                       fmt::arg("exe", kExe), fmt::arg("exe_end", kExe + exe_size),
                       fmt::arg("dll_size", dll_size), fmt::arg("exe_size", exe_size),
                       fmt::arg("fault", fault), fmt::arg("draw", in_draw), fmt::arg("play", in_play),
                       fmt::arg("pc", kDll + fault), fmt::arg("ret1", kDll + in_draw),
                       fmt::arg("ret2", kExe + in_play), fmt::arg("draw_old", in_draw - 1),
                       fmt::arg("play_old", in_play - 1));
  }

  [[nodiscard]] std::string report() const {
    return fill(
        "Unhandled exception: page fault on read access to 0x0000000000000000 in 64-bit code ({pc:#016x}).\n"
        "Backtrace:\n"
        "=>0 {pc:#016x} in eng (+{fault:#x}) (0x007ffffe8a25f0)\n"
        "  1 {ret1:#016x} in eng (+{draw:#x}) (0x007ffffe8a25f0)\n"
        "  2 {ret2:#016x} play+0x10(draw=<register RCX not accessible in this frame>) [Z:\\src\\game.cpp:14] "
        "in game (0000000000000000)\n"
        "Modules:\n"
        "Module\tAddress\t\t\t\t\tDebug info\tName (2 modules)\n"
        "PE\t{exe:016x}-{exe_end:016x}\tDwarf-5         game\n"
        "PE\t{dll:016x}-{dll_end:016x}\tDeferred        eng\n"
        "System information:\n"
        "    Host version: 6.1\n");
  }

  [[nodiscard]] std::string trace() const {
    return fill(
        R"(51.204:0120:0124:trace:loaddll:build_module Loaded L"C:\\games\\demo\\game.exe" at {exe:016X}: native
51.205:0120:0124:trace:loaddll:build_module Loaded L"C:\\games\\demo\\eng.dll" at {dll:016X}: native
51.300:0120:0124:trace:seh:dispatch_exception code=c0000005 flags=0 addr={pc:016X} ip={pc:x}
51.300:0120:0124:trace:unwind:RtlVirtualUnwind type 1 rip {ret1:x} rsp 21fca8
51.300:0120:0124:Call KERNEL32.Sleep(0000000a) ret={ret2:08x}
)");
  }

  // The chains of the addresses explained, leaving out the exception line, which repeats frame 0.
  static Strings chains(const std::string& log, const std::string& options = "-s build") {
    Strings found;
    for (const Json& answer : answers(log, options)) {
      if (answer["found_by"] != "exception") found.push_back(chain_of(answer));
    }
    return found;
  }
  static std::vector<Json> answers(const std::string& log, const std::string& options = "-s build") {
    return objects_in(must("symres annotate --json " + options, log));
  }

  const Strings stack = {crash_chain(), marked("eng_draw", "game/eng.cpp"), marked("play", "game/game.cpp")};
  uint64_t fault = 0;  // Offsets
  uint64_t in_draw = 0;
  uint64_t in_play = 0;
  uint64_t dll_size = 0;
  uint64_t exe_size = 0;
};

}  // namespace symres::test
