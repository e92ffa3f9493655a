#!/usr/bin/env bash
# Writes small logs into the folder $1: one for each module and version, without compression.
set -euo pipefail
mkdir -p "$1"

# number SIZE VALUE: little-endian.
number() {
    local byte text=""
    for ((byte = 0; byte < $1; byte++)); do
        printf -v text '%s\\x%02x' "$text" $((($2 >> 8 * byte) & 255))
    done
    printf '%b' "$text"
}
cells() { for value; do number 8 "$value"; done; }
zeros() { head -c "$1" /dev/zero; }

# seed SLOT VERSION CELLS...: the records are those cells, then zeros up to 1,200 bytes or $BYTES.
seed() {
    local slot=$1 version=$2 bytes=${BYTES:-1200} job=1100 names=13
    shift 2
    {
        printf '3.41\0\0\0\0'
        cells 6567223 $((2 | (slot * 37 + version * 8) % 256 << 8)) 0 $((1328 + job)) $names
        zeros $((16 * slot))
        cells $((1328 + job + names)) "$bytes"
        zeros $((16 * (63 - slot) + 4 * slot))
        number 4 "$version"
        zeros $((4 * (63 - slot)))
        cells 1000 1700000000 0 1700000010 0 2 42
        printf 'key=value\n' && zeros 1014
        printf './demo x\nlustre\t/s\0\0'
        cells 1 && printf '/s/a\0'
        cells "$@" && zeros $((bytes - 8 * $#))
    } >"$folder/module-$slot-$version"
}

folder=$1
tenth=4591870180066957722
for module in 1:1 1:2 1:3 1:4 2:1 2:3 3:1 3:3 4:1 4:2 5:1 5:3 6:1 7:1 7:2 9:1 9:2 12:1 16:1 17:1; do
    seed "${module%:*}" "${module#*:}" 1 0 3 3 3 3 3 3
done
BYTES=3256 seed 13 1 1 0
BYTES=5280 seed 14 1 1 0 0 1
BYTES=72 seed 8 1 1 0 9 1 0 64 2 5 6
BYTES=120 seed 8 2 1 0 1 2 64 2 0 0 0 -1 0 0 0 5 6
BYTES=80 seed 15 1 1 0 $tenth 2 0 0 1 2 3 4
for module in 10:1 10:2 11:1 11:3; do
    BYTES=184 seed "${module%:*}" "${module#*:}" 1 0 0 104 0 0 0 0 0 0 0 1 1 0 100 $tenth $tenth
done

rankscope=${RANKSCOPE:-$(dirname "$0")/../build/rankscope}
BYTES=704 seed 1 4 1 0 3 3 3 3 3 3
"$rankscope" darshan convert "$folder/module-1-4" "$folder/zlib"
"$rankscope" darshan convert --bzip2 "$folder/module-1-4" "$folder/bzip2"
