#!/usr/bin/env bash
# labels: once
# Programs with known I/O give exactly the known counters.
source "$(dirname "$0")/lib.sh"

heat() {
    awk -F '\t' -v bins="^HEATMAP_$2_BIN" -v name="heatmap:$1" \
        '$4 ~ bins && $6 == name { sum += $5 } END { print sum + 0 }' parsed
}

for program in "$KNOWN" "$KNOWN"_fortified; do
    record --dxt -- "$program" pattern
    counters data POSIX OPENS=2 DUPS=1 READS=5 WRITES=12 SEEKS=1 FSYNCS=1 MODE=420 MMAPS=0 \
        BYTES_READ=300 BYTES_WRITTEN=3100 MAX_BYTE_READ=6195 MAX_BYTE_WRITTEN=6195 \
        CONSEC_READS=1 CONSEC_WRITES=10 SEQ_READS=4 SEQ_WRITES=11 RW_SWITCHES=3 MEM_NOT_ALIGNED=1 \
        FILE_NOT_ALIGNED=14 FILE_ALIGNMENT="$(stat -fc %s .)" SIZE_READ_0_100=5 \
        SIZE_WRITE_0_100=11 SIZE_WRITE_1K_10K=1 STRIDE1_STRIDE=5546 STRIDE2_STRIDE=3096 \
        STRIDE3_STRIDE=200 STRIDE4_STRIDE=150 STRIDE4_COUNT=1 ACCESS1_ACCESS=100 ACCESS1_COUNT=13 \
        ACCESS2_ACCESS=50 ACCESS2_COUNT=2 ACCESS3_ACCESS=2000 ACCESS4_COUNT=0
    counters absent POSIX OPENS=absent
    equal "$(awk '$3 == "read" { printf "%s+%s ", $5, $6 }' traced)" "0+100 100+100 400+50 600+50 6196+0 "
    equal "$(segments) $(heat POSIX READ) $(heat POSIX WRITE)" "17 300 3100"

    rm -rf sub
    record -- "$program" variants
    counters sub/data POSIX OPENS=5 DUPS=2 WRITES=5 BYTES_WRITTEN=50 READS=8 BYTES_READ=80 STATS=5 \
        FDSYNCS=1 MODE=384 MEM_NOT_ALIGNED=0
    counters sub/copy POSIX OPENS=1 WRITES=2 MAX_BYTE_WRITTEN=19 RENAME_SOURCES=1
    counters sub/moved POSIX OPENS=1 RENAME_TARGETS=1
    counters sub POSIX OPENS=1 STATS=0 WRITES=0
    equal "$(awk '$4 == "POSIX_RENAMED_FROM" && $6 ~ /moved$/ { print $5 }' parsed)" \
        "$(awk '$4 == "POSIX_OPENS" && $6 ~ /copy$/ { print $3 }' parsed)"
    equal "$(segments)" 0

    record -- "$program" streams
    counters text STDIO OPENS=1 WRITES=4 BYTES_WRITTEN=30 READS=5 BYTES_READ=29 SEEKS=2 FLUSHES=1 \
        MAX_BYTE_READ=29 MAX_BYTE_WRITTEN=29
    counters text POSIX OPENS=1 FILENOS=1 WRITES=0
    counters wrapped STDIO OPENS=1 FDOPENS=1 BYTES_WRITTEN=7
    counters '<STDOUT>' STDIO OPENS=1 WRITES=2 BYTES_WRITTEN=8
    counters '<STD(IN|ERR)>' STDIO OPENS=absent
    equal "$(heat STDIO WRITE)" 45
done
nm -D "$KNOWN"_fortified >symbols
for symbol in __open64_2 __read_chk __pread64_chk __fprintf_chk __fread_chk __fgets_chk; do
    contains symbols "$symbol"
done

record --dxt -- "$KNOWN" threads
counters common POSIX WRITES=80000 BYTES_WRITTEN=640000 MAX_BYTE_WRITTEN=639999 ACCESS1_COUNT=80000
counters 'own-[^/]*' POSIX OPENS=4 WRITES=80000
counters 'raced[0-9]+' POSIX OPENS=4000
equal "$(segments) $(heat POSIX WRITE)" "160000 880000"

record -- "$KNOWN" family
counters inherited POSIX WRITES=5 BYTES_WRITTEN=1124 MAX_BYTE_WRITTEN=1113
counters other POSIX WRITES=1 BYTES_WRITTEN=5
contains parsed "# nprocs: 1"

record --dxt -- "$KNOWN" handlers
read -r ticks writes <stdout
counters ticked POSIX WRITES=$((ticks + writes)) BYTES_WRITTEN=$((ticks + writes))
counters from-handler POSIX OPENS="$ticks"
equal "$(segments)" $((ticks + writes))

# Times are those of the calls.
record -- sh -c 'printf a >early; sleep 0.35; printf bb >late'
awk -F '\t' '$4 == "POSIX_F_WRITE_START_TIMESTAMP" && $6 ~ /(early|late)$/ { at[$6 ~ /late$/] = $5 }
    $4 == "POSIX_F_WRITE_END_TIMESTAMP" && $6 ~ /late$/ { ended = $5 }
    $4 == "HEATMAP_F_BIN_WIDTH_SECONDS" { width = $5 }
    $4 ~ /^HEATMAP_WRITE_BIN/ && $5 > 0 { bin = substr($4, 19) }
    /^# run time/ { split($0, words, " "); total = words[4] }
    END { exit !(at[0] > 0 && at[1] - at[0] >= 0.35 && at[1] <= total + 0.001 &&
                 bin * width <= ended + 0.001 && (bin + 1) * width >= at[1] - 0.001) }' parsed || fail "the times are wrong"

# Lustre.
LD_PRELOAD=$PROGRAMS/liblustre_mock.so record -- sh -c 'echo a >plain; echo b | dd of=progressive bs=9; echo c | tee progressive2'
counters plain POSIX FILE_ALIGNMENT=1048576
counters plain LUSTRE NUM_COMPONENTS=1 COMP1_STRIPE_SIZE=4194304 COMP1_STRIPE_COUNT=3 COMP1_OST_ID_2=7 COMP1_EXT_END=-1
counters progressive LUSTRE NUM_COMPONENTS=3 COMP1_STRIPE_COUNT=0 COMP1_EXT_END=65536 COMP2_STRIPE_COUNT=2 \
    COMP2_OST_ID_0=10 COMP3_EXT_START=1073741824 COMP3_STRIPE_COUNT=4 COMP3_OST_ID_3=23
counters progressive2 LUSTRE COMP2_OST_ID_1=11
contains parsed $'LUSTRE_COMP1_STRIPE_PATTERN\tmdt'
contains parsed $'LUSTRE_COMP2_POOL_NAME\tflash'
nothing_left

# Darshan's own tools, if they are at hand, read the same from our log.
if command -v darshan-parser >/dev/null; then
    diff <(darshan-parser log.darshan | grep '^[A-Z]') <(grep '^[A-Z]' parsed)
fi
