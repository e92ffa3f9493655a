#!/usr/bin/env bash
# labels: once
# What the tracer records of MPI, against the programs' own counts.
source "$(dirname "$0")/tracer_lib.sh"

# Each rank has printed its messages and bytes.
check_messages() {
    local own sent='kind == "SEND" || kind == "ISEND"'
    local received='kind == "RECV" || (kind == "IRECV_DONE" && flags == "-")'
    own=$(awk '{ messages += $1; bytes += $2 } END { print messages, bytes }' stdout)
    equal "$(sum "$sent") $(sum "$sent" bytes)" "$own"
    equal "$(sum "$received") $(sum "$received" bytes)" "$own"
    equal "$(over "$sent { open[key, tag]++ } $received { open[key, tag]--; if (peer < 0) print }
                   END { for (k in open) if (open[k]) print k }")" ""
    equal "$(over 'kind ~ /^I(SEND|RECV|COLLECTIVE)$/ { open[rank, request]++ }
                   kind ~ /_DONE$/ { open[rank, request]-- }
                   END { for (k in open) if (open[k]) print k }')" ""
}

# traffic FUNCTION SENT RECEIVED: summed over the ranks.
traffic() {
    local which="name == \"MPI_$1\" && tag < 30 && kind !~ /_DONE/"
    equal "$1 $(sum "$which" bytes) $(sum "$which" count)" "$*"
}

check_calls() {
    equal "$(sum 'flags == "cancelled-"')" 4
    equal "$(sum 'kind == "POLLS" && name == "MPI_Iprobe"' count)" 4000
    equal "$(sum 'kind == "POLLS" && name == "MPI_Iprobe" && tag == 998')" 4
    equal "$(sum 'kind == "PROBE" && bytes == 20')" 12
    equal "$(sum 'name == "MPI_Ssend" && path ~ /\/main\/modes$/')" 4
    # A sample may fall into the loader's lazy binding, whose frame the unwinder cannot leave.
    equal "$(sum 'kind != "SAMPLE" && path ~ /cut/')" 0

    traffic Gather 32 32
    traffic Gatherv 24 24
    traffic Scatter 32 32
    traffic Scatterv 32 32
    traffic Allgather 96 96
    traffic Allgatherv 128 128
    traffic Alltoallv 96 96
    traffic Alltoallw 128 128
    traffic Reduce_scatter 128 128
    traffic Scan 80 80
    traffic Exscan 48 48
    traffic Iallreduce 128 128
    traffic Neighbor_alltoall 32 32
    traffic Put 48 0
    traffic Get 0 32
    traffic Fetch_and_op 0 16
    traffic File_write_at_all 160 0
    traffic File_read_at 80 0

    # The members of each communicator agree on its key, and on the order of its collectives.
    equal "$(over 'name == "MPI_Barrier" { n[key, tag]++ } END { for (k in n) print n[k] }' |
        sort | tr -d '\n')" 222222444444
    equal "$(over 'kind ~ /COLLECTIVE$/ { if ((key, tag) in was && was[key, tag] != name) print
                                          was[key, tag] = name }')" ""
    equal "$(sum 'name == "MPI_Win_lock" && tag == 1 && peer == 0')" 4
    equal "$(sum 'name == "MPI_Win_post"')" 8
    # What MPI does beneath its calls is not the program's.
    equal "$(sum 'kind == "IO" && name == "write"') $(sum 'kind == "PROCESS" && rank >= 0' thread)" "0 4"
}

hang_is_visible() {
    dump && [ "$(sum 'flags ~ /open|awaited/ && (tag == 20 || tag == 21)')" = 2 ]
}

for family in openmpi mpich; do
    command -v "mpicc.$family" "mpif90.$family" >/dev/null || skip "$family is not installed"
    mpirun=mpirun.$family
    "mpicc.$family" -w -O1 -g -o app "$SOURCES/trace_mpi.c" -pthread
    trace -- "$mpirun" -n 4 ./app
    name_frames app
    check_messages
    check_calls
    parse run/io.darshan
    counters shared MPIIO BYTES_WRITTEN=160

    trace -- "$mpirun" -n 2 ./app threads
    check_messages
    equal "$(sum 'name == "MPI_Waitall" && thread > 0')" 120

    for binding in F77 F90 F08; do
        "mpif90.$family" -D$binding -o ring "$SOURCES/trace_mpi.F90"
        trace -- "$mpirun" -n 2 ./ring
        check_messages
        traffic Allreduce 24 24
        equal "$(sum 'name == "MPI_Barrier"') $(sum 'name == "MPI_Finalize"')" "2 2"
    done
done

# Open MPI, from here on.
mpicc.openmpi -w -O1 -g -o app "$SOURCES/trace_mpi.c" -pthread
if /usr/bin/python3 -c 'import mpi4py' 2>/dev/null; then
    printf '%s\n' 'from mpi4py import MPI' 'def swap(world):' \
        '    world.Sendrecv_replace(bytearray(8), 1 - world.rank, 0, 1 - world.rank)' \
        'swap(MPI.COMM_WORLD)' 'print("1 8\n", end="")' >swap.py
    trace -- mpirun.openmpi -n 2 /usr/bin/python3 swap.py
    check_messages
    equal "$(sum 'kind == "SEND" && path ~ /^\/<module>:4\/swap:3\/MPI/')" 2
fi

# Before mpirun, `record` does not reach the ranks on other nodes.
expect 0 "$RANKSCOPE" record --trace -o half -- \
    mpirun.openmpi -n 1 ./app flood 1 : -n 1 env -u LD_PRELOAD ./app flood 1
contains stderr "only 1 of 2 ranks were traced"

# Nothing is lost from the totals, whether memory or the size limit runs out.
for limit in --trace-size=100K --trace-memory=400K; do
    trace "$limit" -- mpirun.openmpi -n 1 ./app flood 400000
    equal "$(sum 'kind ~ /^I?SEND$/' '(flags == "total-" ? count : 1)') $(sum 'kind ~ /^I?SEND$/' bytes)" "$(cat stdout)"
    [ "$(sum 'kind == "GAP"')" -gt 0 ] || fail "$limit dropped nothing"
    contains stderr "${limit%=*}"
done

# The open calls of a running job can be read, and outlast SIGKILL of all its processes.
rm -rf run
# shellcheck disable=SC2016
mpirun.openmpi -n 2 sh -c 'echo $$ >>groups; exec "$@"' sh "$RANKSCOPE" record --trace -o run -- ./app hang 2>/dev/null &
eventually hang_is_visible
expect 2 "$RANKSCOPE" record --recover run
contains stderr "still running"
while read -r group; do kill -KILL -- "-$group" 2>/dev/null || true; done <groups
wait || true
hang_is_visible

# An MPI of no known family gets its calls as they were made.
printf '%s\n' 'int MPI_Init(int *a, char ***b) { return 0; }' \
    'int MPI_Send(char *a, int b, int c, int d, int e, int f) { return *a + b + c + d + e + f; }' >stubs.c
cc -shared -fPIC -o libmpistubs.so stubs.c
printf '%s\n' 'int main(void) { return MPI_Init(0, 0) + MPI_Send("\1", 2, 3, 4, 5, 6); }' >serial.c
cc -w -std=gnu89 -o serial serial.c ./libmpistubs.so
STATUS=21 trace -- ./serial
contains stderr "ran untouched"
lacks events MPI_Send
echo 'int PMPI_Initialized(int *flag) { return !(*flag = 1); }' >>stubs.c
cc -w -std=gnu89 -rdynamic -o serial serial.c stubs.c
STATUS=21 trace -- ./serial
contains stderr "ran untouched"
