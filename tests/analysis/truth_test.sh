#!/bin/bash
# labels: once
# Reports against known answers: gen-trace's, and Score-P's own profile.
source "$(dirname "$0")/../support/lib.sh"
need_shared

adds_up() {
    holds "$1" '(.explained_s + .unexplained_s - .waiting_s | fabs) <= 1e-9 * .waiting_s'
    holds "$1" '(([.critical_path[].time_s] | add) - .duration_s | fabs) <= 1e-9 * .duration_s'
}

# generate NAME ARGUMENT...: writes NAME.json, and compares it with the truth.
generate() {
    "$SHARED/tools/gen-trace" "$@"
    "$RANKSCOPE" report --json "$1" >"$1.json"
    jq -r 'def ns: . * 1e9 | round;
        (["ranks", .ranks], ["events", .events], ["duration_ns", (.duration_s | ns)],
         ["messages", .messages.matched], ["bytes", .messages.bytes],
         ["collectives", ([.collectives[].operations] | add // 0)],
         ["late_sender_ns", (.waits_s.late_sender | ns)],
         ["collective_wait_ns", (.waits_s.nxn | ns)] | [.[0], "-", .[1]]),
        (.regions[] | ["calls", .name, .calls], ["inclusive_ns", .name, (.inclusive_s | ns)])
        | @tsv' "$1.json" | sort >found.tsv
    tail -n +2 "$1/truth.tsv" | sort | diff - found.tsv
    holds "$1.json" '.messages.unmatched == 0 and .clock_violations == 0'
    adds_up "$1.json"
}

generate single --ranks 1 --iterations 20
generate counted --ranks 6 --iterations 50 --papi
holds counted.json '.regions[] | select(.name == "compute") | .counters_per_s.PAPI_TOT_CYC / 2.4e9 - 1 | fabs < 1e-5'

# Iteration 23 begins after 2 ms of MPI_Init and 23 iterations of a little over 1 ms.
generate grid --ranks 144 --iterations 60 --delay 37:23:12000000
holds grid.json '.delays[0] | .rank == 37 and .region == "compute" and .line == 60'
holds grid.json '.delays[0] | .began_s > 0.025 and .began_s < 0.026 and .ranks_reached == 143'
holds grid.json '.findings[0].summary | test("^rank 37 was 12.0 ms late in .compute.")'
expect 0 "$RANKSCOPE" report --json --begin 50ms grid
holds stdout '.waiting_s < 0.1 and .delays[0].cost_s < 0.01'
adds_up stdout

# The longer delay comes too late to be passed on.
generate two --ranks 32 --iterations 30 --pattern ring --allreduce-every 0 \
    --delay 3:2:3000000 --delay 20:29:9000000
holds two.json '[.delays[0, 1].rank] == [3, 20]'

generate ring --ranks 64 --iterations 50 --pattern ring --allreduce-every 0 --delay 60:5:8000000
holds ring.json '(.idle_waves | length) == 1 and (.idle_waves[0] | .rank == 60 and .hops == 32)'
holds ring.json '((.duration_s - 0.010) / 50) * .idle_waves[0].ranks_per_s - 1 | fabs < 0.1'

shared_trace grid576
"$RANKSCOPE" report --json grid576 >grid576.json
adds_up grid576.json
holds grid576.json '.messages == (.messages + {matched: 92160, unmatched: 0, bytes: 844078080})'
holds grid576.json '.findings[0].region == "solver"'
jq -r '.regions[] | [.name, .calls, .inclusive_s] | @tsv' grid576.json >found.tsv
equal "$(awk -F '\t' 'NR == FNR { calls[$1] = $2; seconds[$1] = $3; next }
    calls[$1] == $2 && (seconds[$1] - $3) ^ 2 <= (2e-5 * $3 + 1e-9) ^ 2 { agree++ }
    END { print agree, NR - FNR }' found.tsv "$SHARED/data/otf2/grid576.profile.tsv")" "16 16"

shared_trace eztrace-lammps
expect 0 "$RANKSCOPE" report --json --raw-clocks eztrace-lammps
contains stderr "clocks disagree"
holds stdout '.time_s.unknown > 0 and .messages.unmatched == 8136 and .clock_violations > 200'
"$RANKSCOPE" report --json --align-clocks eztrace-lammps >asked.json
expect 0 "$RANKSCOPE" report --json eztrace-lammps
lacks stderr clocks
cmp asked.json stdout
holds stdout '.inferred_waits_s.late_sender > 0 and .worst_clock_violation_s < 1e-4'

for name in partdiff-hybrid thread-multiple nested-openmp stencil4d-64 sub-communicator apex-phylanx; do
    shared_trace $name
    expect 0 "$RANKSCOPE" report --json $name
    adds_up stdout
    equal "$(jq .events stdout)" "$("$SHARED/tools/otf2-null-read" $name/*.otf2)"
    holds stdout '.messages.unmatched == 0'
done

generate few --ranks 4 --iterations 20
generate more --ranks 16 --iterations 5
generate most --ranks 32 --iterations 5
expect 0 "$RANKSCOPE" diff --json few most more
holds stdout '[.scaling[].ranks] == [4, 16, 32]'
holds stdout '[.scaling[].computation_scaling * 10 | round] == [10, 10, 5]'
holds stdout 'all(.scaling[]; .global - .computation_scaling * .parallel | fabs < 1e-12)'
