#!/bin/bash
# The full report of a trace on two threads, beside reading it through libotf2 on one.
source "$(dirname "$0")/lib.sh"

# report TRACE [OPTION...]
report() {
    measure "$RANKSCOPE" report --workers 2 --memory 1G "$@"
}

# beside_libotf2 NAME LABEL
beside_libotf2() {
    local trace baseline
    trace=$(generated_trace "$1")
    measure "$SHARED/tools/otf2-null-read" "$trace/traces.otf2"
    baseline=$WALL
    report "$trace"
    result "report, $2: time against otf2-null-read" \
        "$(ratio "$WALL" "$baseline") ($WALL s, $CPU s of CPU; $baseline s)" "at most 2"
    result "report, $2: memory under --memory 1G" "$RSS MiB" "at most 1024"
}

# growth WHAT NAME SHAPE NAME SHAPE
growth() {
    local before
    report "$(generated_trace "$2" "$3")"
    before=$WALL
    report "$(generated_trace "$4" "$5")"
    result "report, ten times the $1" "$(ratio "$WALL" "$before") ($before s, then $WALL s)" "at most 12"
}

beside_libotf2 g20m "20 M events on 64 ranks"
RUNS=2 beside_libotf2 g100m "104 M events on 4,096 ranks"
growth events g2m "64 860" g20m "64 8600"
growth ranks r640 "640 30" r6400 "6400 30"

report "$(generated_trace g20m)" --memory 64M
result "report, 20 M events under --memory 64M" "$RSS MiB, $WALL s" "at most 64 MiB"

report "$(generated_trace r65k)" --html page.html
result "report, 65,536 ranks" "$WALL s, $RSS MiB"
result "report, 65,536 ranks: HTML page" "$(ratio "$(stat -c %s page.html)" 1000000) MB" "under 5"
