"""Explains the logs of each of many similar builds with each of the others, and counts the wrong names."""

import json
import os
import random
import re
import shutil
import subprocess
from collections import Counter
from pathlib import Path
from typing import Dict, Iterator, List, NamedTuple, Tuple

from measure import SYMRES, output_of

BUILDS = int(os.environ.get("SYMRES_BENCH_BUILDS", "50"))
OUTCOMES = ("right", "unverified", "unverified and wrong", "refused", "wrong")
END_OF_LOG = "end-of-log.dll+0x1\n"

HOST = """#include <windows.h>
int main(int count, char** words) {
  int (*call)(int*) = (int (*)(int*))GetProcAddress(LoadLibraryA("lib.dll"), words[1]);
  return call(0) + count;
}
"""


class Build(NamedTuple):
    folder: Path
    link_base: int


def source_of(seed: int) -> str:
    """Returns the library with one small edit. Its leaf functions are nearly alike, as accessors are."""
    chance = random.Random(seed)
    start = "__declspec(dllexport) __attribute__((noinline)) int"
    functions = [f"{start} leaf{n}(int* p) {{ return p[{n % 3}] + {n + 2}; }}" for n in range(8)]
    functions += [f"{start} step{n}(int* p) {{ sink += {n}; return leaf{n}(p) * {n + 3}; }}" for n in range(4)]
    functions += [f"{start} top{n}(int* p) {{ sink ^= {n}; return step{n}(p) - sink; }}" for n in range(4)]
    place = chance.randrange(len(functions))
    padding = " ".join(f"sink = sink * {n + 3} + 1;" for n in range(chance.randrange(1, 6)))
    if seed % 4 == 0:
        functions.insert(place, f"{start} added{seed}(int* p) {{ return p[0] + {seed + 20}; }}")
    elif seed % 4 == 1:
        functions.insert(place, f"{start} added{seed}(int* p) {{ {padding} return {seed}; }}")
    elif seed % 4 == 2:
        functions[place] = functions[place].replace("{ ", "{ " + padding + " ")
    else:
        functions.insert(chance.randrange(len(functions)), functions.pop(place))
    declarations = [function[:function.index(" {")] + ";" for function in functions]
    return "\n".join(["volatile int sink;", *declarations, *functions, ""])


def build(folder: Path, seed: int, machine: str, with_pdb: bool) -> Build:
    folder.mkdir(parents=True)
    source, library = folder / "lib.c", folder / "lib.dll"
    source.write_text(source_of(seed))
    if with_pdb:
        output_of("clang-19", f"--target={machine}-pc-windows-msvc", "-O2", "-g", "-gcodeview", "-c", str(source),
                  "-o", f"{folder}/lib.obj")
        output_of("lld-link-19", "/dll", "/debug", "/nodefaultlib", "/noentry", f"{folder}/lib.obj", f"/out:{library}")
    else:
        output_of(f"{machine}-w64-mingw32-gcc", "-O2", "-g", "-fno-toplevel-reorder", "-shared", str(source),
                  "-o", str(library))
    headers = output_of("llvm-readobj-19", "-h", str(library))
    return Build(folder, int(re.findall(r"ImageBase: (\w+)", headers)[0], 16))


def logs_of(made: Build, host: str, function: str) -> Dict[str, str]:
    """Crashes the build under Wine, as on a machine that has only its stripped DLL, and returns each kind of log."""
    Path("run").mkdir()
    shutil.copy(host, "run/host.exe")
    shutil.copy(made.folder / "lib.dll", "run")
    if not (made.folder / "lib.pdb").exists():
        output_of("x86_64-w64-mingw32-strip", "run/lib.dll")
    lines = subprocess.run(["wine", "run/host.exe", function], env={**os.environ, "WINEDEBUG": "+loaddll,+seh,+unwind"},
                           stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True).stdout.splitlines(True)
    shutil.rmtree("run")
    is_trace = re.compile(r"\w{4}:(trace|warn|err|fixme):").match
    report = "".join(line for line in lines if not is_trace(line))
    before = lines[:next(n for n, line in enumerate(lines) if line.startswith("wine: Unhandled")) + 1]
    base = int(re.findall(r"PE\s+(\w+)-\s*\w+\s+\S+\s+lib\n", report)[0], 16)
    frames = [int(address, 16) for address in re.findall(r"^(?:=>|  )\d+ (0x\w+) .*in lib\b", report, re.MULTILINE)]
    return {
        "report": report,
        "frames": "".join(f"  {n} {pc:#010x} in lib (+{pc - base:#x}) (0x00000000)\n" for n, pc in enumerate(frames)),
        "trace": "".join(before),
        "message": "".join(line for line in before if ":loaddll:" in line or not is_trace(line)),
        "Unreal": "".join(f"lib {base:#018x} + {pc - base:x}\n" for pc in frames),
    }


def answers_for(logs: List[Path], made: Build) -> Iterator[Tuple[int, int, str, str]]:
    """Yields the log's index, the offset of the instruction, the name and the match for each frame in the library."""
    index = 0
    result = subprocess.run([SYMRES, "annotate", "--json", "-s", str(made.folder), *map(str, logs)],
                            capture_output=True, text=True, check=True)
    for answer in map(json.loads, result.stdout.splitlines()):
        module = answer["module"] or ""
        index += module == "end-of-log.dll"
        if module.startswith("lib") and "." not in module.removesuffix(".dll"):
            yield index, int(answer["offset"], 16) - answer["return_address"], answer["symbol"], answer["match"]


def true_names(made: Build) -> List[str]:
    """Returns llvm-symbolizer's name for each offset up to the end of the library's own code."""
    addresses = "\n".join(hex(made.link_base + offset) for offset in range(0x2000))
    command = ["llvm-symbolizer-19", "--output-style=GNU", "--no-inlines", "-e", f"{made.folder}/lib.dll"]
    result = subprocess.run(command, input=addresses, capture_output=True, text=True, check=True)
    return [name.lstrip("_") for name in result.stdout.splitlines()[::2]]


def outcome_of(name: str, match: str, truth: str) -> str:
    if not name:
        return "refused"
    if match == "unverified":
        return "unverified" if name == truth else "unverified and wrong"
    return "right" if name == truth else "wrong"


def count_outcomes(machine: str, with_pdb: bool, counts: Dict[Tuple[bool, str], Counter[str]]) -> None:
    top = Path(f"{machine}-{'pdb' if with_pdb else 'dwarf'}")
    builds = [build(top / str(seed), seed, machine, with_pdb) for seed in range(BUILDS)]
    Path("host.c").write_text(HOST)
    output_of(f"{machine}-w64-mingw32-gcc", "-O1", "-s", "host.c", "-o", "host.exe")
    sources: List[Tuple[int, str]] = []
    logs: List[Path] = []
    for seed, made in enumerate(builds):
        function = f"leaf{seed % 8}" if seed % 3 else f"top{seed % 4}"
        for kind, text in logs_of(made, "host.exe", function).items():
            sources.append((seed, kind))
            logs.append(top / f"{seed}-{kind}.log")
            logs[-1].write_text(text + END_OF_LOG)
    truths = [true_names(made) for made in builds]
    for seed, made in enumerate(builds):
        for index, offset, name, match in answers_for(logs, made):
            crashed, kind = sources[index]
            outcome = outcome_of(name, match, truths[crashed][offset] if offset < 0x2000 else name)
            counts.setdefault((crashed == seed, kind), Counter())[outcome] += 1
            if outcome == "wrong" or (outcome == "refused" and crashed == seed and match is None):
                print(f"  {outcome}: {logs[index]} with {made.folder} at {offset:#x}")


def bench_builds() -> None:
    print(f"\nThe logs of each of {BUILDS} builds, explained with each build: addresses by outcome")
    counts: Dict[Tuple[bool, str], Counter[str]] = {}
    for machine in ("x86_64", "i686"):
        for with_pdb in (False, True):
            count_outcomes(machine, with_pdb, counts)
    for (is_own, kind), outcomes in sorted(counts.items()):
        figures = ", ".join(f"{outcomes[outcome]} {outcome}" for outcome in OUTCOMES)
        print(f"  {'its own' if is_own else 'another':>7} build, {kind:>7}: {figures}")
