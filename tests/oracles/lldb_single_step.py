"""Single-steps x86 code in LLDB until it leaves its module, and checks each backtrace against the calls made."""

import json

import lldb

target = lldb.debugger.GetSelectedTarget()
thread = target.GetProcess().GetSelectedThread()
module = thread.GetFrameAtIndex(0).GetModule()
callers = [frame.GetPC() for frame in thread][1:]
result = {"steps": 0, "wrong": [], "cut_in": set()}
while (frame := thread.GetFrameAtIndex(0)).GetModule() == module and result["steps"] < 2000:
    shown = [each.GetPC() for each in thread][1:]
    if shown != callers[:len(shown)]:
        result["wrong"].append(hex(frame.GetPC()))
    elif shown != callers:
        result["cut_in"].add(thread.GetFrameAtIndex(len(shown)).GetFunctionName())
    instruction = target.ReadInstructions(frame.GetPCAddress(), 1)[0]
    if instruction.GetMnemonic(target).startswith("call"):
        callers.insert(0, frame.GetPC() + instruction.GetByteSize())
    elif instruction.GetMnemonic(target).startswith("ret"):
        del callers[0]
    thread.StepInstruction(False)
    result["steps"] += 1
print(json.dumps({**result, "cut_in": sorted(result["cut_in"])}))
