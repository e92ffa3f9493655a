#!/usr/bin/env bash
# labels: once
# The recorder sees the I/O, or knows that it did not. Pipes and sockets are not storage.
source "$(dirname "$0")/lib.sh"
HIDDEN=$PROGRAMS/hidden_io

# offers MODE: whether the kernel has what it needs.
offers() {
    local code=0
    "$HIDDEN" "$1" || code=$?
    rm -f data
    [ $code != 77 ]
}

record -- "$HIDDEN" folders
row_has 'file:.*/work' 'folder && mkdirs == 50 && rmdirs == 50 && lists == 50 && links == 100'
row_has 'file:.*/work' 'unlinks == 100 && changes == 50 && lookups == 51 && failed_opens == 100 && failed_stats == 50'
row_has 'file:.*/work/deep' 'failed_stats == 50'
counters work POSIX OPENS=0 STATS=0
counters absent POSIX OPENS=absent
awk -F '\t' '$4 == "POSIX_F_META_TIME" && $6 ~ /work$/ && $5 > 0 { timed = 1 } END { exit !timed }' parsed
row_has job 'causes == 0 && gaps == 0 && least > 0 && least == most && most <= run'

record -- "$HIDDEN" flags
counters appended POSIX MAX_BYTE_WRITTEN=299
counters logged STDIO MAX_BYTE_WRITTEN=14
row_has 'file:.*/appended' 'append && !truncations'
row_has 'file:.*/replaced' 'dsync && !sync && truncations == 2'
row_has 'file:.*/synced' 'sync && !dsync'

if offers libaio; then
    record -- "$HIDDEN" libaio
    counters data POSIX WRITES=200 BYTES_WRITTEN=819200 CONSEC_WRITES=199 READS=3 BYTES_READ=8202
    row_has 'file:.*/data' async
    row_has job 'causes == 0'
fi

record -- "$HIDDEN" mapped
counters data POSIX MMAPS=1 WRITES=0
row_has 'file:.*/data' 'mapped && msyncs == 2'
row_has job 'causes == 2 && mapped == 8 * 2^20'
row_has process:hidden_io 'causes == 2'
# A file system in memory makes no page dirty.
[[ $(rows process:hidden_io) == *" stored=0 "* ]] || row_has job 'unseen_written >= 7 * 2^20'

if offers ring; then
    record -- "$HIDDEN" ring
    row_has job 'causes == 1'
fi

if [ -r /proc/self/io ]; then
    record -- "$HIDDEN" direct
    [ "$(uname -m)" != x86_64 ] || row_has job 'causes == 4 && unseen_written >= 8 * 2^20 && unseen_written < 9 * 2^20'
    record -- env -i "$(command -v dd)" if=data of=copy bs=1M status=none
    row_has job 'checked && causes == 4 && unseen_read > 7 * 2^20 && unseen_written >= 8 * 2^20'
fi

record -- "$KNOWN"_static files 3
row_has job 'causes == 4'

record -- "$HIDDEN" reused
counters first POSIX BYTES_WRITTEN=5
counters second POSIX BYTES_WRITTEN=0

record -- "$HIDDEN" pipe
counters pipe POSIX OPENS=absent
row_has job 'causes == 0 && most == 0'
record -- sh -c 'seq 500000 | cut -c 1-4 | wc -c >/dev/null'
row_has 'file:<STDOUT>' not_storage
row_has job 'causes == 0'

record -- "$HIDDEN" workers
equal "$(rows process:hidden_io | cut -d ' ' -f 3,4 | xargs)" "threads=3 written=5300 threads=1 written=100 threads=1 written=100"
row_has rank:0 'written == 5500 && least > 0 && least <= likely && likely <= most && most <= seconds + 1e-5'

# What is excluded is tallied, and is not unseen.
record --exclude '*.big' -- sh -c 'dd if=/dev/zero of=a.big bs=1M count=4 status=none; cat /etc/passwd | wc'
row_has excluded: 'written == 4 * 2^20 && seconds > 0'
row_has excluded:/etc "read >= $(stat -Lc %s /etc/passwd)"
row_has job 'causes == 0'
elsewhere=$(mktemp -p /var/tmp)
record -- sh -c "echo data >$elsewhere; rm $elsewhere"
counters "${elsewhere#/}" POSIX BYTES_WRITTEN=5

# A process that cannot reach the session.
# shellcheck disable=SC2016
record -- bash -c 'echo go >data; RANKSCOPE_RECORD_SESSION=${RANKSCOPE_RECORD_SESSION/:\//:/elsewhere/} cat data'
contains stderr "a process could not reach the counters"
contains parsed "POSIX module is incomplete"
row_has job 'gaps == 32'
record -- sh -c 'echo go >data; ulimit -f 1; cat /dev/null'
contains stderr "could not store its counters"
row_has job 'gaps == 4'
nothing_left
