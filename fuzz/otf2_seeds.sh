#!/usr/bin/env bash
# Writes seeds for otf2_fuzz into a folder.
set -euo pipefail
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
"$RANKSCOPE" demo "$scratch/demo" >/dev/null 2>&1
"$RANKSCOPE" export "$scratch/demo" --to otf2 -o "$scratch/part" --end 5ms --ranks 0 >/dev/null

# seed NAME LOCAL_RECORDS EXTRA_EVENTS, with the records in printf's notation.
# shellcheck disable=SC2059
seed() {
    local trace=$scratch/part/traces
    {
        cat "$trace.otf2" && printf '\n--\n'
        cat "$trace.def" && printf '\n--\n'
        head -c 18 "$trace/0.def" && printf "$2"'\2\1\n--\n'
        head -c -2 "$trace/0.evt" && printf "$3"'\2\1'
    } >"$folder/$1"
}

folder=$1
zeros='\0\0\0\0\0\0\0'
seed plain '' ''
seed mapped "\5\11\3\1\2\0\1\3\1\4\0\5\11\6\1\1\1\0\0\0\0\0\6\22\1$zeros\1\5\0$zeros\6\22\377$zeros\1\7\0$zeros" ''
seed rare '' "\6\7\1\1\0\4\2\1\1\x53\6\0\1\2\0\1\1\x3c\4\0\0\1\1\x0c\1\1\x3c\3\0\0\0\x0a\x08\1$zeros\x78\1\0"
