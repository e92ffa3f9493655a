#!/bin/bash
# The I/O tab in Chromium, on a DXT log of 10 million requests.
# shellcheck source=bench/lib.sh
source "$(dirname "$0")/lib.sh"

cmake --build "$BUILD" --target darshan_generate >/dev/null
"$BUILD/darshan_generate" dxt10m 1024 10000
RANKSCOPE=$RANKSCOPE RUNS=1 node "$SOURCE/viewer/scripts/bench.mjs" dxt10m
