#!/usr/bin/env bash
# Any bytes are a list of events.
set -euo pipefail
for count in 20 100 400; do
    seq "$count" | gzip -n >"$1/events-$count"
done
