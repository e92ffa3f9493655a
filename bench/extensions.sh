#!/bin/bash
# What the PV3D extensions add to convert, in time and memory, and what reading them back costs.
# Usage: bench/extensions.sh [TRACE...], of g1m, g20m, g100m and r65k
# shellcheck source=bench/lib.sh
source "$(dirname "$0")/lib.sh"

[ $# -gt 0 ] || set -- g1m g20m g100m
for name in "$@"; do
    trace=$(generated_trace "$name")
    case $name in g100m | r65k) RUNS=1 ;; esac
    PREPARE='rm -f out.pv3dbin'
    measure "$RANKSCOPE" convert "$trace" -o out.pv3dbin --memory 1G --plain --loss-level 0+1+2
    plain_wall=$WALL plain_cpu=$CPU plain_size=$(stat -c %s out.pv3dbin)
    measure "$RANKSCOPE" convert "$trace" -o out.pv3dbin --memory 1G
    default_wall=$WALL
    measure "$RANKSCOPE" convert "$trace" -o out.pv3dbin --memory 1G --loss-level 0+1+2
    result "$name: convert, against --plain --loss-level 0+1+2" \
        "$(ratio "$default_wall" "$plain_wall")x ($default_wall s, $plain_wall s)" "at most 1.5x"
    result "$name: the same with all three levels" \
        "$(ratio "$WALL" "$plain_wall")x ($WALL s), $(ratio "$CPU" "$plain_cpu")x the CPU time"
    result "$name: peak memory under --memory 1G" "$RSS MiB" "at most 1024 MiB"
    result "$name: size of the extensions, against the event files" \
        "$(ratio $(($(stat -c %s out.pv3dbin) - plain_size)) "$(du -sb "$trace" | cut -f1)")x"

    [ "$name" = g20m ] || continue
    PREPARE=
    measure "$RANKSCOPE" report "$trace" --json
    otf2_wall=$WALL
    measure "$RANKSCOPE" report out.pv3dbin --json
    result "$name: report from PV3D, against report from OTF2" \
        "$(ratio "$WALL" "$otf2_wall")x ($WALL s, $otf2_wall s)"
done
