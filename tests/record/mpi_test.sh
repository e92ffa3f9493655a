#!/usr/bin/env bash
# labels: once
# Both families of MPI, from C and Fortran, with the launcher on either side of mpirun.
source "$(dirname "$0")/lib.sh"

check_c() {
    contains parsed "# nprocs: $1"
    lacks parsed "unrecorded = MPI-IO"
    RANK=-1 counters shared MPIIO COLL_OPENS="$1" INDEP_OPENS=0 HINTS="$1" VIEWS="$1" SYNCS="$1" \
        COLL_WRITES="$1" INDEP_WRITES="$1" SPLIT_WRITES="$1" NB_WRITES="$1" INDEP_READS="$1" \
        BYTES_WRITTEN=$(($1 * 4096)) BYTES_READ=$(($1 * 100)) ACCESS1_ACCESS=1024 \
        RW_SWITCHES="$1" SLOWEST_RANK_BYTES=4196
    RANK=-1 counters shared POSIX MAX_BYTE_WRITTEN=$(($1 * 4096 - 1))
    RANK=1 counters own1 MPIIO INDEP_OPENS=1 BYTES_WRITTEN=8 HINTS=0
    RANK=1 counters own1 POSIX BYTES_WRITTEN=8
    nothing_left
    rm shared own*
}

for family in openmpi mpich; do
    command -v "mpicc.$family" "mpif90.$family" >/dev/null || skip "$family is not installed"
    run=mpirun.$family
    "mpicc.$family" -o app "$SOURCE/tests/record/programs/mpi_io.c"

    record --dxt -- "$run" -n 4 ./app
    equal "$(awk '$1 == "X_MPIIO" && $2 == 1 && $6 > 8 { printf "%s ", $5 }' traced)" "4096 5120 6144 7168 4136 "
    check_c 4

    rm -f calls.*
    record -- "$run" -n 2 strace -ff -y -s 0 -o calls ./app
    agrees_with_strace shared
    check_c 2

    mkdir "$family"
    expect 0 env DARSHAN_JOBID=JOB JOB=31 "$run" -n 3 "$RANKSCOPE" record -o "$family" -- ./app
    equal "$(grep -c wrote stderr)" 1
    parse "$family"/*_app_id31-*.darshan
    check_c 3

    expect 0 env LD_PRELOAD="$LIBRARY:${LIBRARY%.so}-$family.so" DARSHAN_LOGFILE=site.darshan "$run" -n 2 ./app
    parse site.darshan
    check_c 2
    rm site.darshan

    # Loaded privately and late, as Python's extensions do.
    "mpicc.$family" -shared -fPIC -o app.so "$SOURCE/tests/record/programs/mpi_io.c"
    record -- "$run" -n 2 /usr/bin/python3 -c 'import ctypes; ctypes.CDLL("./app.so").main(0, None)'
    check_c 2

    "mpicc.$family" -D_GNU_SOURCE -o probe "$SOURCE/tests/record/programs/mpi_probe.c"
    record -- "$run" -n 1 ./probe
    counters probed MPIIO COLL_WRITES=1 BYTES_WRITTEN=4
    equal "$(cat probed)" data
    rm probed

    for binding in F90 F08; do
        "mpif90.$family" -D$binding -o app "$SOURCE/tests/record/programs/mpi_io.F90"
        record -- "$run" -n 2 ./app
        RANK=-1 counters shared MPIIO COLL_OPENS=2 COLL_WRITES=2 INDEP_READS=2 BYTES_WRITTEN=800 BYTES_READ=80
        RANK=1 counters unit POSIX BYTES_WRITTEN=400
        rm shared unit
    done
done

# With the other family's library the program still runs, and the log says what it lacks.
expect 0 env LD_PRELOAD="$LIBRARY:${LIBRARY%.so}-openmpi.so" DARSHAN_LOGFILE=site.darshan mpirun.mpich -n 2 ./app
parse site.darshan
contains parsed "unrecorded = MPI-IO"
