#!/usr/bin/env bash
# labels: once
# The command's own behaviour, limits, kills, recovery, and recording without a launcher.
source "$(dirname "$0")/lib.sh"

# Status, streams, descriptors and signal settings are the command's own.
expect 7 "$RANKSCOPE" record -q -o log.darshan -- sh -c 'cat; echo err >&2; exit 7' <<<in
equal "$(cat stdout stderr | grep -v 'no I/O')" $'in\nerr'
show='ls /proc/self/fd; grep -E "^Sig(Blk|Ign)" /proc/self/status'
equal "$(trap '' USR1 CHLD && "$RANKSCOPE" record -o log.darshan bash -c "$show" 2>/dev/null)" \
    "$(trap '' USR1 CHLD && bash -c "$show")"
expect 127 "$RANKSCOPE" record -- no-such-program
contains stderr "no-such-program: cannot run"
expect 126 "$RANKSCOPE" record -- ./stdout
expect 2 "$RANKSCOPE" record
expect 2 "$RANKSCOPE" record --max-files 0 -- true
expect 1 "$RANKSCOPE" record -o absent/log.darshan -- touch ran
expect 1 "$RANKSCOPE" record --tmp absent -- touch ran
echo 'print(1)' >train.py
expect 2 "$RANKSCOPE" record -o train.py touch ran
equal "$(cat train.py)" 'print(1)'
expect 127 "$RANKSCOPE" record 'ls | wc'
contains stderr "sh -c"
cp "$KNOWN" in-this-folder
expect 127 "$RANKSCOPE" record in-this-folder
contains stderr "write ./in-this-folder"
[ ! -e ran ] || fail "the command ran although its log had nowhere to go"
record -- "$KNOWN"_static pattern
contains stderr "is statically linked"
nothing_left

record -- true
lacks parsed "unrecorded = MPI-IO"

# A process that outlives the command is not waited for.
record -- sh -c "$KNOWN waits 3 & until [ -e waiting ]; do sleep 0.01; done"
kill "$(cat waiting)"
contains stderr "still running"
counters data POSIX WRITES=3
nothing_left

# The default name, and a relocated prefix with a space in its path.
mkdir -p "new place/bin" "new place/lib" "é out"
cp "$RANKSCOPE" "new place/bin"
expect 1 "new place/bin/rankscope" record -- true
contains stderr "librankscope-record.so: is missing"
cp -r "$BUILD/lib/rankscope" "new place/bin/$(cat "$PROGRAMS/to_libraries")"
(cd "é out" && LOGNAME=ada SLURM_JOB_ID=4711 "../new place/bin/rankscope" record -q "$KNOWN" requests 3)
parse "é out"/ada_known_io_id4711-*_1.darshan
counters "é out/data" POSIX WRITES=3
contains parsed "# jobid: 4711"
contains parsed "rankscope_unrecorded = PnetCDF,DAOS"
rm "new place/bin/$(cat "$PROGRAMS/to_libraries")"/*-{openmpi,mpich}.so
expect 0 "new place/bin/rankscope" record -o log.darshan "$KNOWN" pattern
parse log.darshan
contains parsed "rankscope_unrecorded = MPI-IO,PnetCDF"

mkdir skip skipped
# shellcheck disable=SC2016
touch_all='for f in a.tmp keep.tmp skip/b skipped/c /dev/null; do echo >$f; done; read -r l </etc/passwd'
record --exclude '*.tmp' --exclude skip/ --include /dev/nul? --include '*/keep.*' -- sh -c "$touch_all"
equal "$(awk -F '\t' '$4 == "POSIX_OPENS" && $5 > 0 && $6 !~ /stdout/ { sub(".*/", "", $6); print $6 }' parsed | xargs)" "keep.tmp c null"

expect 0 env -C /etc "$RANKSCOPE" record -o "$PWD/log.darshan" cat passwd
contains stderr "add: --include ."
expect 0 env -C /etc "$RANKSCOPE" record -q -o "$PWD/log.darshan" --include . cat passwd
equal "$(cat stderr)" ""
parse log.darshan
counters etc/passwd POSIX OPENS=1

# Past Darshan's own limits nothing is lost; past ours the log says so.
record --dxt -- sh -c "$KNOWN files 5000; $KNOWN requests 60000"
counters 'file[0-9]+' POSIX WRITES=5000
equal "$(segments)" 65000
lacks parsed incomplete
record --max-files 10 -- "$KNOWN" files 50
contains stderr "raise --max-files"
contains parsed "POSIX module is incomplete"
counters 'file[0-9]+' POSIX WRITES=10
record --dxt-memory 64K -- "$KNOWN" requests 5000
contains stderr "raise --dxt-memory"
contains traced "DXT_POSIX module is incomplete"
lacks parsed " POSIX module is incomplete"
counters data POSIX WRITES=5000
record -- sh -c "ulimit -f 64; exec $KNOWN files 500"
contains stderr "could not store its counters"
record -- sh -c "ulimit -v 20000; exec $KNOWN files 50"
counters 'file[0-9]+' POSIX WRITES=50

expect 137 "$RANKSCOPE" record --dxt -o log.darshan -- "$KNOWN" killed 1000
parse log.darshan
equal "$(segments)" 1000

# start_waiting ARGUMENT...: records a command that waits. Sets launcher and program.
start_waiting() {
    rm -f waiting log.darshan
    "$RANKSCOPE" record -q --dxt -o log.darshan "$@" -- "$KNOWN" waits 100 2>/dev/null &
    launcher=$!
    until [ -e waiting ]; do
        kill -0 "$launcher"
        sleep 0.01
    done
    program=$(cat waiting)
}

# kill_both FOLDER: a process holds the lock on its counters until the very end.
kill_both() {
    kill -KILL "$launcher" "$program"
    expect 137 wait "$launcher"
    flock "$1"/rankscope-record-*/*.counters true
}

start_waiting
expect 1 "$RANKSCOPE" record --recover node
contains stderr "still running"
kill -TERM "$launcher"
expect 143 wait "$launcher"
parse log.darshan
counters data POSIX WRITES=100

for folder in node . 'node/rankscope-record-*'; do
    start_waiting
    kill_both node
    # shellcheck disable=SC2086
    expect 0 "$RANKSCOPE" record --recover $folder
    parse log.darshan
    counters data POSIX WRITES=100
    equal "$(segments)" 101
    nothing_left
done
expect 1 "$RANKSCOPE" record --recover node
contains stderr "holds no killed recording"

# Ranks as srun starts them, each on a node of its own. The second is killed with its launcher.
export SLURM_JOB_ID=99 SLURM_STEP_ID=0 SLURM_STEP_NUM_TASKS=3
mkdir node1
SLURM_PROCID=1 start_waiting --tmp node1
kill_both node1
for rank in 2 0; do
    SLURM_PROCID=$rank expect 0 "$RANKSCOPE" record -o log.darshan -- "$KNOWN" requests $((rank + 1))
done
[ ! -e log.darshan ] || fail "a log was written before all ranks had ended"
expect 3 "$RANKSCOPE" record --recover .
contains stderr "1 of 3 ranks left no counters"
expect 0 "$RANKSCOPE" record --recover node1
parse log.darshan
RANK=-1 counters data POSIX WRITES=104
contains parsed "# nprocs: 3"
lacks parsed incomplete
nothing_left

# A part that another rank is still writing has a hidden name, and does not count yet.
rm log.darshan
for rank in 0 1 2; do
    [ ! -e log.darshan ] || fail "a log was written before rank $rank had ended"
    SLURM_PROCID=$rank expect 0 "$RANKSCOPE" record -o log.darshan -- "$KNOWN" requests 1
    [ "$rank" != 1 ] || mkdir "$(echo log.darshan.*.parts)/.rankscope-1-2.part"
done
parse log.darshan
RANK=-1 counters data POSIX WRITES=3
nothing_left

# The last rank is killed as it clears up, after its log is written.
SLURM_PROCID=0 expect 0 "$RANKSCOPE" record -o log.darshan -- "$KNOWN" requests 2
SLURM_PROCID=1 expect 0 "$RANKSCOPE" record -o log.darshan -- "$KNOWN" requests 2
SLURM_PROCID=2 expect 137 strace -e trace=rmdir -e inject=rmdir:signal=KILL:when=5 \
    "$RANKSCOPE" record -o log.darshan -- "$KNOWN" requests 2
expect 1 "$RANKSCOPE" record --recover .
parse log.darshan
RANK=-1 counters data POSIX WRITES=6
rm -r ./*.parts.used

# Each rank records three commands in a row, and some are ahead of the others.
mkdir rounds
for turn in 0:1 0:2 1:1 0:3 2:1 2:2 2:3 1:2 1:3; do
    SLURM_PROCID=${turn%:*} expect 0 "$RANKSCOPE" record -o rounds -- "$KNOWN" requests "${turn#*:}"
done
equal "$(for log in rounds/*; do parse "$log" && counter data POSIX_WRITES -1; done | sort | xargs)" "3 6 9"
nothing_left

# One launcher, whose second rank is on a node that does not see the session's folder.
record -- sh -c "export SLURM_STEP_NUM_TASKS=2; SLURM_PROCID=0 $KNOWN requests 1
    SLURM_PROCID=1 RANKSCOPE_RECORD_SESSION=1:0:/absent $KNOWN files 1"
RANK=0 counters data POSIX WRITES=1
RANK=1 counters file0 POSIX WRITES=1
unset "${!SLURM_@}"

# Preloaded for every job, with no launcher.
site() {
    env LD_PRELOAD="$LIBRARY" "$@"
}
expect 5 site DARSHAN_LOGPATH="$PWD/logs" DXT_ENABLE_IO_TRACE=1 bash -c "$KNOWN requests 4; cd /; exec sh -c 'exit 5'"
equal "$(cat stdout stderr)" ""
logs=(logs/2???/[1-9]*/[1-9]*/*_bash_id*.darshan)
equal "${#logs[@]}" 1
parse "${logs[0]}"
equal "$(segments)" 4
expect 0 site DARSHAN_LOGPATH="$PWD/batch" RANKSCOPE_RECORD_SESSION=1:1:/absent "$KNOWN" requests 2
parse batch/*/*/*/*.darshan
counters data POSIX WRITES=2
expect 0 site DARSHAN_LOGFILE=exact.darshan "$KNOWN" family
equal "$(cat stdout stderr)" ""
parse exact.darshan
counters inherited POSIX WRITES=5
expect 0 site DARSHAN_LOGFILE=off.darshan DARSHAN_DISABLE=1 "$KNOWN" pattern
expect 0 site DARSHAN_LOGPATH="$PWD/idle" true
expect 0 site DARSHAN_LOGPATH="$PWD/idle" "$RANKSCOPE" report exact.darshan
expect 0 site "$KNOWN" pattern
equal "$(find . -name off.darshan -o -name idle)" ""
nothing_left
expect 137 site DARSHAN_LOGFILE=killed.darshan "$KNOWN" killed 6
expect 0 "$RANKSCOPE" record --recover node
parse killed.darshan
counters data POSIX WRITES=6
expect 0 site DARSHAN_LOGFILE=/dev/null/log.darshan "$KNOWN" pattern
