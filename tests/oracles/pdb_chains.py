"""pdb_chains.py PDB COUNT: random code addresses with their function and lines, outermost first, as JSON.

Everything comes from the text of llvm-pdbutil's dumps.
"""

import bisect
import json
import random
import re
import subprocess
import sys

path, count = sys.argv[1], int(sys.argv[2])


def dump(option):
    command = ["llvm-pdbutil-19", "dump", option, path]
    module = None
    text = subprocess.run(command, capture_output=True, text=True, errors="replace", check=True).stdout
    for line in text.split("\n"):
        if found := re.match(r"\s*Mod (\d+) \|", line):
            module = int(found[1])
        yield module, line


def read_first_lines():
    first_lines = {}
    for module, line in dump("--il"):
        if found := re.match(r"\s*0x(\w+) \|\s*(\d+) \|", line):
            first_lines.setdefault((module, int(found[1], 16)), int(found[2]))
    return first_lines


def read_rows():
    rows = []
    for _, line in dump("-l"):
        if found := re.match(r"\s*0001:\w+-(\w+), line", line):
            end = int(found[1], 16)
        elif re.match(r"\s+(\d+|ASI|NSI) [0-9A-F]{8}", line):
            for number, address in re.findall(r"(\d+|ASI|NSI) ([0-9A-F]{8})", line):
                rows.append((int(address, 16), end, int(number) if number.isdigit() else 0))
    return sorted(rows, key=lambda row: row[0])


def read_annotation(line, site):
    if found := re.search(r"line (-?\d+) \(", line):
        site["line"] = int(found[1])
    if found := re.search(r"code 0x(\w+)", line):
        if site["ranges"] and site["ranges"][-1][1] is None:
            site["ranges"][-1][1] = int(found[1], 16)
        site["ranges"].append([int(found[1], 16), None, site["first"] + site["line"]])
    if found := re.search(r"code end 0x(\w+)", line):
        site["ranges"][-1][1] = int(found[1], 16)


def read_procedures(first_lines):
    procedures, site = {}, None
    for module, line in dump("--symbols"):
        if "| S_" in line:
            site = None
        if found := re.search(r"\| S_[GL]PROC32 \[size = \d+\] `(.*)`", line):
            procedure = {"name": found[1], "sites": []}
        elif found := re.search(r"addr = 0001:(\d+), code size = (\d+)", line):
            procedure["size"] = int(found[2])
            procedures.setdefault(int(found[1]), procedure)
        elif found := re.search(r"inlinee = 0x(\w+)", line):
            site = {"first": first_lines[module, int(found[1], 16)], "line": 0, "ranges": []}
            procedure["sites"].append(site)
        elif site:
            read_annotation(line, site)
    return procedures


def main():
    text = int(re.search(r"(\w+) virtual address", "\n".join(line for _, line in dump("--section-headers")))[1], 16)
    procedures, rows = read_procedures(read_first_lines()), read_rows()
    starts, row_starts = sorted(procedures), [row[0] for row in rows]
    generator = random.Random(1)
    expected = []
    while len(expected) < count:
        address = generator.randrange(starts[0], starts[-1])
        start = starts[bisect.bisect_right(starts, address) - 1]
        procedure = procedures[start]
        if address - start >= procedure["size"]:
            continue
        _, end, line = rows[bisect.bisect_right(row_starts, address) - 1]
        lines = [line if address < end else 0]
        for site in procedure["sites"]:
            lines += [number for low, high, number in site["ranges"] if low <= address - start < (high or 0)][:1]
        expected.append({"offset": text + address, "name": procedure["name"], "lines": lines})
    json.dump(expected, sys.stdout)


main()
