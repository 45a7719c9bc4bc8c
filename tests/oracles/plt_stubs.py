"""plt_stubs.py TOOL_PREFIX FILE: each PLT stub's jump and the names it may have, as JSON.

It follows GNU objdump's disassembly to the GOT slot, and readelf's relocation from there.
"""

import json
import re
import subprocess
import sys

prefix, path = sys.argv[1:]


def run(tool, *options):
    return subprocess.run([prefix + tool, *options, path], capture_output=True, text=True, check=True).stdout


def word_at(address):
    dump = run("objdump", "-s", f"--start-address={address}", f"--stop-address={address + 4}")
    return int.from_bytes(bytes.fromhex(dump.splitlines()[-1].split()[1]), "little")


ifuncs = {}
for value, name in re.findall(r"^ *\d+: (\w+) +\w+ IFUNC.* (\w+)(?:@\S+)?$", run("readelf", "-W", "--dyn-syms"), re.M):
    ifuncs.setdefault(int(value, 16), []).append(name)

slots = {}
for line in run("readelf", "-Wr").splitlines():
    fields = line.split()
    if len(fields) > 2 and fields[2].endswith("IRELATIVE"):
        resolver = int(fields[3], 16) if len(fields) > 3 else word_at(int(fields[0], 16))
        slots[int(fields[0], 16)] = ifuncs.get(resolver, [])
    elif len(fields) > 4 and fields[2].endswith(("JUMP_SLOT", "GLOB_DAT")):
        slots[int(fields[0], 16)] = [fields[4].split("@")[0]]

got = int(re.search(r"\(PLTGOT\) +(\w+)", run("readelf", "-d"))[1], 16)
sections = re.findall(r"\] (\.i?plt\S*)", run("readelf", "-SW"))
stubs = []
base = 0
listing = run("objdump", "-d", "--no-show-raw-insn", *(f"-j{name}" for name in sections))
for address, text in re.findall(r"^ *([0-9a-f]+):\t(.*)$", listing, re.M):
    address, slot = int(address, 16), None
    if found := re.match(r"jmp +\*\S+\(%rip\) +# (\w+)", text):
        slot = int(found[1], 16)
    elif found := re.match(r"jmp +\*(\S+)\(%ebx\)", text):
        slot = got + int(found[1], 16)
    elif found := re.match(r"adrp\tx16, (\w+)", text):
        base = int(found[1], 16)
    elif found := re.match(r"ldr\tx17, \[x16(?:, #(\d+))?\]", text):
        slot = base + int(found[1] or 0)
    elif found := re.match(r"add\tip, (pc|ip), #(\d+)(?:, (\d+))?", text):
        value, turn = int(found[2]), int(found[3] or 0)
        base = (address + 8 if found[1] == "pc" else base) + ((value >> turn | value << (32 - turn)) & 0xFFFFFFFF)
    elif found := re.match(r"ldr\tpc, \[ip, #(\d+)\]!", text):
        slot = base + int(found[1])
    if slot in slots:
        stubs.append({"address": address, "names": slots[slot]})
json.dump(stubs, sys.stdout)
