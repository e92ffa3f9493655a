#!/bin/bash
# How soon `view` gives its address, a picture, the findings and a selection's report, with an empty
# cache, against libotf2's bare read. FIRST_ONLY names a larger trace to compare the first picture on.
# shellcheck source=bench/lib.sh
source "$(dirname "$0")/lib.sh"

trace=$(generated_trace "${TRACE:-g100m}")
RUNS=2 measure "$SHARED/tools/otf2-null-read" "$trace/traces.otf2"
result "otf2-null-read of ${trace##*/}" "$WALL s"
node "$SOURCE/viewer/scripts/opening.mjs" "$WALL" "$trace" ${FIRST_ONLY:+"$FIRST_ONLY"}
