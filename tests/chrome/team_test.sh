#!/usr/bin/env bash
# labels: once
# rankscope-mpi gives the same bytes as one process does.
source "$(dirname "$0")/lib.sh"
mpi=$BUILD/rankscope-mpi
[ -x "$mpi" ] || skip "rankscope-mpi was not built"

job run cause=prepare skew=-900000
expect 0 mpirun -n 3 "$mpi" report --json run
holds stdout '.findings[0].region == "prepare" and (.gpus | length) == 4'
"$RANKSCOPE" report --json run | cmp - stdout

expect 0 mpirun -n 3 "$mpi" convert -q run -o shared.pv3dbin
"$RANKSCOPE" convert -q run -o alone.pv3dbin
cmp alone.pv3dbin shared.pv3dbin
