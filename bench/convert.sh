#!/usr/bin/env bash
# `convert --plain` beside the Python converter, and beside libotf2 merely reading.
# Usage: bench/convert.sh [reference|reading|growth]...; the first two by default.
# shellcheck source=bench/lib.sh
source "$(dirname "$0")/lib.sh"

# convert TRACE FLAG...: replacing an older output would time its removal too.
convert() {
    PREPARE="rm -f out.pv3dbin" measure "$RANKSCOPE" convert "$@" --plain -o out
    rm out.pv3dbin
}

python_converter() {
    measure /usr/bin/python3 -B "$SHARED/reference/otf2_to_pv3d.py" "$1" --output theirs
}

null_read() {
    measure "$SHARED/tools/otf2-null-read" "$1/traces.otf2"
}

reference() {
    ln -s "$(shared_trace grid576)" grid576
    take_turns "RUNS=1 python_converter grid576" "RUNS=9 convert grid576"
    result "Converting grid576: times less CPU than the Python converter" \
        "$(ratio "${CPUS[0]}" "${CPUS[1]}") (${CPUS[1]} s against ${CPUS[0]} s)" "at least 100"
}

reading() {
    local name two
    for name in g20m g100m; do
        ln -s "$(generated_trace $name)" $name
        take_turns "convert $name --workers 2" "null_read $name" "convert $name --workers 1" \
            "convert $name --workers 2 --memory 256M"
        two=${WALLS[0]}
        result "Converting $name on two workers: wall time against otf2-null-read" \
            "$(ratio "$two" "${WALLS[1]}") ($two s against ${WALLS[1]} s; ${RSSES[0]} MiB)" "at most 1"
        result "Converting $name: two workers against one" \
            "$(ratio "${WALLS[2]}" "$two") times as fast" "at least 1.7"
        result "Converting $name with --memory 256M: wall time against the default" \
            "$(ratio "${WALLS[3]}" "$two") (${WALLS[3]} s; ${RSSES[3]} MiB)" "at most 1.5, within 256 MiB"
    done
}

# tenfold WHAT "RANKS ITERATIONS" "RANKS ITERATIONS"
tenfold() {
    ln -sfn "$(generated_trace "g${2/ /x}" "$2")" small
    ln -sfn "$(generated_trace "g${3/ /x}" "$3")" large
    take_turns "convert small --workers 2" "convert large --workers 2"
    result "Converting ten times the $1: wall time" \
        "$(ratio "${WALLS[1]}" "${WALLS[0]}") (${WALLS[1]} s against ${WALLS[0]} s; CPU time $(ratio "${CPUS[1]}" "${CPUS[0]}"))" \
        "at most 12"
}

growth() {
    tenfold events "400 350" "400 3500"
    tenfold ranks "400 350" "4000 350"
}

[ $# -gt 0 ] || set -- reference reading
for part; do
    case $part in
    reference | reading | growth) "$part" ;;
    *) echo "usage: $0 [reference|reading|growth]..." >&2 && exit 2 ;;
    esac
done
