#!/usr/bin/env bash
# What becomes of each kind of event, file and folder.
source "$(dirname "$0")/lib.sh"

phases=$SOURCE/tests/chrome/phases.json
expect 0 "$RANKSCOPE" info --json "$phases"
holds stdout '.json_events == 22 and .dropped_events == 3 and .clipped_spans == 2
    and .gpu_operations == 2 and .threads == 1
    and .counters == ["queue", "queue waiting", "GPU 0 memory allocated", "GPU 0 memory reserved"]'

# call NAME START LENGTH: our export has this span, in microseconds from the first event.
call() {
    holds out.json "any(.traceEvents[]; .name == \"$1\" and .ts == $2 and .dur == $3)"
}
expect 0 "$RANKSCOPE" export "$phases" --to perfetto -o out.json
call outer 0 40
call inner 10 10.001
call overruns 52 8
call instant 70 0
call "never ends" 80 10
call "request one" 0 30
call "request two" 5 85
call "first kernel" 10 10
call "second kernel" 17 10
holds out.json '[.traceEvents[].name | select(. == "child" or . == "parent")] == ["child", "parent"]'

# Nineteen digits stay exact, and each file has its own base, wherever that stands.
mkdir "exact é"
echo '{"traceEvents":[{"ph":"X","name":"a","pid":1,"ts":1712195495519689.047,"dur":0.001}]}' \
    >"exact é/rank0.json"
echo '{"traceEvents":[{"ph":"X","name":"b","pid":1,"ts":519689.048,"dur":1}],
    "baseTimeNanoseconds":1712195495000000000}' | gzip >"exact é/RANK_2.JSON.gz"
echo '{"schema":"1.1","nodes":[]}' >"exact é/execution.json"
expect 0 "$RANKSCOPE" export "exact é" --to perfetto -o exact.json
holds exact.json '[.traceEvents[] | select(.ph == "X") | [.ts, .dur]] == [[0, 0.001], [0.001, 1]]'
expect 0 "$RANKSCOPE" info --json "exact é"
holds stdout ".ranks == 2"

# Other JSON is refused by name.
expect 1 "$RANKSCOPE" report "exact é/execution.json"
contains stderr "a PyTorch execution trace"
echo '{"rocprofiler-sdk-tool":[{}]}' >rocprof.json
expect 1 "$RANKSCOPE" info rocprof.json
contains stderr "rocprofv3's own JSON"
echo '[{"a":1}]' >other.json
expect 1 "$RANKSCOPE" report other.json
contains stderr "is JSON, but"
echo '{"traceEvents":[]}' >empty.json
expect 1 "$RANKSCOPE" report empty.json
contains stderr "holds no event"

# A cut file gives what precedes the cut, and is put on the clock of the others.
job run ranks=2 steps=2
cp -r run cut
head -c 15000 run/part-1.json >cut/part-1.json
expect 3 "$RANKSCOPE" info --json cut
contains stderr "part-1.json: the file is cut short"
holds stdout '.ranks == 2 and .duration_s < 1 and .complete == false'
gzip -c run/part-1.json >whole.gz
head -c 2000 whole.gz >cut.json.gz
expect 3 "$RANKSCOPE" report cut.json.gz

# Files of one rank are successive windows, unless they overlap.
cp run/part-0.json again.json
expect 1 "$RANKSCOPE" report run again.json
contains stderr "both hold rank 0 at the same time"
sed -i 's/1790000000000000000/1790000010000000000/' again.json
expect 0 "$RANKSCOPE" info --json run/part-0.json again.json
holds stdout '.ranks == 1 and .threads == 2 and .duration_s > 10'
sed -i 's/"pid": 5000/"pid": 6000/g' again.json
expect 1 "$RANKSCOPE" report run again.json
contains stderr "rank 0 of two different runs"

# The result is the same for any threads and memory, for files named singly, and from a PV3D file.
job large ranks=3 steps=40 cause=prepare
same() {
    expect 0 "$RANKSCOPE" report --json "$@"
    jq '{findings, time_s, gpus, regions}' stdout >figures.json
    cmp figures.json expected.json || fail "other figures from: $*"
}
expect 0 "$RANKSCOPE" report --json large --workers 1
jq '{findings, time_s, gpus, regions}' stdout >expected.json
same large --workers 3 --memory 64M
same large/part-{2,0,1}.json
expect 0 "$RANKSCOPE" convert large -o large.pv3dbin
same large.pv3dbin
expect 0 "$RANKSCOPE" export large --to otf2 -o large-otf2
same large-otf2
expect 0 "$RANKSCOPE" diff run large

# Our own export comes back with its ranks and messages.
"$RANKSCOPE" demo demo
"$RANKSCOPE" export demo --to otf2 --ranks 0-3 --end 20ms -o part
"$RANKSCOPE" export part --to perfetto -o part.json
expect 0 "$RANKSCOPE" report --json part
waited=$(jq .waiting_s stdout)
expect 0 "$RANKSCOPE" report --json part.json
holds stdout "$waited > 0 and (.waiting_s / $waited - 1 | fabs) < 0.01"
