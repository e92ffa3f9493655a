#!/usr/bin/env bash
# labels: once
# Jobs that hang, read while they run and after they were killed.
source "$(dirname "$0")/lib.sh"

command -v mpicc.openmpi otf2-print >/dev/null || skip "Open MPI or otf2-print is not installed"
mpicc.openmpi -O2 -g -o hang "$SOURCES/hang.c"

# start MODE: leaves the job running, and returns when the report is of a hang.
start() {
    timeout 100 mpirun.openmpi -n 4 "$RANKSCOPE" record --trace -o "$1" -- ./hang "$1" >job.out 2>&1 &
    job=$!
    for _ in {1..150}; do
        sleep 0.5
        "$RANKSCOPE" report --json "$1" >report.json 2>/dev/null || continue
        jq -e "$2" report.json >/dev/null && return
    done
    fail "not true of the running job: $2: $(jq -c '.findings[0]' report.json)"
}

# Like a batch system, it gives neither the ranks nor their recorders a chance.
kill_job() {
    local recorders ranks
    recorders=$(pgrep -d , -P "$(pgrep -P "$job")")
    ranks=$(pgrep -d , -P "$recorders")
    # shellcheck disable=SC2086
    kill -KILL ${recorders//,/ } ${ranks//,/ }
    wait "$job" || true
}

start deadlock '.findings[0].id == "deadlock" and (.findings[0].evidence | length) == 3'
holds report.json '.unfinished == "running"'
kill_job
find deadlock -type f -exec cksum {} + | sort >before
report deadlock
holds report.json '.unfinished == "killed" and (.findings[0] | .id == "deadlock" and .ranks == [0, 1]
    and .path == ["main", "receive_first", "MPI_Recv"] and .source.line == '"$(line_of hang.c receive))"
contains report.json "Rank 1 waits for rank 0 in \`MPI_Recv\`"
contains report.json "Ranks 2 and 3 wait for ranks 0 and 1 in \`MPI_Barrier\`"
expect 0 "$RANKSCOPE" info deadlock
expect 0 "$RANKSCOPE" diff deadlock deadlock
expect 0 "$RANKSCOPE" export deadlock --to site -o site
grep -rqF '"deadlock"' site || fail "the page lacks the finding"
expect 0 "$RANKSCOPE" convert deadlock -o deadlock.pv3dbin
report deadlock.pv3dbin
holds report.json '.findings[0].ranks == [0, 1]'
same_output "cat before" "find deadlock -type f -exec cksum {} + | sort"
expect 0 "$RANKSCOPE" record --recover deadlock
is_standard deadlock
report deadlock
holds report.json '.findings[0].ranks == [0, 1]'

# The neighbours' waits list messages that have long arrived, which must not look like a cycle.
start stalled '.findings[0].id == "stalled" and .findings[0].region == "read_forever"'
kill_job
report stalled
holds report.json '.time_s.io < 0.1 * .time_s.useful'
holds report.json '.findings[0] | .id == "stalled" and .ranks == [2] and .moment.rank == 2
    and .source.line == '"$(line_of hang.c read)"
