#!/bin/bash
# labels: once
# One trace gives one report: from its PV3D file, and from any number of processes.
source "$(dirname "$0")/../support/lib.sh"

figures() {
    "$@" --json | jq 'del(.title)'
}

# same TRACE PROCESS_COUNTS [OPTION...]
same() {
    local trace=$1 counts=$2 count
    shift 2
    figures "$RANKSCOPE" report "$trace" "$@" >alone.json
    holds alone.json '.waiting_s > 0'
    "$RANKSCOPE" convert "$trace" -o trace.pv3dbin >/dev/null
    figures "$RANKSCOPE" report trace.pv3dbin "$@" | diff alone.json -
    [ -x "$BUILD/rankscope-mpi" ] || return 0
    for count in $counts; do
        figures mpirun -n "$count" "$BUILD/rankscope-mpi" report "$trace" "$@" | diff alone.json -
    done
}

"$RANKSCOPE" demo run >/dev/null
same run "1 2 3 8"
same run 3 --begin 10ms --end 30ms --ranks 90-140 --memory 16M

for name in partdiff-hybrid thread-multiple eztrace-lammps; do
    shared_trace $name
done
same partdiff-hybrid 3
same thread-multiple 2
same eztrace-lammps 5
