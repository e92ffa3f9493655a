#!/bin/bash
# How the report of a trace grows with events and ranks. bench/defaults.sh has it beside libotf2.
source "$(dirname "$0")/lib.sh"

# report TRACE [OPTION...]
report() {
    measure "$RANKSCOPE" report --workers 2 --memory 1G "$@"
}

# growth WHAT NAME SHAPE NAME SHAPE
growth() {
    local before
    report "$(generated_trace "$2" "$3")"
    before=$WALL
    report "$(generated_trace "$4" "$5")"
    result "report, ten times the $1" "$(ratio "$WALL" "$before") ($before s, then $WALL s)" "at most 12"
}

growth events g2m "64 860" g20m "64 8600"
growth ranks r640 "640 30" r6400 "6400 30"

report "$(generated_trace g20m)" --memory 64M
result "report, 20 M events under --memory 64M" "$RSS MiB, $WALL s" "at most 64 MiB"

report "$(generated_trace r65k)" --html page.html
result "report, 65,536 ranks" "$WALL s, $RSS MiB"
result "report, 65,536 ranks: HTML page" "$(ratio "$(stat -c %s page.html)" 1000000) MB" "under 5"
