#!/usr/bin/env bash
# labels: once
# Small files that unpack to a gigabyte, and inputs past the limits, under a cap on memory and time.
source "$(dirname "$0")/../support/lib.sh"
PIECE=$((16 << 20))

# capped CODE MESSAGE ARGUMENT...
capped() {
    expect "$1" prlimit --as=$((768 << 20)) --cpu=20 "$RANKSCOPE" "${@:3}"
    [ -z "$2" ] || contains stderr "$2"
}
times64() {
    for _ in {1..64}; do cat "$1"; done
}
# number SIZE VALUE: little-endian.
number() {
    for ((byte = 0; byte < $1; byte++)); do printf '%b' "\\x$(printf %02x $((($2 >> 8 * byte) & 255)))"; done
}
patch() {
    dd of="$1" bs=1 seek="$2" conv=notrunc status=none
}

# A zlib stream of one repeated byte is gzip's data between another head and Adler's checksum.
zlib_of() {
    local low=$(((1 + $1 * PIECE) % 65521)) high=$(((PIECE + $1 * (PIECE * (PIECE + 1) / 2 % 65521)) % 65521))
    printf '\x78\x9c'
    head -c $PIECE /dev/zero | tr '\0' "\\$(printf %o "$1")" | gzip -n | tail -c +11 | head -c -8
    for part in $((high >> 8)) $high $((low >> 8)) $low; do number 1 "$part"; done
}
# darshan_bomb NAME MAP_OFFSET BYTE: one region of a sound log becomes a gigabyte of that byte.
darshan_bomb() {
    zlib_of "$3" >piece
    cat sound.darshan <(times64 piece) >"$1"
    { number 8 "$(stat -c %s sound.darshan)" && number 8 $((64 * $(stat -c %s piece))); } | patch "$1" "$2"
}
"$BUILD/darshan_generate" sound.darshan 2 8
darshan_bomb names.darshan 32 65
capped 3 names.darshan info names.darshan --check
capped 3 names.darshan darshan parse names.darshan
capped 3 names.darshan report names.darshan
darshan_bomb records.darshan $((48 + 16)) 127
capped 3 records.darshan report records.darshan
darshan_bomb requests.darshan $((48 + 16 * 10)) 127
capped 3 requests.darshan darshan dxt requests.darshan
capped 3 requests.darshan convert requests.darshan

bash "$SOURCE/tests/pmon/make_job.sh" stream events=1 >job.stream
head -c $PIECE /dev/zero | tr '\0' x | gzip >piece
cat <(gzip <job.stream) <(times64 piece) >line.pmon.gz
capped 3 'longer than 1 MiB' report line.pmon.gz
truncate -s $((64 * PIECE)) job.pmon.dat
head -c $PIECE /dev/zero | gzip >piece
cat <(tar c job.pmon.dat | head -c 512 | gzip) <(times64 piece) <(tar cz job.stream) >metadata.pmon.gz
capped 1 'limit of 256 MiB' report metadata.pmon.gz
{ head -n 2 job.stream && sed -n '5{:again;p;b again}' job.stream | head -n 5000; } >deep.stream || true
capped 1 'more than 1000 deep' report deep.stream
{ printf '{"componentLevel":' && head -c 1000000 /dev/zero | tr '\0' '['; } >deep.json
capped 1 'too deep' report deep.json

"$RANKSCOPE" demo demo
capped 0 '' convert demo --workers 2
capped 0 '' report demo.pv3dbin --workers 2
truncate -s $((64 * PIECE)) regions.txt demo/traces.otf2
capped 1 traces.otf2 info demo
capped 1 'limit' convert demo.pv3dbin -o other --region-list @regions.txt
