#!/usr/bin/env bash
# Reading the shared traces of more than 100,000 events from Python, beside OTF2's own package, which
# cannot open apex-missing-file. Times run from opening the trace to the last event, without starting
# Python and importing; memory is the whole process's.
# shellcheck source=bench/lib.sh
source "$(dirname "$0")/lib.sh"
export RANKSCOPE_LIBRARY=$BUILD/librankscope.so

# timed PYTHONPATH IMPORTS STATEMENTS: sets TIME to the least seconds of the statements, and RSS.
timed() {
    rm -f seconds
    PYTHONPATH=$1 measure /usr/bin/python3 -c "$2
import sys, time
start = time.perf_counter()
$3
print('%.4f' % (time.perf_counter() - start), file=open('seconds', 'a'))" "$anchor"
    TIME=$(sort -n seconds | head -n 1)
}

# against WHAT TARGET: the last time beside the original's.
against() {
    result "$1, speed against python3-otf2" \
        "$(ratio "$their_time" "$TIME") ($TIME s against $their_time s)" "${2:-}"
}

loop='with otf2.reader.open(sys.argv[1]) as trace:
    for location, event in trace.events: pass'
for name in partdiff-hybrid apex-hpx grid576; do
    anchor=$(echo "$(shared_trace $name)"/*.otf2)
    timed "" "import otf2" "$loop"
    their_time=$TIME their_rss=$RSS
    timed "$SOURCE/python:$SOURCE/python/compat" "import otf2" "$loop"
    against "Iterating over $name" "at least 12"
done
result "Its memory against python3-otf2" \
    "$(ratio "$RSS" "$their_rss") ($RSS MiB against $their_rss MiB)" "at most 0.2"

opening() {
    timed "$SOURCE/python" "from rankscope import open_trace" "$1"
}
opening "open_trace(sys.argv[1], raw_clocks=True)"
against "open_trace on grid576 with raw_clocks" "at least 100"
opening "open_trace(sys.argv[1])"
against "open_trace on grid576"
opening "trace = open_trace(sys.argv[1]); trace.waits; trace.time_profile()"
against "The same with its waits, critical path and profile"
