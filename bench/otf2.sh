#!/usr/bin/env bash
# Our OTF2 event decoder beside libotf2 with empty callbacks, each on one thread.
# Usage: bench/otf2.sh [TRACE...], from grid576, g20m, g100m and r65k. libotf2 takes a minute on r65k.
# shellcheck source=bench/lib.sh
source "$(dirname "$0")/lib.sh"
cmake --build "$BUILD" --target otf2-read >&2

[ $# -gt 0 ] || set -- grid576 g20m g100m
for name; do
    if [ "$name" = grid576 ]; then trace=$(shared_trace "$name"); else trace=$(generated_trace "$name"); fi
    events=$("$BUILD/otf2-read" "$trace")
    measure "$SHARED/tools/otf2-null-read" "$trace/traces.otf2"
    theirs=$CPU
    measure "$BUILD/otf2-read" "$trace"
    result "Decoding $name: CPU time against otf2-null-read" \
        "$(ratio "$CPU" "$theirs") ($CPU s against $theirs s; $(ratio "$events" "${CPU}e6") M events/s)" \
        "$([[ $name != g[0-9]* ]] || echo "at most 0.33")"
done
