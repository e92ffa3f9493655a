#!/usr/bin/env bash
# CPU time of `report --html` on Darshan logs: beside zlib inflating the same log, and beside
# PyDarshan's summary if $PYDARSHAN_PYTHON (default: python3) has the real one.
# shellcheck source=bench/lib.sh
source "$(dirname "$0")/lib.sh"
cmake --build "$BUILD" --target darshan_read >/dev/null
python=${PYDARSHAN_PYTHON:-python3}

# The compatibility package has this name too, but draws no figures.
has_pydarshan=false
if "$python" -c 'import darshan.cli.summary, matplotlib' 2>/dev/null; then has_pydarshan=true; fi

for name in rel-x86-3.5.0 imbalanced-io e3sm-heatmap badost openpmd-1024 openpmd-384; do
    log=$SHARED/data/darshan/logs/$name.darshan
    measure "$BUILD/darshan_read" zlib "$log"
    zlib=$CPU
    measure "$RANKSCOPE" report "$log" --html page.html
    ours=$CPU
    figure="$ours s of CPU, $RSS MiB; $(ratio "$ours" "$zlib") times zlib"
    if $has_pydarshan; then
        RUNS=1 measure "$python" -m darshan summary "$log" --output theirs.html
        figure+="; $(ratio "$CPU" "$ours") times less than PyDarshan ($CPU s)"
    fi
    result "report --html, $name" "$figure" "100 times less than PyDarshan"
done
