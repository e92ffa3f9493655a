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

reference() {
    local trace theirs
    trace=$(shared_trace grid576)
    RUNS=1 measure /usr/bin/python3 -B "$SHARED/reference/otf2_to_pv3d.py" "$trace" --output theirs
    theirs=$CPU
    RUNS=9 convert "$trace"
    result "Converting grid576: times less CPU than the Python converter" \
        "$(ratio "$theirs" "$CPU") ($CPU s against $theirs s)" "at least 100"
}

reading() {
    local name trace theirs two
    for name in g20m g100m; do
        trace=$(generated_trace "$name")
        RUNS=2 measure "$SHARED/tools/otf2-null-read" "$trace/traces.otf2"
        theirs=$WALL
        convert "$trace" --workers 2
        two=$WALL
        result "Converting $name on two workers: wall time against otf2-null-read" \
            "$(ratio "$two" "$theirs") ($two s against $theirs s; $RSS MiB)" "at most 1"
        RUNS=2 convert "$trace" --workers 1
        result "Converting $name: two workers against one" "$(ratio "$WALL" "$two") times as fast" \
            "at least 1.7"
    done
    RUNS=2 convert "$trace" --workers 2 --memory 256M
    result "Converting $name with --memory 256M: wall time against the default" \
        "$(ratio "$WALL" "$two") ($WALL s; $RSS MiB)" "at most 1.5, within 256 MiB"
}

# tenfold WHAT "RANKS ITERATIONS" "RANKS ITERATIONS"
tenfold() {
    local small small_cpu
    convert "$(generated_trace "g${2/ /x}" "$2")" --workers 2
    small=$WALL small_cpu=$CPU
    convert "$(generated_trace "g${3/ /x}" "$3")" --workers 2
    result "Converting ten times the $1: wall time" \
        "$(ratio "$WALL" "$small") ($WALL s against $small s; CPU time $(ratio "$CPU" "$small_cpu"))" \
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
