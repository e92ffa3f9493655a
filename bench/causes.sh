#!/bin/bash
# How often the first findings are right: on Score-P's traces, and on programs recorded here.
source "$(dirname "$0")/lib.sh"

# score LABEL ARGUMENT...
score() {
    "$SHARED/tools/score-cases" "${@:2}" >scores || grep -v 'right$' scores >&2
    result "$1" "$(tail -n 1 scores)"
}

score "planted causes, Score-P's traces" "$RANKSCOPE" "$SHARED/cases/mpi"
score "planted causes, recorded in C, C++ and Fortran" --record "$RANKSCOPE" "$SOURCE/bench/causes"
