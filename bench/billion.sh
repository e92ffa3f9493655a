#!/usr/bin/env bash
# Converts, reports and views a very large trace within --memory 2G, beside 10^8 events within 256M.
# Usage: bench/billion.sh EVENTS [STEP...], such as 1000000000; steps are plain, convert, report, view
# and page. It does nothing without EVENTS, since it takes many minutes and 60 bytes of disk per
# event.
# shellcheck source=bench/lib.sh
source "$(dirname "$0")/lib.sh"
if [ $# -eq 0 ]; then
    echo "skipped: give the number of events, as in $0 1000000000" >&2
    exit 0
fi
RANKS=4096
wanted=$1
shift
[ $# -gt 0 ] || set -- plain convert report view page
mkdir tmp

if [ ! -d "$DATA/g$wanted" ] && [ "$(df --output=avail -B1 . | tail -n 1)" -lt $((60 * wanted)) ]; then
    echo "$DATA has too little room for $wanted events" >&2
    exit 1
fi
# An iteration has 36 events, and every tenth 4 more.
large=$(generated_trace "g$wanted" "$RANKS $((wanted * 10 / 364 / RANKS + 1))")

# spill_bytes PID: the size of its files in the spill folder, which have no names.
spill_bytes() {
    find "/proc/$1/fd" -lname "$SCRATCH/tmp/*" -exec stat -Lc '%b %B' {} + 2>/dev/null |
        awk '{ sum += $1 * $2 } END { printf "%.0f", sum }' || true
}

# run STEP TRACE MEMORY: sets WALL, RSS, SPILL in GB, and PER_EVENT in nanoseconds of CPU time.
run() {
    local -A commands=([plain]="convert --plain -o out" [convert]="convert -o out"
        [report]="report" [view]="view --no-open")
    local command timer program size peak=0 user system
    read -ra command <<<"${commands[$1]}"
    /usr/bin/time -qf '%e %U %S %M' -o time.txt \
        "$RANKSCOPE" "${command[@]}" "$2" --memory "$3" --tmp "$SCRATCH/tmp" >stdout &
    timer=$!
    while sleep 0.2 && program=$(pgrep -P $timer); do
        size=$(spill_bytes "$program")
        peak=$((size > peak ? size : peak))
        # The viewer is done once it answers with the findings.
        if [ "$1" = view ] && [ -s stdout ] && curl -sf -m 1 -o /dev/null "$(head -n 1 stdout)report/0.json"; then
            kill "$program" && break
        fi
    done
    wait $timer
    rm -rf out.pv3dbin "$RANKSCOPE_CACHE"
    read -r WALL user system RSS <time.txt
    RSS=$((RSS / 1024))
    SPILL=$(ratio "$peak" 1e9)
    EVENTS=$(awk '$1 == "events" { print $3 }' "$2/truth.tsv")
    PER_EVENT=$(ratio "$(awk "BEGIN { print $user + $system }")" "${EVENTS}e-9")
}

for step; do
    if [ "$step" = page ]; then
        TRACES="g1m g$wanted" "$SOURCE/bench/viewer.sh"
        continue
    fi
    run "$step" "$(generated_trace g100m)" 256M
    small=$PER_EVENT
    run "$step" "$large" 2G
    result "$step, $EVENTS events in 2G: CPU time per event against 10^8 in 256M" \
        "$(ratio "$PER_EVENT" "$small") ($PER_EVENT ns against $small ns; $WALL s wall, $RSS MiB, $SPILL GB spilled)" \
        "at most 1.3"
done
