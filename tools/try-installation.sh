#!/usr/bin/env bash
# try-installation.sh SYMRES FIXTURES LLDB: the main job as a new user does it, with an installed symres. GDB has to
# know symres already, unless a fourth argument says `setup`.
set -euo pipefail
symres=$1
home=$(mktemp -d)
export HOME=$home WINEDEBUG=-all SYMRES_LLDB=$3
cd "$home"
cp "$2"/x86_64/{game.exe,engpdb.dll,engpdb.pdb} .

# expect TEXT COMMAND...
expect() {
  "${@:2}" >output 2>&1 </dev/null || true
  grep -qwF -- "$1" output || { echo "'${*:2}' did not print '$1':" && cat output && exit 1; }
}

[ "${4:-}" != setup ] || "$symres" setup gdb
"$symres" setup lldb
expect 'engpdb.dll!eng_draw at' gdb -batch -ex 'symres addr -e engpdb.dll engpdb!eng_draw'
expect 'engpdb.dll!eng_draw at' "$3" -b -o 'symres addr -e engpdb.dll engpdb!eng_draw'
expect 'eng::fetch at' "$symres" run game.exe engpdb.dll
expect 'in eng_draw' "$symres" gdb game.exe engpdb.dll -- -batch -ex run -ex bt
expect 'mesh.hpp' "$symres" lldb game.exe engpdb.dll -- -b -o run -o bt -o kill
expect 'eng.cpp' "$(dirname "$symres")/../libexec/symres/addr2line" -e engpdb.dll eng_draw+0
"$symres" doctor
rm -rf "$home"
