#!/usr/bin/env bash
# Every job on a trace, with each allocation and write failing in turn.
source "$(dirname "$0")/lib.sh"

"$RANKSCOPE" demo whole
"$RANKSCOPE" export whole --to otf2 --ranks 0-1 --end 2ms -o run
"$RANKSCOPE" convert -q run
"$RANKSCOPE" convert -q run --plain -o plain.pv3dbin

survives out/a.pv3dbin convert run -q --workers 1 -o out/a.pv3dbin
survives out/a.pv3dtxt convert run -q --workers 2 --plain --format txt -o out/a.pv3dtxt
survives out/a.pv3dbin convert plain.pv3dbin -q --workers 1 --plain -o out/a.pv3dbin
survives - info run --check --workers 1
survives - info run.pv3dbin --check --json --workers 1
survives out/a.html report run --workers 1 --align-clocks --html out/a.html
survives - diff run run.pv3dbin --json --workers 1
for format in png perfetto callgrind csv; do
    survives out/a export run --to $format --workers 1 -o out/a
done
# The run above defines 256 locations, and each is two files to write.
survives - export "$SOURCE/tests/data/pv3d/version-3-extensions-1.pv3dbin" --to otf2 --workers 1 -o out/a
# The site repeats the jobs above.
FAULT_TRIES=${FAULT_TRIES:-40} survives - export run --to site --workers 1 -o out/a
conclude
