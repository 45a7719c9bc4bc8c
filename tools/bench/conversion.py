"""Measures converting a PDB's types and variables for the debuggers, and using the result."""

import os
import re
import shutil
from pathlib import Path
from typing import List

from large import MARK, link
from measure import SYMRES, Job, interleave, output_of, waiting_process

ROUNDS = 1

# Runs in a debugger, and reports the peak memory of the engine and of the children in which it converts.
ENGINE_PEAK = """
import os, subprocess
engine = int(subprocess.check_output(["pgrep", "-P", str(os.getpid()), "-x", "symres"]))
os.kill(engine, 9)
print("peak", os.wait4(engine, 0)[2].ru_maxrss)
"""


def write_source() -> None:
    """Writes classes with bases, templates and methods that point at each other, as an engine's do."""
    with open("typed.cpp", "w") as source:
        source.write(f"""namespace {MARK} {{
template <typename T> struct Array {{ T* data; int size, capacity; T& at(int i) {{ return data[i]; }} void clear(); }};
struct Base {{ int id; double weight; }};
""")
        for number in range(500):
            source.write(f"""
struct Actor{(number + 1) % 500};
struct Actor{number} : Base {{
  enum State {{ idle, moving, dead }} state;
  Array<Actor{(number + 1) % 500}*> targets;
  float position[3], velocity[3];
  unsigned is_visible : 1, team : 4;
  const char* name() const;
  bool hits(const Actor{number}& other, float radius) const;
  int tick(int steps, Actor{number}* parent);
}} actor{number};
int Actor{number}::tick(int steps, Actor{number}* parent) {{
  int total = parent->id;
  for (int i = 0; i < steps; ++i) total += targets.at(i) != nullptr;
  return total;
}}""")
        source.write("\n}\n")


def session(debugger: str, pid: str, *commands: str) -> List[str]:
    words, option = (["gdb", "-nx", "-batch"], "-ex") if debugger == "gdb" else (["lldb-19", "-x", "-b"], "-o")
    for command in (output_of(SYMRES, "setup", "--print", debugger).strip(), f"attach {pid}", "bt", *commands):
        words += [option, command]
    return words


def bench_module(module: Path, variable: str, member: str) -> None:
    pdb = module.with_suffix(".pdb")
    megabytes = pdb.stat().st_size / (1 << 20)
    print(f"  {module.name}: {megabytes:.0f} MB, {count_types(pdb):,} type records")
    bare = Path("bare") / module.name
    bare.parent.mkdir(exist_ok=True)
    shutil.copy(module, bare)

    def forget_companions() -> None:
        for companion in Path(os.environ["SYMRES_CACHE"]).glob(f"companions/*/{module.name}"):
            companion.unlink()

    with waiting_process("library", str(module)) as pid, waiting_process("library", str(bare)) as bare_pid:
        forget_companions()
        peak = output_of(*session("gdb", pid, "detach", f"python exec({ENGINE_PEAK!r})"))
        memory = int(re.findall(r"peak (\d+)", peak)[0]) / 1024
        for debugger in ("gdb", "lldb"):
            printing = session(debugger, pid, f"p {variable}", "detach")
            if member not in output_of(*printing):
                raise SystemExit(f"{debugger} did not print {variable}")
            costs = interleave({"cold": Job(printing, before=forget_companions),
                                "warm": Job(printing),
                                "bare": Job(session(debugger, bare_pid, "detach")),
                                "dump": Job(["llvm-pdbutil-19", "dump", "--types", "--symbols", str(pdb)])}, ROUNDS)
            cold, warm, without, dump = (cost.seconds for cost in costs.values())
            print(f"    {debugger.upper():>4}: converting {cold - warm:.2f} s, {(cold - warm) / dump:.2f} times "
                  f"llvm-pdbutil's {dump:.2f} s; attach, bt and print {warm:.2f} s, "
                  f"{warm / without:.2f} times {without:.2f} s without the PDB")
        print(f"    converting takes {memory:.0f} MB, {memory / megabytes:.1f} times the PDB")


def count_types(pdb: Path) -> int:
    output_of("llvm-pdbutil-19", "export", "--stream=2", "--out=types", str(pdb))
    with open("types", "rb") as stream:
        header = stream.read(16)
    return int.from_bytes(header[12:], "little") - int.from_bytes(header[8:12], "little")


def bench_conversion() -> None:
    print("\nTypes and variables from a PDB, against `llvm-pdbutil dump --types --symbols`")
    bench_module(Path(os.environ["SYMRES_BENCH_PYTHON"]) / "python312.dll", "PyLong_Type", "tp_basicsize")
    write_source()
    output_of("clang++-19", "--target=x86_64-pc-windows-msvc", "-g", "-gcodeview", "-O2", "-c", "typed.cpp",
              "-o", "pdb.obj")
    for copies in (16, 64):
        bench_module(Path(link("pdb", copies)[0]).resolve(), "part00007::actor250", "velocity")
