#!/usr/bin/env bash
# shellcheck source=tests/faults/lib.sh
source "$(dirname "$0")/lib.sh"
"$BUILD/fleet_generate" logs 2 2
echo text >logs/bad.darshan
expect 3 "$RANKSCOPE" fleet add s.db logs

survives - fleet add out/s.db logs --workers 1
survives out/page.html fleet report s.db --html out/page.html --since 2025
survives - fleet report s.db --csv file_stats
sqlite3 s.db 'UPDATE jobs SET rules = 1'
survives - fleet report s.db
FAULT_OLDER=s.db survives out/s.db fleet add out/s.db --rejudge --workers 1
conclude
