#!/bin/bash
# labels: once
# Score-P runs with planted causes: the first findings, and the waits that Scalasca finds there too.
source "$(dirname "$0")/../support/lib.sh"
need_shared
cases=$SHARED/cases/mpi

expect 0 "$SHARED/tools/score-cases" "$RANKSCOPE" "$cases"
contains stdout "29 of 29 right"

declare -A ours=([mpi_latesender]=late_sender [mpi_wait_nxn]=nxn [mpi_finalize_wait]=finalize
    [mpi_latebroadcast]=late_broadcast [omp_ibarrier_wait]=omp_barrier
    [omp_lock_contention_critical]=thread_lock)
compared=0
while IFS=$'\t' read -r name kind item seconds; do
    [[ $kind == wait && ${ours[$item]:-} ]] || continue
    if [ ! -d "$name" ]; then
        tar xf "$cases/traces/$name.tar.xz"
        "$RANKSCOPE" report --json "$name" >"$name.json"
    fi
    # Scalasca's figures have four decimals.
    holds "$name.json" ".waits_s.${ours[$item]} - $seconds | fabs <= 0.0001"
    compared=$((compared + 1))
done <"$cases/scalasca.tsv"
[ "$compared" -ge 40 ] || fail "only $compared waits were compared"
