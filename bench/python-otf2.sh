#!/usr/bin/env bash
# Reading the shared traces of more than 100,000 events from Python, beside OTF2's own package, which
# cannot open apex-missing-file. Times run from opening the trace to the last event, without starting
# Python and importing; memory is the whole process's. On a busy machine only the rows of CPU time count:
# the script's own thread is what it waits for when a second core is free to read ahead.
# shellcheck source=bench/lib.sh
source "$(dirname "$0")/lib.sh"
export RANKSCOPE_LIBRARY=$BUILD/librankscope.so

# timed PYTHONPATH IMPORTS STATEMENTS: sets RSS, and the least seconds of the statements: TIME by the
# clock, OWN_CPU of their thread and ALL_CPU of the process.
timed() {
    rm -f seconds
    PYTHONPATH=$1 measure /usr/bin/python3 -c "$2
import sys, time
clocks = time.perf_counter, time.thread_time, time.process_time
starts = [clock() for clock in clocks]
$3
print(*('%.4f' % (clock() - start) for clock, start in zip(clocks, starts)), file=open('seconds', 'a'))" "$anchor"
    TIME=$(least 1) OWN_CPU=$(least 2) ALL_CPU=$(least 3)
}

least() {
    cut -d ' ' -f "$1" seconds | sort -n | sed -n 1p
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
    their_time=$TIME their_cpu=$ALL_CPU their_rss=$RSS
    timed "$SOURCE/python:$SOURCE/python/compat" "import otf2" "$loop"
    against "Iterating over $name" "at least 12"
    result "The same in CPU time of the script's thread" "$(ratio "$their_cpu" "$OWN_CPU")"
    result "The same in CPU time of all threads" "$(ratio "$their_cpu" "$ALL_CPU")"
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
