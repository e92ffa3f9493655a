#!/usr/bin/env bash
# labels: once
# From a program with a planted cause to the first finding, for one case of each kind of recording.
source "$(dirname "$0")/lib.sh"

need_shared
command -v mpicc.openmpi >/dev/null || skip "Open MPI is not installed"
"$SHARED/tools/score-cases" --record "$RANKSCOPE" "$SHARED/cases/mpi" halo poll-backoff omp-loop
"$SHARED/tools/score-cases" --record "$RANKSCOPE" "$SOURCE/bench/causes" futures lockstep
