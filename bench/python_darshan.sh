#!/usr/bin/env bash
# The POSIX module of a 2,048-rank log as DataFrames, beside PyDarshan if Python can import it.
# shellcheck source=bench/lib.sh
source "$(dirname "$0")/lib.sh"
cmake --build "$BUILD" --target rankscope_shared >/dev/null
export RANKSCOPE_LIBRARY=$BUILD/librankscope.so
python=${PYTHON:-/usr/bin/python3}
log=$SHARED/data/darshan/logs/badost.darshan

# milliseconds PACKAGE EXPRESSION: the CPU time of a first call, without the imports.
milliseconds() {
    "$python" -c "
import sys, time, pandas, $1 as darshan
log, start = sys.argv[1], time.process_time()
$2
print(f'{1000 * (time.process_time() - start):.1f}')" "$log"
}

has_pydarshan=false
if "$python" -c 'import darshan, sys; sys.exit("rankscope" in sys.modules)' 2>/dev/null; then has_pydarshan=true; fi
report='darshan.DarshanReport(log).records["POSIX"].to_df()'
# The kinds take turns, so that a busy spell touches all of them.
for ((run = 0; run < 3 * RUNS; run++)); do
    if $has_pydarshan; then milliseconds darshan "$report" >>theirs; fi
    PYTHONPATH=$SOURCE/python milliseconds rankscope.darshan 'darshan.read_module(log, "POSIX")' >>module
    PYTHONPATH=$SOURCE/python milliseconds rankscope.darshan "$report" >>whole
done

least() {
    sort -n "$1" | sed -n 1p
}

# row WHAT FILE
row() {
    local figure
    figure="$(least "$2") ms"
    if $has_pydarshan; then
        figure+="; $(ratio "$(least theirs)" "$(least "$2")") times as fast as PyDarshan ($(least theirs) ms)"
    fi
    result "$1" "$figure" "10 times as fast"
}

row "POSIX of badost as a DataFrame, read_module" module
row "the same through DarshanReport" whole
