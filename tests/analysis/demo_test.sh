#!/bin/bash
# report and diff from the command line, on the demo trace and damaged or shorter copies of it.
source "$(dirname "$0")/../support/lib.sh"

"$RANKSCOPE" demo run >/dev/null
expect 0 "$RANKSCOPE" report --json --workers 1 run
mv stdout run.json
holds run.json '.findings[0] | .id == "idle_wave" and .region == "jacobi_sweep" and .line > 0'
holds run.json '.idle_waves[0] | .rank == 105 and .ranks_reached == 255'

# So small a budget sends nearly all records through the disk.
expect 0 "$RANKSCOPE" report --json --workers 3 --memory 16M run
cmp stdout run.json

expect 2 "$RANKSCOPE" report --begin 1min run
contains stderr "the trace runs from"

"$RANKSCOPE" export run --to otf2 -o start --end 7ms
expect 4 "$RANKSCOPE" diff --json --fail-over 10 start run
holds stdout '.gate.tripped and .regions[0].name == "jacobi_sweep" and .waits[0].name == "Late Sender"'
holds stdout '.efficiency[0].change < 0 and has("scaling") == false'
holds stdout '[.findings[] | select(.id == "region_slower") | [.region, (.advice | test("waiting"))]]
    | .[:2] == [["jacobi_sweep", false], ["MPI_Waitall", true]]'
holds stdout '.sections[] | select(.id == "waits") | .blocks[0].rows[0][4] > 10'
expect 0 "$RANKSCOPE" diff --fail-over 10 run start

"$RANKSCOPE" export run --to otf2 -o few --ranks 0-3
expect 0 "$RANKSCOPE" diff --json run few start
holds stdout '(.scaling | length) == 3 and .scaling[0].speedup == 1'

truncate -s 9000 run/traces/7.evt
expect 3 "$RANKSCOPE" report --json run
holds stdout '.complete == false and .findings[0].id == "damaged" and .messages.unmatched > 0'
holds stdout '.delays[0].rank == 105'
