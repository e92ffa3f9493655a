#!/bin/bash
# `report` and `convert` as users run them, beside libotf2's bare read: on the stencil, and on three
# irregular shapes. Usage: bench/defaults.sh [g100m|a2a|master|tasks]...
# shellcheck source=bench/lib.sh
source "$(dirname "$0")/lib.sh"

# All ranks send to all; one rank serves the rest in turn; four threads run OpenMP tasks.
declare -A sizes=([a2a]=1400 [master]=4000 [tasks]=4000000) rounds=([master]=400)

trace_of() {
    if [ -z "${sizes[$1]:-}" ]; then
        generated_trace "$1"
        return
    fi
    if [ ! -d "$DATA/$1" ]; then
        cc -O2 -w "$SHARED/faults/safety/shapes.c" -o shapes -lopen-trace-format2
        # shellcheck disable=SC2086
        ./shapes "$1" "${sizes[$1]}" bare ${rounds[$1]:-} >&2
        # It writes no local definitions, and libotf2 would spend most of its time on their absence.
        "$RANKSCOPE" export bare --to otf2 -o "$1" >&2
        rm -r bare
        mv "$1" "$DATA/$1"
    fi
    echo "$DATA/$1"
}

null_read() {
    measure "$SHARED/tools/otf2-null-read" "$trace/traces.otf2"
}

report() {
    measure "$RANKSCOPE" report "$trace"
}

# Replacing an older output would time its removal too.
convert() {
    PREPARE="rm -f out.pv3dbin" measure "$RANKSCOPE" convert "$trace" -o out
    rm out.pv3dbin
}

[ $# -gt 0 ] || set -- g100m a2a master tasks
for name; do
    trace=$(trace_of "$name")
    steps=(null_read report convert)
    take_turns "${steps[@]}"
    result "$name: otf2-null-read" "${WALLS[0]} s, ${RSSES[0]} MiB"
    for step in 1 2; do
        result "$name: ${steps[step]}, wall time against that" \
            "$(ratio "${WALLS[step]}" "${WALLS[0]}") (${WALLS[step]} s, ${CPUS[step]} s of CPU, ${RSSES[step]} MiB)"
    done
done
