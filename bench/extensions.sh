#!/bin/bash
# What the PV3D extensions add to convert, in time and memory, and what reading them back costs.
# Usage: bench/extensions.sh [TRACE...], of g1m, g20m, g100m and r65k
# shellcheck source=bench/lib.sh
source "$(dirname "$0")/lib.sh"

# convert FLAG...: replacing an older output would time its removal too.
convert() {
    PREPARE='rm -f out.pv3dbin' measure "$RANKSCOPE" convert "$trace" -o out --memory 1G "$@"
}

[ $# -gt 0 ] || set -- g1m g20m g100m
for name in "$@"; do
    trace=$(generated_trace "$name")
    RUNS=1 convert --plain --loss-level 0+1+2
    plain_size=$(stat -c %s out.pv3dbin)
    take_turns "convert --plain --loss-level 0+1+2" convert "convert --loss-level 0+1+2"
    result "$name: convert, against --plain --loss-level 0+1+2" \
        "$(ratio "${WALLS[1]}" "${WALLS[0]}")x (${WALLS[1]} s, ${WALLS[0]} s)" "at most 1.5x"
    result "$name: the same with all three levels" \
        "$(ratio "${WALLS[2]}" "${WALLS[0]}")x (${WALLS[2]} s), $(ratio "${CPUS[2]}" "${CPUS[0]}")x the CPU time"
    result "$name: peak memory under --memory 1G" "${RSSES[2]} MiB" "at most 1024 MiB"
    result "$name: size of the extensions, against the event files" \
        "$(ratio $(($(stat -c %s out.pv3dbin) - plain_size)) "$(du -sb "$trace" | cut -f1)")x"

    [ "$name" = g20m ] || continue
    measure "$RANKSCOPE" report "$trace" --json
    otf2_wall=$WALL
    measure "$RANKSCOPE" report out.pv3dbin --json
    result "$name: report from PV3D, against report from OTF2" \
        "$(ratio "$WALL" "$otf2_wall")x ($WALL s, $otf2_wall s)"
done
