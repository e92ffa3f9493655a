#!/usr/bin/env bash
# CPU time of `darshan parse`, `darshan dxt` and plain reading: beside zlib inflating the same log,
# and beside Darshan's own tools if they are on the PATH.
# shellcheck source=bench/lib.sh
source "$(dirname "$0")/lib.sh"
cmake --build "$BUILD" --target darshan_read darshan_generate >/dev/null
logs=$SHARED/data/darshan/logs

copies=()
for _ in {1..10}; do copies+=("$logs/openpmd-1024.darshan"); done
"$RANKSCOPE" darshan merge --renumber --output large.darshan "${copies[@]}"

# Also the compatibility commands have these names, but they are scripts.
is_real() {
    command -v "$1" >/dev/null && ! grep -qI rankscope "$(command -v "$1")"
}

# compare COMMAND PEER LOG TARGET
compare() {
    local zlib ours figure
    measure "$BUILD/darshan_read" zlib "$3"
    zlib=$CPU
    measure "$RANKSCOPE" darshan "$1" "$3"
    ours=$CPU
    figure="$ours s of CPU, $RSS MiB; $(ratio "$ours" "$zlib") times zlib"
    if is_real "$2"; then
        measure "$2" "$3"
        figure+="; $(ratio "$CPU" "$ours") times less than $2 ($CPU s)"
    fi
    result "darshan $1, $(basename "$3" .darshan)" "$figure" "5 times less$4, under 64 MB"
}

compare parse darshan-parser "$logs/openpmd-384.darshan" " (4.6 times zlib)"
compare parse darshan-parser "$logs/e3sm-heatmap.darshan" " (2.9 times zlib)"
compare dxt darshan-dxt-parser "$logs/openpmd-1024.darshan" " (1.0 times zlib)"
compare parse darshan-parser large.darshan ""
compare dxt darshan-dxt-parser large.darshan ""

for log in "$logs"/{openpmd-384,e3sm-heatmap,openpmd-1024}.darshan large.darshan; do
    measure "$BUILD/darshan_read" zlib "$log"
    zlib=$CPU
    measure "$BUILD/darshan_read" records "$log"
    result "reading every record, $(basename "$log" .darshan)" \
        "$CPU s of CPU, $RSS MiB; $(ratio "$CPU" "$zlib") times zlib" "at most 1 times zlib"
done

"$BUILD/darshan_generate" traced.darshan 1024 9768
RUNS=1 measure "$RANKSCOPE" convert traced.darshan -o traced.pv3d
result "convert, 10 million DXT requests" "$WALL s, $CPU s of CPU, $RSS MiB"
