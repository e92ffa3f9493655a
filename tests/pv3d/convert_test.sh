#!/usr/bin/env bash
# `convert` and `info` as they are typed.
# shellcheck source=tests/support/lib.sh
source "$(dirname "$0")/../support/lib.sh"

# header FILE: saves its JSON header as ./header.
header() {
    head -c "$((20 + $(od -An -tu4 -j12 -N4 "$1")))" "$1" | tail -c +21 >header
}

cp "$SOURCE/tests/data/pv3d/version-3-extensions-1.pv3dbin" stored.pv3dbin
expect 0 "$RANKSCOPE" export stored.pv3dbin --to otf2 -o "my run é"
mv "my run é" run
for format in otf2 site; do
    expect 2 "$RANKSCOPE" export stored.pv3dbin --to $format -o -
    contains stderr "new folder"
done

# Names.
expect 0 "$RANKSCOPE" convert run/ --json
holds stdout '.calls == 6 and .events == 20 and (.output | endswith("/run.pv3dbin"))'
expect 0 "$RANKSCOPE" convert run/traces.otf2 -o "other é" --quiet
equal "$(cat stdout stderr)" ""
cmp run.pv3dbin "other é.pv3dbin"
touch run/._traces.otf2 run/._a.otf2
for name in run run/traces; do
    expect 0 "$RANKSCOPE" convert "$name" -o again
    cmp run.pv3dbin again.pv3dbin
done
mkdir links
ln -s ../run links/latest
expect 0 "$RANKSCOPE" convert links/latest
[ -f links/latest.pv3dbin ] || fail "the output is not beside the link"
expect 2 "$RANKSCOPE" convert run.pv3dbin -o run
contains stderr "is the input"
expect 2 "$RANKSCOPE" convert run -o -
expect 1 "$RANKSCOPE" convert run -o missing/out

# The text form mirrors the binary one.
expect 0 "$RANKSCOPE" convert run --format TXT --loss-level 0 --no-derived --ignore-papi-presets
equal "$(head -n 1 run.pv3dtxt)" PV3DTXT1
equal "$(grep -A6 '^# long_intervals' run.pv3dtxt | tr '\n' '|')" \
    "# long_intervals|0 1|0 0|30000000000 30000000000|0 0|0 0|0 0|"
equal "$(grep -A3 '^# block 0' run.pv3dtxt | tr '\n' '|')" \
    "# block 0|0 1 2|1000 1000|4294967295 4294967295|"

# Wrong values.
for flag in --loss-level=3 --loss-level=1+ --loss-level= --papi-loss=maybe --format=xml \
    --time-block-length=1ms --time-block-length=5. --begin-time=-1 --begin-time=3days \
    --quantize-mode=up --region-list-mode=drop --ll1-drop-threshold=1.5 --span-duplicate-limit=x; do
    expect 2 "$RANKSCOPE" convert run -o wrong "$flag"
    contains stderr "${flag%=*}"
done
expect 1 "$RANKSCOPE" convert run -o wrong --region-list @nowhere
[ ! -e wrong.pv3dbin ] || fail "a failed run left a file"

# A region list as an editor on Windows saves it.
printf '\xef\xbb\xbfmain\r\n\r\n compute \r\n' >list.txt
expect 0 "$RANKSCOPE" convert run -o listed --plain --region-list @list.txt
equal "$(cat stderr)" ""
expect 0 "$RANKSCOPE" convert run -o typed --plain --region-list "main, compute,"
cmp listed.pv3dbin typed.pv3dbin
header listed.pv3dbin
holds header '.regions == ["MPI_Send", "MPI_Recv"]'
expect 0 "$RANKSCOPE" convert run -o typed --plain --region-list Main
contains stderr "no region named exactly 'Main'"
printf '\xff\xfem\0a\0' >list.txt
expect 1 "$RANKSCOPE" convert run -o wrong --region-list @list.txt
contains stderr "not UTF-8"

# A file that lost its extensions still has version 3.
expect 0 "$RANKSCOPE" info run.pv3dbin --check --json
holds stdout '.format == "pv3d" and .extensions and .checked and .calls == 6 and .messages == 1'
head -c -10 run.pv3dbin >cut.pv3dbin
expect 3 "$RANKSCOPE" info cut.pv3dbin --json
holds stdout '(.extensions | not) and (.complete | not) and .calls == 6'
expect 1 "$RANKSCOPE" report typed.pv3dbin
contains stderr lossy

# A killed job.
cp -r run killed
: >killed/traces/1.evt
expect 3 "$RANKSCOPE" convert killed --plain
contains stderr 1.evt
header killed.pv3dbin
holds header '.incomplete and .damaged_ranks == [1] and .levels[0].n_source == 3'
expect 3 "$RANKSCOPE" info killed.pv3dbin

# A full disk leaves the older file.
cp run.pv3dbin before
(
    trap '' XFSZ
    ulimit -f 4
    expect 1 "$RANKSCOPE" convert run
)
cmp run.pv3dbin before
equal "$(find . -name '.rankscope*')" ""
