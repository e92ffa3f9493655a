#!/usr/bin/env bash
# The report of a PerfMon file, beside gzip -dc and the tables of Athena's PerfMonSerializer.
# Making the larger input takes about a minute, the first time.
source "$(dirname "$0")/lib.sh"

generate() {
    [ -f "$DATA/pmon-$1.pmon.gz" ] && return
    /usr/bin/python3 "$SHARED/tools/gen-pmon" "$1.pmon.gz" --events "$1" --components 200
    mv "$1.pmon.gz" "$DATA/pmon-$1.pmon.gz"
}
short=$DATA/pmon-1000.pmon.gz
long=$DATA/pmon-10000.pmon.gz

generate 1000
generate 10000
tables='import sys; sys.path.insert(0, sys.argv[1]); __import__(sys.argv[2], fromlist=["_"]).extract_pmon_data(sys.argv[3])'
RUNS=1 measure /usr/bin/python3 -B -c "$tables" "$SHARED/reference" perfmon_serializer "$short"
reference=$CPU

measure gzip -dc "$short"
gzip=$CPU
measure "$RANKSCOPE" report "$short"
ours=$CPU
result "PerfMon report, 1,000 events: CPU" "$ours s, $RSS MiB"
result "PerfMonSerializer's tables ($reference s) / report" "$(ratio "$reference" "$ours")" "at least 100"
result "Report / gzip -dc ($gzip s)" "$(ratio "$ours" "$gzip")" "at most 1"

measure "$RANKSCOPE" report "$long"
result "10,000 events ($CPU s) / 1,000 events" "$(ratio "$CPU" "$ours")" "at most 11"
result "Peak memory, 10,000 events" "$RSS MiB" "under 64 MB"

RANKSCOPE_LIBRARY=$BUILD/librankscope.so measure /usr/bin/python3 -B -c "$tables" "$SOURCE/python" rankscope.pmon "$short"
result "PerfMonSerializer's tables / rankscope.pmon's ($CPU s)" "$(ratio "$reference" "$CPU")"
