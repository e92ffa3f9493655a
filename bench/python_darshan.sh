#!/usr/bin/env bash
# The POSIX module of a 2,048-rank log as DataFrames, beside PyDarshan if Python can import it.
# shellcheck source=bench/lib.sh
source "$(dirname "$0")/lib.sh"
cmake --build "$BUILD" --target rankscope_shared >/dev/null
export RANKSCOPE_LIBRARY=$BUILD/librankscope.so
python=${PYTHON:-/usr/bin/python3}
log=$SHARED/data/darshan/logs/badost.darshan

# milliseconds PACKAGE EXPRESSION: the least CPU time of a first call, without the imports.
milliseconds() {
    local run
    for ((run = 0; run < RUNS + 2; run++)); do
        "$python" -c "
import sys, time, pandas, $1 as darshan
log, start = sys.argv[1], time.process_time()
$2
print(f'{1000 * (time.process_time() - start):.1f}')" "$log"
    done | sort -n | head -n 1
}

report='darshan.DarshanReport(log).records["POSIX"].to_df()'
theirs=""
if "$python" -c 'import darshan, sys; sys.exit("rankscope" in sys.modules)' 2>/dev/null; then
    theirs=$(milliseconds darshan "$report")
fi

row() {
    local ours
    ours=$(PYTHONPATH=$SOURCE/python milliseconds rankscope.darshan "$2")
    result "$1" "$ours ms${theirs:+; $(ratio "$theirs" "$ours") times as fast as PyDarshan ($theirs ms)}" "$3"
}

row "POSIX of badost as a DataFrame, read_module" 'darshan.read_module(log, "POSIX")' "10 times as fast"
row "the same through DarshanReport" "$report" ""
