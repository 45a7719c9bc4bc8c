#!/usr/bin/env bash
# fuzz.sh SECONDS [TARGET...]: runs each target for that long, one per core. What it learns and finds stays in
# build/fuzz.
set -euo pipefail
cd "$(dirname "$0")/../build/fuzz"
seconds=$1
shift
[ $# -gt 0 ] || set -- pe elf pdb unwind dump log index protocol name
[ -e seeds/done ] || { rm -rf seeds && ../../tests/fuzz/seeds.sh ../default seeds && touch seeds/done; }

run_target() {
  mkdir -p "corpus/$2" findings
  # LLVM is not instrumented, and its share of a container would be reported.
  if SYMRES_FUZZ_TARGET=$2 SYMRES_FUZZ_MODULE=$PWD/seeds/eng.dll SYMRES_CACHE=$PWD/cache WINEPREFIX=/nonexistent \
    ASAN_OPTIONS=detect_container_overflow=0:quarantine_size_mb=32 tests/fuzz/symres_fuzz "-max_total_time=$1" \
    -timeout=10 -rss_limit_mb=2048 "-artifact_prefix=findings/$2-" "corpus/$2" "seeds/$2" >"$2.log" 2>&1; then
    echo "$2: $(tail -n 1 "$2.log")"
  else
    echo "$2: FAILED; see $PWD/$2.log"
    return 1
  fi
}
export -f run_target
printf '%s\n' "$@" | xargs -P "$(nproc)" -n 1 bash -c 'run_target "$@"' - "$seconds"
