#!/usr/bin/env bash
# labels: once
# Logs that do not fit side by side are read one after another, and give the same store.
source "$(dirname "$0")/lib.sh"

mkdir logs files
"$RANKSCOPE" record -q -o logs/1.darshan -- sh -c 'cd files && seq 30000 | xargs touch'
for n in 2 3 4; do "$RANKSCOPE" darshan convert --annotate "n=$n" logs/1.darshan logs/$n.darshan; done

add 0 roomy.db logs --workers 4
expect 0 /usr/bin/time -f %M -o peak "$RANKSCOPE" fleet add tight.db logs --workers 4 --memory 64M
[ "$(cat peak)" -le $((64 << 10)) ] || fail "$(cat peak) KiB under --memory 64M"
same_stores roomy.db tight.db

add 3 later.db logs --memory 16M
holds stdout '.added == 0 and .bad == 4'
contains stderr --memory
add 0 later.db logs
holds stdout '.added == 4'
