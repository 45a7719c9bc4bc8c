#!/usr/bin/env bash
# seeds.sh BUILD OUT: small valid inputs for each fuzz target, made from the fixtures of a default build.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
sources=$here/../fixtures
fixtures=$(cd "$1/tests/fixtures" && pwd)
symres=$(cd "$1" && pwd)/bin/symres
mkdir -p "$2"/{pe,elf,pdb,unwind,dump,log,index,protocol,name,work}
cd "$2/work"
export SYMRES_CACHE=$PWD/cache WINEPREFIX=$PWD/prefix WINEDEBUG=-all

for machine in x86_64 i686; do
  for version in 4 5; do
    "$machine-w64-mingw32-g++" -O2 "-gdwarf-$version" -shared -nostdlib -e0 -DSIDE=side "$sources/game/eng.cpp" \
      -Wl,--build-id,-u,Sleep,--noinhibit-exec -lkernel32 -o "../pe/$machine-$version.dll"
  done
  "$machine-w64-mingw32-g++" -O2 -g -c "$sources/game/eng.cpp" -o "../pe/$machine.obj"
  cp "$fixtures/$machine/engpdb.dll" "../pe/$machine-msvc.dll"
  python3 "$here/shrink_pdb.py" "$fixtures/$machine/engpdb.pdb" "../pdb/$machine.pdb"
  python3 "$here/shrink_pdb.py" "$fixtures/$machine/values-pdb-O2.pdb" "../pdb/$machine-values.pdb"
  cp "../pe/$machine"-{5,msvc}.dll "../pdb/$machine.pdb" ../unwind
done
printf '%s\n' 'MODULE windows x86 0123456789ABCDEF0123456789ABCDEF1 a.pdb' 'INFO CODE_ID 123456781000 a.dll' \
  'FILE 0 a.c' 'INLINE_ORIGIN 0 g()' 'FUNC 10 20 0 f(int)' 'INLINE 0 3 0 0 14 4' '10 20 7 0' 'PUBLIC 40 0 h' \
  "STACK WIN 4 10 20 1 0 0 0 8 0 1 \$T0 .raSearch = \$eip \$T0 ^ = \$esp \$T0 4 + =" >../pdb/a.sym

small=(-O2 -fPIC -shared -nostartfiles "-Wl,-z,noseparate-code,-z,max-page-size=16,-z,norelro")
g++ "${small[@]}" -g "-Wl,--version-script=$sources/library.map" "$sources/library.cpp" -o ../elf/gcc.so
clang++-19 "${small[@]}" -g -fdeclspec -Wno-ignored-attributes "$sources/game/eng.cpp" -o ../elf/clang.so
gcc "${small[@]}" -g -gz "$sources/native_stack.c" -o ../elf/compressed.so
gcc "${small[@]}" -g -gsplit-dwarf "$sources/native_stack.c" -o ../elf/split.so
for compiler in gcc 'gcc -m32' 'gcc -fcf-protection -Wl,-z,ibtplt' arm-linux-gnueabihf-gcc aarch64-linux-gnu-gcc; do
  $compiler "${small[@]}" "$sources/plt.c" -o "../elf/plt-${compiler// /}.so"
done
cp ../elf/{compressed,plt-gcc-m32}.so ../unwind

# The module for logs and indexes
cp ../pe/x86_64-5.dll ../eng.dll
"$symres" index ../eng.dll >/dev/null
tail -c +$((1024 + 8 + 1)) cache/indexes/*/eng.dll >../index/tables

gcc -O2 -g -nostdlib -static -xc - -o still <<<'void _start(void) { __builtin_trap(); }'
gdb -nx -batch -ex 'unset environment' -ex run -ex 'gcore ../dump/core' ./still >/dev/null 2>&1
"$here/../../tools/wine-prefix.sh" make "$WINEPREFIX"
trap '"$here/../../tools/wine-prefix.sh" remove "$WINEPREFIX"' EXIT
for machine in x86_64 i686; do
  cp "$fixtures/$machine"/{chain.exe,dwarf.dll,pdb.*,stripped.dll,game.exe,eng.dll} .
  wine chain.exe dump >/dev/null && mv chain.dmp "../dump/$machine.dmp"
  WINEDEBUG=+pid,+loaddll,+seh,+unwind wine chain.exe direct >log 2>&1 </dev/null || true
  split --line-bytes=3000 <(tail -n 400 log) "../log/$machine-"
done
printf '%s\n' 'eng.dll+0x1010' '#1  0x00007f0011223344 n/a (libc.so.6 + 0x23344)' \
  '0024:Call KERNEL32.Sleep(00000001) ret=140001010' '0x00007FF6A1B21010 (eng) (function-name not available)' \
  '[Callstack] 0x00007ff6a1b21010 eng.dll!UnknownFunction []' 'Proton: 1700000000 proton-8.0-4' >../log/others
# These are the headings and frames of the crash handlers' reports, and the causes that Wine gives in words.
csplit -sz -f ../log/handler- - '/^$/' '{*}' <<'END'
Unhandled exception "EXCEPTION_ACCESS_VIOLATION" at 0x180001010 eng.dll+0001010
PROBABLE CALL STACK:
  [0] 0x180001010 eng.dll+0001010 mov rax, [rcx] | E:\a.cpp:9 A::b

Unhandled native exception occurred at eng.dll+1010
Code: C0000005
Parameters: 0, 38
Call Stack
  [0] eng.dll+1010 (f+0x9)
}

#  EXCEPTION_ACCESS_VIOLATION (0xc0000005) at pc=0x0000000180001010, pid=4, tid=8
Native frames: (C=native code)
C  [eng.dll+0x1010]  f+0x1
Java frames: (j=interpreted)
j  a.B.c()V+57

CrashHandlerException: Program crashed with signal 11
[1] 180001010 (eng.dll+1010) - A::b (a.cpp:3)

game.exe caused an Access Violation at location 0000000180001010 in module eng.dll Reading from location 0.
AddrPC           Params
0000000180001010 0000000000000000 0000000000000000 0000000000000000  eng.dll!f+0x1d  [a.c @ 12]

Summary: crash by failed assertion: a > 0, at a.c:3 (thread 015c of game.exe)
  #0 win64 0x180001010  eng.dll!sub_1000+0x10
  #1 win64 0x180001020  peek at a.c:2 [inlined]
                        eng.dll!weave+0x3 at a.c:5

thread 'main' panicked at a.rs:8:2:
no slot
stack backtrace:
   0:        0x180001010 - a::b::h0123456789abcdef
             at a.rs:8:2

Exception 0xc0000005 0x0 0x8 0x180001010
panic: no slot
main.load(0x1)
  C:/a.go:12 +0x3e

Unhandled exception. System.Exception: no slot
   at A.B() in C:\a.cs:line 4
0024:err:eventlog:ReportEventW L"Exception Info: System.Exception: \"a\"\r\n"

(1a40.22c8): Access violation - code c0000005 (!!! second chance !!!)
 # Child-SP          RetAddr               Call Site
00 000000c4`1b2ff5a0 00000001`80001020     eng+0x1010
01 000000c4`1b2ff5f0 00000000`00000000     eng!f+0x9e [a.cpp @ 40]

Crash reason:  EXCEPTION_ACCESS_VIOLATION_READ
Crash address: 0x14
Thread 0 (crashed)
 0  eng.dll + 0x1010
 1  eng.dll!f [a.cpp : 88 + 0x5]

Assertion failed: a < b [File:a.cpp] [Line: 2]
<PCallStack>eng 0x0000000180000000 + 1010 eng 0x0000000180000000 + 1020</PCallStack>

0024:err:module:import_dll Library a.dll (which is needed by L"C:\\b.exe") not found
0024:err:module:loader_init Importing dlls for L"C:\\b.exe" failed, status c0000135
0024:err:module:loader_init "a.dll" failed to initialize, aborting
0024:err:module:loader_init Initializing dlls for L"C:\\b.exe" failed, status c0000005

0024:trace:seh:handle_syscall_fault code=c0000005 flags=0 addr=0x7f0011223344 ip=7f0011223344 tid=0024
0024:warn:seh:handle_syscall_fault backtrace: --- Exception 0xc0000005 at 0x7f0011223344: /a.so + 0x23344.
0024:err:msvcrt:_wassert (L"!status && \"vkQueueSubmit\"",L"winevulkan/loader_thunks.c",52)
0024:err:sync:RtlpWaitForCriticalSection section 7BC6A380 "a" wait timed out in thread 0024, blocked by 0028, retrying (60 sec)

info:  DXVK: v2.5
info:  Example GPU:
info:    Driver : examplevk 1.0
err:   DxvkSubmissionQueue: Command submission failed: VK_ERROR_DEVICE_LOST
END
printf '%s\n' 'a 7 1.000001: PERF_RECORD_MMAP -1/0: [0xffffffff81000000(0x100) @ 0xffffffff81000000]: x [kernel.kallsyms]_text' \
  "a 7 1.000001: PERF_RECORD_MMAP2 7/7: [0x10000(0x1000) @ 0 fe:00 0 0]: rwxp ${PWD%/*}/eng.dll" \
  'a 7 1.000001: PERF_RECORD_FORK(8:8):(7:7)' 'a 7 1.000001: PERF_RECORD_COMM exec: b:9/9' 'a b 7/8 [001] 1.000002: 25 cycles:u:' \
  $'\t 11010 [unknown] (/tmp/perf-7.map)' $'\t'" 410 f+0x1 (${PWD%/*}/eng.dll)" \
  ' a 7 1.000003: 1 e: ffffffff81000010 g+0x1 ([kernel.kallsyms])' 'ffffffff81000000 T _text' \
  $'ffffffffc0000000 t f\t[m]' 'm 4096 0 - Live 0xffffffffc0000000' '1000 20 Jit:Method ()' >../log/perf
perf record -N -q -e cpu-clock:u -F 2000 --call-graph dwarf,256 -o ../log/recording true
gzip <../log/others >../log/others.gz
printf '\2\0\0\0\3\0\0\0run\1\0\0\0x\1\0\0\0\5\0\0\0alive' >../protocol/two
number=0
# shellcheck disable=SC2016
for name in _ZN3eng3sumIJidEEEvRKSt6vectorIS_SaIS_EEDpT_ '?sum@?$A@V?$B@H@x@@V12@@eng@@YAHAEBUMesh@1@0@Z' \
  _RINvCs15kBYyAo9fc_7mycrate7exampleNtB2_1SE '_ZN4core3ptr23drop_in_place$LT$u8$GT$17h0123456789abcdefE' \
  '??_R2A@@8' '??_C@_02ABCDEFGH@hi?$AA@' _draw@8; do
  number=$((number + 1))
  printf %s "$name" >"../name/$number"
done
