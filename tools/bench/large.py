"""Generated modules of a quarter of a gigabyte, beside ones a quarter of that size."""

import os
import subprocess
from pathlib import Path
from typing import List

from addresses import write_addresses
from measure import SYMRES, Job, empty_cache, interleave, output_of

LARGE = 260 << 20
MARK = "part00000"


def write_source() -> None:
    """Classes with methods that inline a chain of helpers, as engines have them."""
    with open("part.cpp", "w") as source:
        source.write(f"namespace {MARK} {{\n")
        for number in range(1000):
            source.write(f"""
struct Actor{number} {{
  volatile int health, armour, speed;
  int clamp(int value) const {{ return value > health ? armour : value; }}
  int scale(int value) const {{ return clamp(value * speed) + clamp(value + {number}); }}
  int tick(int steps);
}};
int Actor{number}::tick(int steps) {{
  int total = 0;
  for (int i = 0; i < steps; ++i) total += scale(i) ^ scale(total);
  return total;
}}""")
        source.write("\n}\n")


def link(kind: str, copies: int) -> List[str]:
    """Each copy of the one object file gets another namespace. Returns the module and its debug file."""
    original = Path(f"{kind}.obj").read_bytes()
    names = [f"copy{number}.obj" for number in range(copies)]
    for number, name in enumerate(names):
        Path(name).write_bytes(original.replace(MARK.encode(), f"part{number:05}".encode()))
    module = f"{kind}{copies}.dll"
    flags = ["/debug", "/pdbaltpath:%_PDB%"] if kind == "pdb" else ["/debug:dwarf"]
    subprocess.run(["lld-link-19", "/dll", "/noentry", "/nodefaultlib", "/opt:noref,noicf", f"/out:{module}", *flags,
                    *names], check=True)
    for name in names:
        os.remove(name)
    return [module, module.replace(".dll", ".pdb") if kind == "pdb" else module]


def bench_size(kind: str, copies: int) -> None:
    module, debug_file = link(kind, copies)
    lookup = [SYMRES, "addr", "-e", module]
    write_addresses(module, 1)
    costs = interleave({"one address": Job(lookup, "addresses", empty_cache),
                        "llvm-symbolizer": Job(["llvm-symbolizer-19", "-e", module], "addresses"),
                        "symres index": Job([SYMRES, "index", module], before=empty_cache),
                        "one address, indexed": Job(lookup, "addresses")}, 3)
    print(f"  {kind}, {os.path.getsize(debug_file) >> 20} MB: " +
          "; ".join(f"{name} {cost}" for name, cost in costs.items()))
    empty_cache()
    for path in {module, debug_file}:
        os.remove(path)


def bench_large() -> None:
    print("\nGenerated modules of two sizes")
    write_source()
    flags = ["-O2", "-g", "-fno-vectorize", "-fno-unroll-loops", "-c", "part.cpp", "-o"]
    output_of("clang++-19", "--target=x86_64-w64-mingw32", "-gdwarf-aranges", *flags, "dwarf.obj")
    output_of("clang++-19", "--target=x86_64-pc-windows-msvc", "-gcodeview", *flags, "pdb.obj")
    for kind in ("dwarf", "pdb"):
        copies = LARGE * 16 // os.path.getsize(link(kind, 16)[1]) + 1
        bench_size(kind, copies // 4)
        bench_size(kind, copies)
