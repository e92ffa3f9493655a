#!/bin/bash
# How often the first findings are right: on Score-P's traces, and on programs recorded here.
source "$(dirname "$0")/lib.sh"

# score LABEL ARGUMENT...
score() {
    "$SHARED/tools/score-cases" "${@:2}" >scores || grep -v 'right$' scores >&2
    result "$1" "$(tail -n 1 scores)"
}

# score-cases knows only Open MPI's commands, so MPICH's get their names.
use_mpich() {
    local tool
    mkdir mpich
    for tool in mpicc mpicxx mpif90; do
        printf '#!/bin/sh\nexec %s.mpich -w "$@"\n' $tool >mpich/$tool.openmpi
    done
    # shellcheck disable=SC2016
    printf '#!/bin/sh\nwhile [ "$1" != -n ]; do shift; done\nexec mpirun.mpich "$@"\n' >mpich/mpirun.openmpi
    chmod +x mpich/*
    PATH=$PWD/mpich:$PATH
}

score "planted causes, Score-P's traces" "$RANKSCOPE" "$SHARED/cases/mpi"
for family in "Open MPI" MPICH; do
    [ "$family" != MPICH ] || use_mpich
    score "the same programs, recorded with $family" --record "$RANKSCOPE" "$SHARED/cases/mpi"
    score "others in C, C++ and Fortran, recorded with $family" --record "$RANKSCOPE" "$SOURCE/bench/causes"
done
