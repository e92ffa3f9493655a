#!/usr/bin/env bash
# labels: once
# The same bytes within a small memory, with few open files, and from several processes.
# shellcheck source=tests/support/lib.sh
source "$(dirname "$0")/../support/lib.sh"

expect 0 "$RANKSCOPE" demo run
expect 0 "$RANKSCOPE" convert run -o alone --plain --workers 1 --loss-level 0+1+2

# within MIB INPUT
within() (
    ulimit -n 32
    expect 0 /usr/bin/time -f %M -o peak "$RANKSCOPE" convert "$2" -o small --plain --workers 8 \
        --loss-level 0+1+2 --memory "$1M" --tmp . --json
    [ "$(cat peak)" -le $(($1 * 1024)) ] || fail "$(cat peak) KiB resident with --memory $1M"
)
within 20 run
holds stdout '.spilled_bytes > 0'
cmp alone.pv3dbin small.pv3dbin

# Too small a budget is refused with one that is enough.
"$BUILD/darshan_generate" wide.darshan 10000 4
expect 1 "$RANKSCOPE" convert wide.darshan -o small --plain --memory 16M
within "$(sed -nE 's/.*at least --memory ([0-9]+)M.*/\1/p' stderr)" wide.darshan

[ -x "$BUILD/rankscope-mpi" ] || skip "rankscope-mpi was not built"
for processes in 1 2 3 8; do
    expect 0 mpirun -n "$processes" "$BUILD/rankscope-mpi" convert run -o shared --plain \
        --loss-level 0+1+2
    cmp alone.pv3dbin shared.pv3dbin
done

# More processes than locations, with counters, strings, a cut and the text form.
flags=("$SOURCE/tests/data/pv3d/version-3-extensions-1.pv3dbin" --format txt --begin-time 500)
expect 0 "$RANKSCOPE" convert "${flags[@]}" -o alone
expect 0 mpirun -n 3 "$BUILD/rankscope-mpi" convert "${flags[@]}" -o shared
cmp alone.pv3dtxt shared.pv3dtxt
equal "$(find . -name '.rankscope*' -o -name '*.binary')" ""
