#!/usr/bin/env bash
# What recording costs. With LIBDARSHAN=/path/to/libdarshan.so, Darshan is measured beside it.
source "$(dirname "$0")/lib.sh"
FILES=${FILES:-100000}

cc -O2 -o writes "$SOURCE/bench/record_writes.c" -ldl
printf '%s\n' 'NAME_INCLUDE ^/dev/null *' 'MODMEM 256' 'MAX_RECORDS 200000 DXT_POSIX' >darshan.conf

# median FILE COLUMN
median() {
    cut -d ' ' -f "$2" "$1" | sort -g | awk '{ all[NR] = $1 } END { print all[int((NR + 1) / 2)] }'
}

# added FILE: the nanoseconds that its writes took beyond those of the bare program.
added() {
    echo $(($(median "$1" 2) - $(median bare 2)))
}

least() {
    sort -g "$1" | head -n 1
}

percent() {
    awk -v a="$1" -v b="$2" 'BEGIN { printf "%.0f%%", 100 * (a - b) / b }'
}

darshan() {
    rm -f peer.darshan
    env LD_PRELOAD="$LIBDARSHAN" DARSHAN_ENABLE_NONMPI=1 DARSHAN_LOGFILE="$PWD/peer.darshan" \
        DARSHAN_CONFIG_PATH="$PWD/darshan.conf" "$@"
}

# The kinds take turns, so that a busy spell touches all of them.
for ((run = 0; run < RUNS; run++)); do
    ./writes /dev/null >>bare
    "$RANKSCOPE" record -q -o log.darshan --include /dev/null -- ./writes /dev/null >>ours
    "$RANKSCOPE" record -q -o log.darshan --include /dev/null --dxt -- ./writes /dev/null >>ours--dxt
    [ -n "${LIBDARSHAN:-}" ] || continue
    darshan ./writes /dev/null >>theirs
    darshan DXT_ENABLE_IO_TRACE=1 ./writes /dev/null >>theirs--dxt
done
bare=$(median bare 1)
for flag in "" --dxt; do
    ours=$(added "ours$flag")
    result "record${flag:+ $flag}: added to a 64-byte write of $bare ns" \
        "$ours ns, $(percent $((bare + ours)) "$bare")" "at most $([ -z "$flag" ] && echo 23 || echo 30)%"
    [ -n "${LIBDARSHAN:-}" ] || continue
    theirs=$(added "theirs$flag")
    result "record${flag:+ $flag}: beside the $theirs ns that Darshan adds" "$(ratio "$ours" "$theirs")" "at most 0.5"
done

tree=$DATA/small-files-$FILES
if [ ! -d "$tree" ]; then
    for ((folder = 0; folder < FILES / 1000; folder++)); do
        mkdir -p "tree/$folder"
        head -c 1024000 /dev/zero | split -b 1024 -a 3 - "tree/$folder/sample-"
    done
    mv tree "$tree"
fi

# Prints the seconds that tar itself takes.
# shellcheck disable=SC2016
timed_tar=(bash -c 'TIMEFORMAT=%3R; { time tar cf all.tar -C "$0" .; } 2>&1' "$tree")
TIMEFORMAT=%3R
for ((run = 0; run < RUNS + 1; run++)); do
    rm -f all.tar log.darshan
    "${timed_tar[@]}" >>tar-bare
    rm all.tar
    { time "$RANKSCOPE" record -q -o log.darshan -- "${timed_tar[@]}" >>tar-ours; } 2>>tar-whole
done
bare=$(least tar-bare)
result "record: tar of $FILES small files, $bare s alone" "$(percent "$(least tar-ours)" "$bare") slower" "at most 20%"
result "record: the same with the writing of the log" "$(percent "$(least tar-whole)" "$bare") slower" "at most 50%"
