#!/usr/bin/env bash
# What `record --trace` costs, beside EZTrace, and Score-P if it is on the PATH. One rank of Open MPI.
# archive.sh measures finishing.
source "$(dirname "$0")/lib.sh"
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader
export OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1
CALLS=900000 # in a run of tracer_calls.c

cmake --build "$BUILD" --target raw_dump >/dev/null
mpi=(mpirun.openmpi -n 1 --bind-to none)
ours=("$RANKSCOPE" record -q --trace -o run --)
mpicc.openmpi -O2 -g -o calls "$SOURCE/bench/tracer_calls.c"
! command -v scorep >/dev/null || scorep --nocompiler mpicc.openmpi -O2 -g -o calls-scorep "$SOURCE/bench/tracer_calls.c"

# note FILE COMMAND...: appends the figure that it prints.
note() {
    rm -rf run calls_trace scorep-*
    "${mpi[@]}" "${@:2}" 2>&1 | awk '$1 == "ns" { print $2 }' >>"$1"
}

least() {
    sort -g "$1" | sed -n 1p
}

added() {
    awk -v with="$(least "$1")" -v bare="$(least "bare.${1#*.}")" 'BEGIN { printf "%.1f", with - bare }'
}

# The kinds take turns, so that a busy spell touches all of them.
for ((run = 0; run < RUNS; run++)); do
    for kind in call poll; do
        argument=${kind#call}
        note bare.$kind ./calls ${argument:+"$argument"}
        note ours.$kind "${ours[@]}" ./calls ${argument:+"$argument"}
        note eztrace.$kind eztrace -t openmpi ./calls ${argument:+"$argument"}
        [ ! -f calls-scorep ] || note scorep.$kind env SCOREP_ENABLE_TRACING=1 SCOREP_ENABLE_PROFILING=0 \
            SCOREP_TOTAL_MEMORY=200M ./calls-scorep ${argument:+"$argument"}
    done
done
declare -A targets=([call]=0.4 [poll]=0.1)
for kind in call poll; do
    result "An MPI $kind, added: rankscope with its path; EZTrace without" "$(added ours.$kind) ns; $(added eztrace.$kind) ns"
    result "An MPI $kind, as a share of EZTrace's" "$(ratio "$(added ours.$kind)" "$(added eztrace.$kind)")" "at most ${targets[$kind]}"
    [ ! -f scorep.$kind ] || result "An MPI $kind, added by Score-P" "$(added scorep.$kind) ns"
done

# raw COMMAND...: leaves the trace raw, as a rank does that cannot know whether it is the last.
raw() {
    rm -rf run
    ALPS_APP_PE=0 "${ours[@]}" env -u ALPS_APP_PE "$@" >/dev/null
}

raw_bytes() {
    cat run/raw/*.defs run/raw/*.[0-9] | wc -c
}

raw "${mpi[@]}" ./calls
result "Bytes a call on disk, in that loop" "$(ratio "$(raw_bytes)" $CALLS)" "at most 4"

# report_bytes WHAT COMMAND...: on two ranks. A folded poll counts as one call.
report_bytes() {
    raw mpirun.openmpi -n 2 --oversubscribe "${@:2}"
    local calls
    calls=$("$BUILD/tests/record/raw_dump" run | awk -F '\t' '$4 ~ /^MPI_/ && $3 !~ /_DONE/' | wc -l)
    result "Bytes a call on disk, with samples: $1, $calls calls" "$(ratio "$(raw_bytes)" "$calls")" "at most 4"
}

# slowdown NAME AWK_PROGRAM COMMAND...: by the time that the program itself reports.
slowdown() {
    local turn
    for ((turn = 0; turn < RUNS; turn++)); do
        "${mpi[@]}" "${@:3}" | awk "$2" >>"bare.$1"
        rm -rf run
        "${mpi[@]}" "${ours[@]}" "${@:3}" | awk "$2" >>"ours.$1"
    done
    result "$1, slower by" "$(awk -v a="$(least "ours.$1")" -v b="$(least "bare.$1")" \
        'BEGIN { printf "%.1f%%", 100 * (a - b) / b }')" "at most 2%"
}

# shellcheck disable=SC2016
if command -v lmp >/dev/null; then
    printf '%s\n' 'lattice fcc 0.8442' 'region box block 0 10 0 10 0 10' 'create_box 1 box' \
        'create_atoms 1 box' 'mass 1 1.0' 'velocity all create 1.44 87287' 'pair_style lj/cut 2.5' \
        'pair_coeff 1 1 1.0 1.0' 'fix 1 all nve' 'run 1200' >melt.in
    slowdown LAMMPS '/^Loop time/ { print $4 }' lmp -log none -in melt.in
    report_bytes LAMMPS lmp -log none -in melt.in
fi

# shellcheck disable=SC2016
if command -v hpcc >/dev/null; then
    sed -E 's/^[0-9]+( +[PQ]s)/1\1/; s/^[0-9]+( +Ns)/1000\1/' /usr/share/doc/hpcc/examples/_hpccinf.txt >hpccinf.txt
    slowdown HPCC '{ print $2 - $1 }' bash -c 'start=$EPOCHREALTIME; hpcc; echo "$start $EPOCHREALTIME"'
    sed -i -E 's/^1( +Qs)/2\1/' hpccinf.txt
    report_bytes HPCC hpcc
fi
