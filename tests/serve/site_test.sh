#!/usr/bin/env bash
# A site is for publishing: it has no arguments unless asked, and on request no paths.
# shellcheck source=tests/serve/lib.sh
source "$(dirname "$0")/lib.sh"

# reveal SITE: all that it holds goes to ./revealed, with its PV3D files as plain OTF2.
reveal() {
    cat "$1"/manifest.json "$1"/report/*.json >revealed
    for file in "$1"/*/*.pv3dbin; do
        rm -rf plain
        "$RANKSCOPE" export "$file" --to otf2 -o plain
        cat "$file" plain/traces.{otf2,def} >>revealed
    done
}

mkdir project-x
"$RANKSCOPE" record -q --dxt -o run.darshan -- sh -c 'echo hello >project-x/result' --token=SECRET
"$RANKSCOPE" convert -q run.darshan -o log.pv3dbin
/usr/bin/python3 - <<'PYTHON'
import otf2

with otf2.writer.open("project-x/trace", timer_resolution=1000) as trace:
    define = trace.definitions
    group = define.location_group("p", system_tree_parent=define.system_tree_node("n"))
    events = trace.event_writer("t", group=group)
    region = define.region("solve", source_file="/home/project-x/solve.c")
    events.program_begin(0, "/home/project-x/app", ["--token=SECRET", "solve"])
    events.enter(1, region)
    events.leave(9, region)
    events.program_end(10, 0)
PYTHON

for input in run.darshan log.pv3dbin project-x/trace; do
    rm -rf usual asked hidden
    "$RANKSCOPE" export $input --to site -o usual
    reveal usual
    lacks revealed SECRET
    contains revealed project-x
    "$RANKSCOPE" export $input --to site -o asked --arguments
    reveal asked
    contains revealed SECRET
    "$RANKSCOPE" export "$PWD/$input" --to site -o hidden --hide-paths
    reveal hidden
    lacks revealed SECRET
    lacks revealed project-x
    lacks revealed "$PWD"
done
contains hidden/report/0.json solve

bash "$SOURCE/tests/pmon/make_tarball.sh" project-x/job.pmon.gz events=2 fast=1
"$RANKSCOPE" record -q --trace -o project-x/recording -- sh -c 'echo hello >project-x/result' --token=SECRET
for input in job.pmon.gz recording; do
    rm -rf usual hidden
    "$RANKSCOPE" export "$PWD/project-x/$input" --to site -o usual
    reveal usual
    lacks revealed SECRET
    "$RANKSCOPE" export "$PWD/project-x/$input" --to site -o hidden --hide-paths
    reveal hidden
    lacks revealed project-x
done
expect 2 "$RANKSCOPE" export run.darshan --to csv -o out.csv --hide-paths
