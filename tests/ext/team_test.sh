#!/bin/bash
# Several processes write the same bytes as one. labels: once
# shellcheck source=tests/support/lib.sh
source "$(dirname "$0")/../support/lib.sh"

[ -x "$BUILD/rankscope-mpi" ] || skip "built without MPI"

same_bytes() {
    local trace=$1 processes
    shift
    "$RANKSCOPE" convert "$trace" -o out.pv3dbin --quiet
    mv out.pv3dbin alone.pv3dbin
    for processes in "$@"; do
        expect 0 mpirun --mca btl self,vader -n "$processes" "$BUILD/rankscope-mpi" convert "$trace" \
            -o out.pv3dbin --quiet
        cmp alone.pv3dbin out.pv3dbin
    done
}

"$RANKSCOPE" demo demo >/dev/null
same_bytes demo 2 3
shared_trace hip-mi300
same_bytes hip-mi300 4
