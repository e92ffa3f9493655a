#!/usr/bin/env bash
# Writes the mapped files of a few recorded commands into the given folder.
mkdir -p "$1"
seeds=$(realpath "$1")
source "$(dirname "$0")/../tests/support/lib.sh"

mock=$BUILD/tests/record/liblustre_mock.so
[ -f "$mock" ] || mock=
# shellcheck disable=SC2016
"$RANKSCOPE" record -q --dxt --tmp . --exclude "$seeds" -o log.darshan -- bash -c '
    export LD_PRELOAD=$LD_PRELOAD:$1
    seq 300 >plain
    dd if=plain of=progressive bs=100 seek=3 conv=fsync status=none
    PMI_RANK=1 PMI_SIZE=2 sed -i s/1/2/ plain
    LD_PRELOAD= cp rankscope-record-*/*.counters "$0"' "$seeds" "$mock" 2>/dev/null
