#!/bin/bash
# The timeline and the space view in Chromium: what a picture fetches, how long the first one takes,
# script time per frame, and memory. TRACES names the traces, smallest first.
# shellcheck source=bench/lib.sh
source "$(dirname "$0")/lib.sh"

traces=()
for name in ${TRACES:-g1m papi g100m r65k}; do
    # The others have no counters to draw tracks from.
    if [ "$name" = papi ] && [ ! -d "$DATA/papi" ]; then
        "$SHARED/tools/gen-trace" papi --ranks 1024 --iterations 500 --papi >&2
        mv papi "$DATA/papi"
    fi
    traces+=("$(generated_trace "$name")")
done
RANKSCOPE=$RANKSCOPE RUNS=$RUNS node "$SOURCE/viewer/scripts/bench.mjs" "${traces[@]}"
