"""pdb_layouts.py PDB COMPANION: checks that each class that llvm-pdbutil finds in the PDB is in the companion.

A class must have the same size there, and the same data members at the same bit offsets. The result is JSON.
"""

import json
import re
import subprocess
import sys


def lines_of(*command):
    return subprocess.run(command, capture_output=True, text=True, errors="replace", check=True).stdout.split("\n")


def short_name(name):
    """Returns the last part of a name, without template arguments, which the two formats spell differently."""
    if re.search(r"<(unnamed|anonymous|lambda)[^>]*>$|__unnamed\w*$", name):
        return ""
    while (shorter := re.sub(r"<[^<>]*>", "", name)) != name:
        name = shorter
    return name.split("::")[-1]


def pdb_classes(path):
    records = {}
    for line in lines_of("llvm-pdbutil-19", "dump", "--types", path):
        if found := re.match(r"\s*0x(\w+) \| (LF_\w+)", line):
            record = records[int(found[1], 16)] = [found[2]]
        if records:
            record.append(line)
    texts = {index: (record[0], "\n".join(record[1:])) for index, record in records.items()}

    def members(index):
        text = texts[index][1]
        for name, kind, offset in re.findall(r"LF_MEMBER \[name = `(.*)`, Type = 0x(\w+).*, offset = (\d+)", text):
            bits = re.search(r"bit offset = (\d+)", texts.get(int(kind, 16), ("", ""))[1])
            yield name, int(offset) * 8 + (int(bits[1]) if bits else 0)
        for more in re.findall(r"LF_INDEX continuation = 0x(\w+)", text):
            yield from members(int(more, 16))

    for kind, text in texts.values():
        fields = re.search(r"field list: 0x(\w+)", text)
        if kind in ("LF_STRUCTURE", "LF_CLASS", "LF_UNION") and fields and "forward ref" not in text:
            named = frozenset(each for each in members(int(fields[1], 16)) if each[0])
            yield short_name(re.search(r"\] `(.*)`", text)[1]), int(re.search(r"sizeof (\d+)", text)[1]), named


def dwarf_classes(path):
    dies, parents = {}, {}
    for line in lines_of("llvm-dwarfdump-19", "--debug-info", path):
        if found := re.match(r"0x(\w+): ( *)DW_TAG_(\w+)", line):
            die = dies[int(found[1], 16)] = parents[len(found[2])] = {"tag": found[3], "children": []}
            parents.get(len(found[2]) - 2, {"children": []})["children"].append(die)
        elif found := re.match(r'\s+DW_AT_(\w+)\s+\((?:"(.*)"\)|(\w+))', line):
            die[found[1]] = found[2] or found[3]

    def members(die, start):
        for child in die["children"]:
            if child["tag"] != "member" or "declaration" in child:
                continue
            at = start + int(child.get("data_bit_offset", "0"), 0) + int(child.get("data_member_location", "0"), 0) * 8
            if "name" not in child and "export_symbols" in dies.get(int(child.get("type", "0"), 0), {}):
                yield from members(dies[int(child["type"], 0)], at)
            elif child.get("name", "__vfptr") not in ("__vfptr", "__vbptr"):
                yield child["name"], at

    for die in dies.values():
        if die["tag"] in ("structure_type", "class_type", "union_type") and "byte_size" in die:
            yield short_name(die.get("name", "")), int(die["byte_size"], 0), frozenset(members(die, 0))


expected, written = set(pdb_classes(sys.argv[1])), set(dwarf_classes(sys.argv[2]))
missing = sorted((name, size, sorted(members)[:8]) for name, size, members in expected - written)
json.dump({"classes": len(expected), "missing": missing[:10]}, sys.stdout)
