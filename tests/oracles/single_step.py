"""For GDB, stopped just before a call: steps through it, and compares `symres bt` with the calls that it saw."""

import json

import gdb


def stack():
    frames = json.loads(gdb.execute("symres bt --json", to_string=True))["stack"]
    return [int(frame["address"], 16) for frame in frames]


callers = stack()[1:]
depth = len(callers)
steps = wrong = 0
while len(callers) >= depth:
    frame = gdb.newest_frame()
    instruction = frame.architecture().disassemble(frame.pc())[0]
    found = stack()
    if found != [frame.pc(), *callers]:
        wrong += 1
        print(f"at {frame.pc():#x} ({instruction['asm']}): {list(map(hex, found[1:]))} != {list(map(hex, callers))}")
    words = instruction["asm"].split()
    if "call" in words:
        callers.insert(0, frame.pc() + instruction["length"])
    if "ret" in words:
        del callers[0]
    gdb.execute("stepi", to_string=True)
    steps += 1
print(json.dumps({"steps": steps, "wrong": wrong}))
