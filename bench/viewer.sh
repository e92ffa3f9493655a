#!/bin/bash
# The timeline and the space view in Chromium: what a picture fetches, how long the first one takes,
# script time per frame, and memory. TRACES names the traces, smallest first.
# shellcheck source=bench/lib.sh
source "$(dirname "$0")/lib.sh"

traces=()
for name in ${TRACES:-g1m g100m r65k}; do
    traces+=("$(generated_trace "$name")")
done
RANKSCOPE=$RANKSCOPE RUNS=$RUNS node "$SOURCE/viewer/scripts/bench.mjs" "${traces[@]}"
