#!/usr/bin/env bash
# labels: threads
# The server's guards, byte ranges and cache.
# shellcheck source=tests/serve/lib.sh
source "$(dirname "$0")/lib.sh"

"$RANKSCOPE" demo whole
"$RANKSCOPE" export whole --to otf2 --ranks 0-3 -o run
start run --allow-host hub.example
[[ $URL =~ ^http://127\.0\.0\.1:[0-9]+/[0-9a-f]{32}/$ ]] || fail "odd URL: $URL"
grep -q " 0100007F:$(printf %04X "${origin##*:}") 00000000:0000 0A" /proc/net/tcp || fail "not on loopback"

get 200 "$URL"
contains headers "Content-Security-Policy: default-src 'self'"
contains headers 'Referrer-Policy: no-referrer'
get 302 "${URL%/}"
get 403 "$origin/"
get 403 "$origin/manifest.json"
get 403 "$origin/${token%?}x/manifest.json"
get 403 -H 'Host: elsewhere.example' "$URL"
get 403 -H 'Host: localhost.elsewhere.example' "$URL"
get 200 -H 'Host: localhost:9999' "$URL"
get 200 -H 'Host: hub.example' "$origin/user/someone/proxy/8000/$token/manifest.json"
holds body '.live and .files[0].name == "run" and .files[0].url == "data/0.pv3dbin"'
holds body 'keys == ["files", "live", "note", "schema", "title"]'
size=$(jq '.files[0].size' body)
get 403 -H 'Host: hub.example' "$origin/user/someone/proxy/8000/manifest.json"
get 405 -X DELETE "${URL}data/0.pv3dbin"
for name in data/1.pv3dbin run/traces.otf2 data/../messages data/0.pv3dbin.gz; do
    get 404 "$URL$name"
done

data=${URL}data/0.pv3dbin
get 200 "$data"
mv body file
equal "$(stat -c %s file)" "$size"
get 206 -r 10-29 "$data"
cmp body <(tail -c +11 file | head -c 20)
get 206 -r -8 "$data"
equal "$(cat body)" PV3DEXT1
get 206 -r "$((size - 2))-$((size + 100))" "$data"
contains headers "Content-Range: bytes $((size - 2))-$((size - 1))/$size"
get 416 -r "$size-" "$data"

get 200 "${URL}report/0.json"
cmp body <("$RANKSCOPE" report run --json)
get 200 "${URL}report/0.json?begin=0.01&end=0.2&ranks=0%2C2"
holds body ". == $("$RANKSCOPE" report run --json --begin 0.01 --end 0.2 --ranks 0,2)"
get 400 "${URL}report/0.json?begin=soon"
get 206 -r -8 "${URL}overlay/0.pv3dbin"
expect 1 "$RANKSCOPE" view run --port "${origin##*:}"
contains stderr 'cannot listen'

# A second server takes the first one's file, whichever way the trace is named.
first=$(cached)
first_server=$server
first_token=$token
SSH_CONNECTION=yes SLURM_JOB_ID=1 SLURM_SUBMIT_HOST=login7 start run/traces.otf2
equal "$(cached)" "$first"
[ "$token" != "$first_token" ] || fail "the token is not random"
contains messages "ssh -N -J $(id -un)@login7 -L ${origin##*:}:127.0.0.1:${origin##*:} $(id -un)@$(hostname)"
stop 0

ln -s run/traces.otf2 link.otf2
for name in link.otf2 run/traces; do
    start $name
    stop 0
    equal "$(cached)" "$first"
done

# A changed trace is converted anew, and pushes the old file out of a small cache under its reader.
touch "$RANKSCOPE_CACHE/mine.txt"
truncate -s 300 run/traces/1.evt
for round in converted cached; do
    start run --cache-size 1
    grep -q '1.evt' messages || fail "no warning when $round"
    stop 3
done
equal "$(cached | wc -l)" 1
[ -f "$RANKSCOPE_CACHE/mine.txt" ] || fail "a file of the user's was removed"
get 200 "$data"
cmp body file
server=$first_server
stop 0

# What convert wrote needs no cache, and a plain file is converted for the viewer.
"$RANKSCOPE" export whole --to otf2 --ranks 0-1 -o pair
"$RANKSCOPE" convert -q pair
"$RANKSCOPE" convert -q pair --plain -o plain.pv3dbin
RANKSCOPE_CACHE=/dev/null/none start pair.pv3dbin
get 200 "${URL}data/0.pv3dbin"
cmp body pair.pv3dbin
stop 0
RANKSCOPE_CACHE=/dev/null/none expect 1 "$RANKSCOPE" view plain.pv3dbin
contains stderr 'set RANKSCOPE_CACHE'
start plain.pv3dbin pair
get 206 -r -8 "${URL}data/0.pv3dbin"
equal "$(cat body)" PV3DEXT1
get 200 "${URL}manifest.json"
holds body '(.files | length) == 2 and .files[0].overlay == null and (.note | length) > 0'
stop 0

"$RANKSCOPE" export pair --to site -o site
holds site/manifest.json ".live == false and .files[0].size == $(stat -c %s site/data/0.pv3dbin)"
cmp site/report/0.json <("$RANKSCOPE" report pair --json)
expect 1 "$RANKSCOPE" export pair --to site -o site
contains stderr 'exists already'
