# shellcheck shell=bash
# What the recorder's tests share.
source "$(dirname "${BASH_SOURCE[0]}")/../support/lib.sh"

PROGRAMS=$BUILD/tests/record
export KNOWN=$PROGRAMS/known_io LIBRARY=$BUILD/lib/rankscope/librankscope-record.so
export RANKSCOPE_RECORD_TMP=$SCRATCH/node
unset "${!SLURM_@}" "${!DARSHAN_@}"
mkdir node

# parse LOG: the counters go to ./parsed and the trace to ./traced.
parse() {
    "$RANKSCOPE" darshan parse --show-incomplete "$1" >parsed
    "$RANKSCOPE" darshan dxt --show-incomplete "$1" >traced
}

# record ARGUMENT...: records into ./log.darshan and parses it.
record() {
    rm -f log.darshan
    expect 0 "$RANKSCOPE" record -o log.darshan "$@"
    parse log.darshan
}

# counter PATH_PATTERN COUNTER [RANK]: its sum over the files whose whole last parts match.
counter() {
    awk -F '\t' -v path="(^|/)$1\$" -v name="$2" -v rank="${3:-}" '
        $4 == name && $6 ~ path && (rank == "" || $2 == rank) { sum += $5; found = 1 }
        END { if (found) printf "%.0f\n", sum; else print "absent" }' parsed
}

# counters PATH_PATTERN MODULE NAME=VALUE...
counters() {
    local path=$1 module=$2 pair got
    shift 2
    for pair; do
        got=$(counter "$path" "${module}_${pair%=*}" "${RANK:-}")
        [ "$got" = "${pair#*=}" ] || fail "$path: ${module}_${pair%=*} is $got, not ${pair#*=}"
    done
}

# segments: the number of traced POSIX requests.
segments() {
    grep -c '^ X_POSIX' traced || true
}

# agrees_with_strace PATH_PATTERN: compares ./parsed with the ./calls.* of `strace -ff -y`.
agrees_with_strace() {
    local verb calls bytes
    local -A total=([read]=READ [write]=WRITTEN)
    for verb in read write; do
        read -r calls bytes < <(cat calls.* | awk -v call="^p?$verb(v|64|v2)?[(][0-9]+<[^>]*/$1>" '
            $0 ~ call && $NF ~ /^[0-9]+$/ { calls++; bytes += $NF } END { print calls + 0, bytes + 0 }')
        counters "$1" POSIX "${verb^^}S=$calls" "BYTES_${total[$verb]}=$bytes"
    done
}

nothing_left() {
    equal "$(ls -A node)$(find . -name '*.parts')" ""
}

# rows ROW_PATTERN: those rows of the supplement of ./log.darshan.
rows() {
    "$PROGRAMS/show_supplement" log.darshan | grep -E "^$1 " || true
}

# row_has ROW_PATTERN CONDITION: one row matches, and an awk condition on its keys holds.
row_has() {
    local row word settings=()
    row=$(rows "$1")
    [[ $row && $row != *$'\n'* ]] || fail "not one row is $1: $row"
    for word in ${row#* }; do settings+=(-v "$word"); done
    awk "${settings[@]}" "BEGIN { exit !($2) }" || fail "not $2 in: $row"
}
