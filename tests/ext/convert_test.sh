#!/bin/bash
# The extensions as a user meets them: through convert, info and report.
# shellcheck source=tests/support/lib.sh
source "$(dirname "$0")/../support/lib.sh"

same_report() {
    local code=$1 trace=$2
    expect "$code" "$RANKSCOPE" convert "$trace" -o same.pv3dbin
    expect "$code" "$RANKSCOPE" report "$trace" --json
    local figures='{complete, events, ranks, duration_s, regions, messages, waits_s,
        clock_violations, critical_path, efficiency, delays, unexplained_s}'
    jq "$figures" stdout >original.json
    expect "$code" "$RANKSCOPE" report same.pv3dbin --json
    jq "$figures" stdout >copy.json
    holds copy.json '.events > 0 and (.regions | length) > 0'
    cmp original.json copy.json
}

"$RANKSCOPE" demo demo >/dev/null
same_report 0 demo
equal "$(tail -c 8 same.pv3dbin)" PV3DEXT1
expect 0 "$RANKSCOPE" info same.pv3dbin --check

printf torn | dd of=same.pv3dbin bs=1 seek=$(($(stat -c %s same.pv3dbin) - 50000)) conv=notrunc status=none
"$RANKSCOPE" info same.pv3dbin --check >stdout 2>stderr && fail "a changed file passed --check"
contains stderr "same.pv3dbin is damaged"

expect 0 "$RANKSCOPE" info "$SOURCE/tests/data/extensions-1.pv3dbin" --check

expect 2 "$RANKSCOPE" convert "$SOURCE/tests/data/extensions-1.pv3dbin" -o /dev/null
contains stderr "name an ordinary file"

truncate -s 1000 demo/traces/7.evt
same_report 3 demo
holds copy.json '.complete == false'

for name in partdiff-mpi16 thread-multiple ping-pong-papi eztrace-lammps stencil4d-64; do
    shared_trace "$name"
    same_report 0 "$name"
done
