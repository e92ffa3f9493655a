#!/bin/bash
# Others' tools read the exports back and find the figures of our report. labels: once
# shellcheck source=tests/support/lib.sh
source "$(dirname "$0")/../support/lib.sh"

# near A B: equal but for rounding each call to nanoseconds.
near() {
    jq -en "($1 - $2 | fabs) < 1e-4 * $2 and $2 > 0" >/dev/null || fail "$1 is not $2"
}

# read_back TRACE REGION OPTION...
read_back() {
    local trace=$1 region=$2 format calls seconds
    shift 2
    "$RANKSCOPE" report "$trace" --json "$@" >report.json
    read -r calls seconds < <(jq -r --arg name "$region" \
        '.regions[] | select(.name == $name) | "\(.calls) \(.inclusive_s)"' report.json)
    for format in csv perfetto callgrind; do
        expect 0 "$RANKSCOPE" export "$trace" --to $format -o "out $format" "$@"
    done

    sqlite3 -bail -separator ' ' :memory: '.import --csv "out csv" calls' \
        "select count(*), sum(inclusive_s) from calls where region = '$region'" >sums 2>stderr
    [ ! -s stderr ] || fail "sqlite3 complains: $(cat stderr)"
    equal "$(cut -d' ' -f1 sums)" "$calls"
    near "$(cut -d' ' -f2 sums)" "$seconds"

    jq --arg name "$region" '.traceEvents | {
        seconds: (map(select(.name == $name) | .dur) | add / 1e6),
        starts: map(select(.ph == "s") | .id), ends: map(select(.ph == "f") | .id)}' \
        "out perfetto" >sums.json
    near "$(jq .seconds sums.json)" "$seconds"
    holds sums.json '.starts == .ends and (.starts | length > 0)'
    [ $# -gt 0 ] || equal "$(jq '.starts | length' sums.json)" "$(jq .messages.matched report.json)"

    expect 0 callgrind_annotate --auto=no --inclusive=yes --threshold=100 "out callgrind"
    [ ! -s stderr ] || fail "callgrind_annotate complains: $(cat stderr)"
    near "$(grep -F ":$region [" stdout | awk '{ gsub(",", "", $1); print $1 }')e-9" "$seconds"
}

"$RANKSCOPE" demo demo >/dev/null
read_back demo MPI_Waitall --ranks 100-110,121 --begin 5ms --end 30ms

shared_trace partdiff-mpi16
read_back partdiff-mpi16 MPI_Sendrecv
shared_trace ping-pong-papi
read_back ping-pong-papi MPI_Recv
contains stdout PAPI_TOT_CYC
