#!/usr/bin/env bash
# labels: once
# The text of `parse` and `dxt` against what Darshan's own tools print for the public logs.
# shellcheck source=tests/support/lib.sh
source "$(dirname "$0")/../support/lib.sh"
need_shared
export TZ=UTC LC_ALL=C
corpus=$SHARED/data/darshan

# Leaves the data lines and the comments that carry values; the rest is each tool's own prose.
values() {
    local keys='darshan log version|compression method|exe|uid|jobid|(start|end)_time(_asci)?|nprocs'
    keys+='|run time|metadata|header|job data|record table|[A-Z/_5-]+ module|mount entry'
    keys+='|total|read_only|write_only|read_write|unique|shared|total_bytes|(unique|shared) files'
    keys+='|agg_(time|perf)_by_slowest'
    grep -aE "^[^#]|^# (($keys):|DXT, |Module  |[A-Z/_5-]+ module data|no module)|^#(<|.\[Comp)"
}

# The counters that Darshan's tools get wrong in a log, as a pattern. reader_test checks their values.
wrong_counters() {
    local row pattern='^$'
    row=$(grep "^| $1 |" "$corpus/SOURCES.md")
    [[ $row != *' D1 '* ]] || pattern+='|POSIX_F_VARIANCE_RANK_'
    [[ $row != *'POSIX:2 '* ]] || pattern+='|POSIX_F_(FAST|SLOW)EST_RANK_TIME'
    [[ $row != *' D2 '* ]] || pattern+='|POSIX_F_(META|MAX_READ|MAX_WRITE)_TIME'
    [[ $row != *' D3 '* ]] || pattern+='|HEATMAP_READ_BIN'
    echo "$pattern"
}

# Those defects carry over into the POSIX figures that are derived from the counters.
without_derived() {
    if grep "^| $1 |" "$corpus/SOURCES.md" | grep -qE ' D2 |POSIX:2 '; then
        sed -E '/^# POSIX module data/,/^# agg_perf/{/_TIME_SIZE|EST_RANK|^# (unique files|shared files|agg_)/d}'
    else
        cat
    fi
}

compare() {
    local name=$1 kind=$2 wrong
    shift 2
    wrong=$(wrong_counters "$name")
    pick() {
        if [ "$wrong" = '^$' ]; then values; else values | grep -avE "$wrong" | without_derived "$name"; fi
    }
    xzcat "$corpus/expected/$name.$kind.txt.xz" | pick >theirs.txt
    "$RANKSCOPE" darshan "$@" --show-incomplete "$corpus/logs/$name.darshan" | pick >ours.txt
    cmp theirs.txt ours.txt || fail "$name.$kind differs"
}

compared=0
for log in "$corpus"/logs/*.darshan; do
    name=$(basename "$log" .darshan)
    compare "$name" base parse
    compare "$name" all parse --total --perf --file
    [ ! -f "$corpus/expected/$name.dxt.txt.xz" ] || compare "$name" dxt dxt --thread-ids
    compared=$((compared + 1))
done
equal "$compared" 77
