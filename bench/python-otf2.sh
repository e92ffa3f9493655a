#!/usr/bin/env bash
# Reading grid576 from Python, beside OTF2's own package. Times run from opening the trace to the
# last event, without starting Python and importing; memory is the whole process's.
# shellcheck source=bench/lib.sh
source "$(dirname "$0")/lib.sh"
anchor=$(shared_trace grid576)/traces.otf2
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

loop='with otf2.reader.open(sys.argv[1]) as trace:
    for location, event in trace.events: pass'
timed "" "import otf2" "$loop"
their_time=$TIME their_rss=$RSS

timed "$SOURCE/python:$SOURCE/python/compat" "import otf2" "$loop"
result "Iterating over grid576, speed against python3-otf2" \
    "$(ratio "$their_time" "$TIME") ($TIME s against $their_time s)" "at least 10"
result "Its memory against python3-otf2" \
    "$(ratio "$RSS" "$their_rss") ($RSS MiB against $their_rss MiB)" "at most 0.2"

timed "$SOURCE/python" "from rankscope import open_trace" "trace = open_trace(sys.argv[1])"
result "open_trace on grid576, speed against python3-otf2" \
    "$(ratio "$their_time" "$TIME") ($TIME s against $their_time s)" "at least 100"
