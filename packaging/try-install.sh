#!/usr/bin/env bash
# Uses an installed rankscope as a new user would, in the current folder.
# Usage: packaging/try-install.sh program PREFIX | c PREFIX | python PYTHON
set -euo pipefail
source=$(cd "$(dirname "$0")/.." && pwd)
examples=$source/examples
export RANKSCOPE_CACHE=$PWD/cache
unset RANKSCOPE_LIBRARY PYTHONPATH

try_program() {
    local rankscope=$1/bin/rankscope url
    rm -rf demo dd.darshan sleep.trace hot.trace torch
    "$rankscope" demo demo
    coproc SERVER { exec "$rankscope" view --no-open --quiet demo; }
    trap 'kill $SERVER_PID' EXIT
    read -r url <&"${SERVER[0]}"
    curl -fsS --noproxy '*' "$url" | grep -i '<script' >/dev/null
    curl -fsS --noproxy '*' -r -8 "${url}data/0.pv3dbin" | grep PV3DEXT1 >/dev/null
    "$rankscope" record --quiet -o dd.darshan -- dd if=/dev/zero of=zeros bs=4096 count=3 status=none
    "$rankscope" report --json dd.darshan | jq -e '.modules.POSIX.bytes_written == 12288' >/dev/null
    "$rankscope" record --quiet --trace -o sleep.trace -- sleep 0.2
    "$rankscope" report --json sleep.trace | jq -e '.total_s >= 0.2' >/dev/null
    # Naming a sampled function takes the unwinder, the symbol reader and the demangler.
    ${CC:-cc} -O1 -g -o hot -xc - <<'PROGRAM'
#include <time.h>
volatile double sum;
__attribute__((noinline)) void _Z8hot_loopv(void) { for (int i = 0; i < 1000000; i++) sum += i; }
int main(void) { while (clock() < CLOCKS_PER_SEC / 4) _Z8hot_loopv(); }
PROGRAM
    "$rankscope" record --quiet --trace -o hot.trace -- ./hot
    "$rankscope" report --json hot.trace | jq -e 'any(.regions[]; .name | startswith("hot_loop"))' >/dev/null

    /usr/bin/python3 -S "$source/tests/chrome/make_job.py" torch ranks=2 cause=loader
    # Without a PATH, so that no other program does the unpacking.
    for packed in torch.tar.{gz,xz}; do
        tar caf "$packed" torch
        PATH=/nowhere "$rankscope" report --json "$packed" |
            jq -e '(.gpus | length) == 2 and .findings[0].id == "data_loader"' >/dev/null
    done
}

try_c() {
    local pc flags
    pc=$(find "$1" -name rankscope.pc)
    read -ra flags < <(PKG_CONFIG_PATH=${pc%/*} pkg-config --cflags --libs rankscope)
    cc -o explain "$examples/explain.c" "${flags[@]}"
    LD_LIBRARY_PATH=${pc%/*}/.. ./explain demo | grep 'Findings' >/dev/null
    rm -rf example
    cmake -S "$examples" -B example -DCMAKE_PREFIX_PATH="$1" >/dev/null
    cmake --build example >/dev/null
    example/explain dd.darshan | grep 'POSIX' >/dev/null
}

try_python() {
    "$1" "$examples/busiest.py" demo | grep 'MPI_' >/dev/null
    "$1" - <<'PROGRAM'
import rankscope
assert rankscope.report("torch.tar.xz")["findings"][0]["id"] == "data_loader"
assert rankscope.report("sleep.trace")["total_s"] >= 0.2
assert len(rankscope.open_trace("demo").waits["cause_location"]) > 0
PROGRAM
}

"try_$1" "$2"
echo "ok: $*"
