#!/usr/bin/env bash
# labels: once
# Recorded programs with planted causes, their cured twins, and healthy controls: each must get the
# right first finding. The programs are in programs/, where habit.h says why load does not matter.
source "$(dirname "$0")/../record/lib.sh"
here=$SOURCE/tests/io/programs

# judge SECONDS COMMAND...: records it in an empty folder. Less I/O than SECONDS is negligible.
judge() {
    echo "${*:2}"
    rm -rf run log.darshan
    mkdir run
    (cd run && expect 0 "$RANKSCOPE" record -o ../log.darshan -- "${@:2}")
    rejudge "$1"
}

rejudge() {
    expect 0 "$RANKSCOPE" report --json log.darshan --threshold negligible_share=0 \
        --threshold "negligible_seconds=$1"
    mv stdout report
}

# planted ID TEXT COMMAND...: the first finding, and a text in it.
planted() {
    judge 0.025 "${@:3}"
    holds report ".findings[0] | .id == \"$1\" and (tostring | contains(\"$2\"))"
}

# healthy COMMAND...: little I/O, of which nothing is in doubt.
healthy() {
    judge 10 "$@"
    holds report '.findings[0].id == "io_negligible"'
}

# has_no ID: not even if every microsecond matters.
has_no() {
    rejudge 0
    holds report "all(.findings[]; .id != \"$1\")"
}

# pair ID TEXT COMMAND...: the planted program and its twin.
pair() {
    planted "$@"
    healthy "${@:3}" cured
    # Opening a file once is metadata too, and so on.
    case $1 in metadata | slow_streams | inside_mpiio) ;; *) has_no "$1" ;; esac
}

habits=$BUILD/tests/io/habits
pair small_requests "tiny writes" "$habits" tiny_writes
pair small_requests "Read 1 MiB" "$habits" tiny_reads
pair frequent_syncs "fsync" "$habits" syncs
pair frequent_syncs "O_SYNC" "$habits" o_sync
pair frequent_syncs "after every 4.00 KiB" "$habits" other_syncs
pair frequent_syncs "one transaction" "$habits" commits
pair small_requests "std::endl" "$habits" stream_lines
pair frequent_syncs "msync" "$habits" mapped_syncs
pair random_access "random places" "$habits" random_reads
pair repeated_reads "is read" "$habits" rereads
pair repeated_writes "is written" "$habits" rewrites
pair metadata "stat()" "$habits" stats
pair metadata "failed look-ups" "$habits" missing_names
pair metadata "mkdir calls" "$habits" scratch_folders
pair slow_streams "flushes" "$habits" flushes

judge 3 "$habits" hidden_reads
holds report '.findings[0].id == "unseen_io" and .unseen.bytes >= 60e6'
healthy "$habits" hidden_reads cured

# Four work side by side, and then the program computes for a quarter of a second.
for workers in threads processes; do
    healthy "$habits" $workers cured
    has_no frequent_syncs
    planted frequent_syncs "4 files" "$habits" $workers
    holds report '.verdict.io_s <= .duration_s - 0.25 and all(.findings[]; .id != "impossible_time")'
done
holds report '[.processes[] | select(.bytes_written > 0)] | length == 4'

planted plain_transfer "no fault" "$habits" bulk_reads
healthy "$habits" appends
has_no repeated_writes
healthy "$habits" pipe_waits
has_no small_requests

mpicc.openmpi -o mpi_habits "$here/mpi_habits.c"
mpi=(mpirun.openmpi -n 4 "$PWD/mpi_habits")
for files in turns shared_turns; do
    planted taking_turns "4 ranks take turns" "${mpi[@]}" $files
    judge 0.025 "${mpi[@]}" $files cured
    holds report '.findings[0].id == "frequent_syncs"'
    has_no taking_turns
done
pair inside_mpiio "wait for rank 1" "${mpi[@]}" late_rank
pair small_requests "MPI_File_write_at_all" "${mpi[@]}" tiny_independent

pair dataset_layout "Dataset /grid" /usr/bin/python3 "$here/hdf5_habits.py" columns
pair dataset_layout "chunks of 1 x 4" /usr/bin/python3 "$here/hdf5_habits.py" tiny_chunks
