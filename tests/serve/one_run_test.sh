#!/usr/bin/env bash
# labels: threads
# All that a server shows is of one run, from the preview to a selection, whatever befalls the input
# and the cache.
# shellcheck source=tests/serve/lib.sh
source "$(dirname "$0")/lib.sh"

"$RANKSCOPE" demo whole
"$RANKSCOPE" export whole --to otf2 --ranks 0-1 -o pair
"$RANKSCOPE" export whole --to otf2 --ranks 0-3 -o four

# The folder is replaced. The timeline stands in for it.
cp -r pair job
start job
mv job job.old
cp -r four job
get 200 "${URL}report/0.json"
same_output "jq 'del(.title)' body" "'$RANKSCOPE' report pair --json | jq 'del(.title)'"
get 200 "${URL}report/0.json?begin=1ms"
same_output "jq 'del(.title)' body" "'$RANKSCOPE' report pair --json --begin 1ms | jq 'del(.title)'"
stop 0
start job.old
get 200 "${URL}report/0.json"
same_output "jq 'del(.title)' body" "'$RANKSCOPE' report pair --json | jq 'del(.title)'"
stop 0

rm -r "$RANKSCOPE_CACHE"
start job.old
get 200 "${URL}report/0.json"
mv body report.json
get 200 "${URL}data/0.pv3dbin"
mv body data
stop 0

# Entries that are cut, or have a byte changed under the same size and time, are made again.
cut_short() { truncate -s 5 "$1"; }
change_byte() {
    cp -p "$1" was
    printf '\377' | dd of="$1" bs=1 seek=$(($(stat -c %s "$1") / 2)) conv=notrunc status=none
    touch -r was "$1"
}
for damage in cut_short change_byte; do
    for ending in pv3dbin report overlay notes; do
        for entry in "$RANKSCOPE_CACHE"/*."$ending"; do $damage "$entry"; done
        start job.old
        get 200 "${URL}report/0.json"
        cmp body report.json
        get 200 "${URL}data/0.pv3dbin"
        cmp body data
        get 206 -r -8 "${URL}overlay/0.pv3dbin"
        equal "$(cat body)" PV3DEXT1
        stop 0
    done
done

# Nothing can stand in for a log's counters, or for a PV3D file that is written over.
for name in a b; do
    "$RANKSCOPE" record -q --dxt -o $name.darshan -- dd if=data of=$name.copy status=none
done
"$RANKSCOPE" convert -q pair
"$RANKSCOPE" convert -q four
start a.darshan pair.pv3dbin
mv b.darshan a.darshan
cp four.pv3dbin pair.pv3dbin
for route in 'report/0.json?ranks=0' data/1.pv3dbin 'report/1.json?ranks=0'; do
    get 410 "$URL$route"
    contains body 'The input changed'
done
stop 0

# With little memory the demo counts as large, so it gets a preview and is converted meanwhile.
start whole --memory 64M
get 200 "${URL}manifest.json?early"
holds body '.files[0] | .url == "data/0.pv3dbin" or (.part | startswith("the first 64 of 256 ranks"))'
get 200 "${URL}preview/0.pv3dbin"
mv body preview.pv3dbin
expect 0 "$RANKSCOPE" info --check --json preview.pv3dbin
holds stdout '.ranks == 64 and .events > 64 * 100 and .events <= 131072'
get 200 "${URL}report/0.json"
same_output "cat body" "'$RANKSCOPE' report whole --json"
get 200 "${URL}manifest.json?early"
holds body '.progress == null and .files[0].url == "data/0.pv3dbin"'
stop 0
equal "$(find "$RANKSCOPE_CACHE" -name '*.part')" ""

start --compare pair four
get 200 "${URL}manifest.json"
holds body '.compare == "report/diff.json" and (.files | map(.name)) == ["pair", "four"]'
get 200 "${URL}report/diff.json"
same_output "jq . body" "'$RANKSCOPE' diff pair four --json | jq ."
stop 0
expect 2 "$RANKSCOPE" view --compare pair
expect 2 "$RANKSCOPE" view --compare pair a.darshan
