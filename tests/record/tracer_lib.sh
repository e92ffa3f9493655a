# shellcheck shell=bash
# What the tracer's tests share. They look at the raw trace, and leave the archive to other tests.
source "$(dirname "${BASH_SOURCE[0]}")/lib.sh"
export SOURCES=$SOURCE/tests/record/programs OMP_WAIT_POLICY=passive

# trace [OPTION]... -- COMMAND...: traces into ./run and dumps that. The command ends with $STATUS.
# A rank of a job whose size is unknown leaves its trace raw.
trace() {
    local options=()
    while [ "$1" != -- ]; do options+=("$1") && shift; done
    rm -rf run
    expect "${STATUS:-0}" env ALPS_APP_PE=0 timeout 120 "$RANKSCOPE" record --trace -o run \
        "${options[@]}" -- env -u ALPS_APP_PE "${@:2}"
    dump
}

dump() {
    "$PROGRAMS/raw_dump" run >events
}

# over PROGRAM: runs awk over ./events, with a variable for each column.
over() {
    awk -F '\t' '{ rank = $1; thread = $2; kind = $3; name = $4; flags = $5; key = $6; peer = $7
                   tag = $8; request = $9; bytes = $10; count = $11; ns = $12; path = $13 }
                 '"$1" events
}

# sum CONDITION [VALUE]: over the events that meet the condition; their number by default.
sum() {
    over "$1 { sum += ${2:-1} } END { printf \"%.0f\n\", sum }"
}

# name_frames PROGRAM: puts the program's function names in place of its addresses in ./events.
name_frames() {
    grep -o "/$1+[0-9a-f]*" events | sort -u >frames
    cut -d + -f 2 frames | addr2line -afip -e "$1" |
        awk '/^0x/ { if (NR > 1) print name; name = $2; next } { name = $3 "/" name } END { print name }' |
        paste frames - >names
    awk -F '\t' -v OFS='\t' 'NR == FNR { named[$1] = $2; next }
        { n = split($13, frame, "/"); $13 = ""
          for (i = 2; i <= n; i++) $13 = $13 "/" (("/" frame[i]) in named ? named["/" frame[i]] : frame[i])
          print }' names events >named
    mv named events
}

# eventually COMMAND...
eventually() {
    local _
    for _ in {1..600}; do
        "$@" && return
        sleep 0.1
    done
    fail "never true: $*"
}
