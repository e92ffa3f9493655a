#!/usr/bin/env bash
# labels: once
# However an add is shared, killed or starved of disk, the store ends up the same.
# shellcheck source=tests/fleet/lib.sh
source "$(dirname "$0")/lib.sh"
"$BUILD/fleet_generate" logs 1000
find logs -type f | sort >list.txt
add 0 whole.db --paths-from list.txt

# The list stalls after 900 paths, so the kill meets an open transaction.
mkfifo feed
exec 3<>feed
"$RANKSCOPE" fleet add killed.db --paths-from feed &
adding=$!
head -900 list.txt >&3
for _ in {1..600}; do
    committed=$(ask killed.db 'SELECT count(*) FROM jobs' 2>/dev/null) || committed=0
    [ "$committed" = 0 ] || break
    sleep 0.05
done
sleep 0.2
kill -KILL $adding
wait $adding || true
report killed.db
holds stdout ".totals.logs >= $committed and $committed > 0 and .totals.logs < 1000"
add 0 killed.db --paths-from list.txt
holds stdout ".known >= $committed and .known + .added == 1000"
same_stores killed.db whole.db

size=$(stat -c %s whole.db)
for part in 40 90; do
    expect 1 prlimit --fsize=$((size * part / 100)) "$RANKSCOPE" fleet add full.db --paths-from list.txt
    contains stderr "free space"
    equal "$(ask full.db 'PRAGMA integrity_check')" ok
done
add 0 full.db --paths-from list.txt
same_stores full.db whole.db

[ -x "$BUILD/rankscope-mpi" ] || skip "rankscope-mpi is not built"
echo text >logs/2025/6/bad.darshan
add 3 alone.db logs
for processes in 1 2 3 8; do
    expect 3 mpirun -n $processes "$BUILD/rankscope-mpi" fleet add $processes.db logs --json
    holds stdout '.added == 1000 and .bad == 1'
    same_stores $processes.db alone.db
done
expect 1 mpirun -n 3 "$BUILD/rankscope-mpi" fleet add list.txt logs
equal "$(grep -c 'rankscope: error' stderr)" 1
