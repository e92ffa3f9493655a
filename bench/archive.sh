#!/usr/bin/env bash
# What finishing a recording costs, and how close its sampled shares come to the program's own.
source "$(dirname "$0")/lib.sh"
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
export OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader OMPI_MCA_oob_tcp_if_include=lo

mpicc.openmpi -O2 -g -o loop "$SOURCE/bench/archive_loop.c"

# A rank whose launcher does not tell the job's size leaves the raw trace.
calls=6000000
ALPS_APP_PE=0 "$RANKSCOPE" record -q --trace --trace-memory 1G -o raw -- \
    env -u ALPS_APP_PE mpirun.openmpi -n 1 ./loop calls $calls
rm -rf raw/raw/parts
PREPARE='rm -rf run; cp -r raw run' measure "$RANKSCOPE" record -q --recover run
result "Finishing a recording, CPU per MPI call" "$(ratio "${CPU}e9" $calls) ns" "at most 100 ns"
result "Its archive, per MPI call" "$(ratio "$(du -sb run/traces | cut -f 1)" $calls) bytes"

for step in 20 1000 6000 50000; do
    known=$(mpirun.openmpi -n 1 "$RANKSCOPE" record -q --trace -o "steps$step" -- ./loop shares $step)
    error=$("$RANKSCOPE" report --json "steps$step" | jq --argjson known "$known" '
        [.regions[] | {(.name): .inclusive_s}] | add
        | .first_part / (.first_part + .second_part) - $known | fabs * 1000 | round / 10')
    result "Error of a sampled share in 8 s, with an MPI call every $step us" "$error points" \
        "at most 3 points"
done
