#!/usr/bin/env bash
# labels: once
# Every command that writes, aimed at every kind of file that it must not replace.
source "$(dirname "$0")/../support/lib.sh"

mkdir data
cd data
"$RANKSCOPE" demo ../whole
"$RANKSCOPE" export ../whole --to otf2 --ranks 0-1 -o run
cp -r run other
"$RANKSCOPE" convert -q run -o a.pv3dbin
"$RANKSCOPE" convert -q other -o b.pv3dbin
for name in a b c; do
    "$RANKSCOPE" record -q --dxt -o $name.darshan -- dd if=a.pv3dbin of=../copy status=none
done
chmod u+w ./*.darshan
"$RANKSCOPE" fleet add -q jobs.db a.darshan
printf 'Time\twtime\tpss\trss\tswap\tvmem\tutime\tstime\n1\t0\t1\t1\t0\t1\t0\t0\n2\t1\t1\t1\t0\t1\t1\t0\n' >prmon.txt
echo '{"traceEvents":[{"ph":"X","name":"f","pid":1,"tid":1,"ts":0,"dur":5}]}' >torch.json
ln -s c.darshan link.pv3dbin
cd ..
sums() { find data -type f -exec sha1sum {} + | sort; }
sums >before

# refused COMMAND...: it fails, and says which file it kept.
refused() {
    local code=0
    "$RANKSCOPE" "$@" >stdout 2>stderr || code=$?
    [[ $code == [12] ]] || fail "exit $code from: $*"
    contains stderr data/
}
writers=(
    "export data/run --to csv -o" "export data/run --to png -o" "export data/run --to callgrind -o"
    "export data/run --to perfetto -o" "export data/run --to otf2 -o" "export data/run --to site -o"
    "export data/prmon.txt --to csv -o" "report data/run --html" "diff data/run data/run --html"
    "report data/a.darshan --drishti --csv" "fleet report data/jobs.db --html" demo
    "darshan convert data/a.darshan" "darshan merge data/a.darshan --output"
)
for writer in "${writers[@]}"; do
    for file in run/traces.otf2 run/traces.def run/traces/1.evt other/traces.otf2 other/traces/0.evt \
        a.pv3dbin a.darshan b.darshan jobs.db prmon.txt torch.json; do
        # shellcheck disable=SC2086
        refused $writer data/$file
    done
done
for file in run/traces.otf2 a.pv3dbin jobs.db prmon.txt; do
    refused record -o data/$file -- true
done
refused record -o data/c.darshan -- cat data/link.pv3dbin
chmod u-w data/c.darshan
refused record -o data/c.darshan -- true
chmod u+w data/c.darshan
for file in run/traces.otf2 a.pv3dbin b.darshan prmon.txt; do
    refused fleet add data/$file data/a.darshan
done
refused convert data/run -o data/link.pv3dbin

# An argument is forgotten before a pattern.
refused darshan merge --output data/?.darshan
refused darshan convert data/[ab].darshan
refused convert -o data/?.pv3dbin
refused report --drishti --csv data/?.darshan
mkdir 1 2
cp data/a.darshan 1/x.darshan
cp data/b.darshan 2/y.darshan
expect 2 "$RANKSCOPE" darshan merge --output ./?/*.darshan
# shellcheck disable=SC2016
expect 2 bash -c '"$RANKSCOPE" export data/run --to csv -o - >>data/run/traces/0.evt'
sums >after
cmp before after

# A command can be run again, also with other options, and may reuse a name that is no slip.
for _ in 1 2; do
    "$RANKSCOPE" darshan merge --renumber --output data/all.darshan data/?.darshan
    "$RANKSCOPE" darshan convert data/a.darshan data/new.darshan
    "$RANKSCOPE" darshan convert --obfuscate data/a.darshan data/new.darshan
    "$RANKSCOPE" convert -q data/a.pv3dbin -o data/new.pv3dbin
    "$RANKSCOPE" convert -q data/run -o data/b.pv3dbin
    "$RANKSCOPE" export data/run --to perfetto -o data/run.json
    "$RANKSCOPE" report data/a.darshan --drishti --csv data/codes.csv >/dev/null
done
"$RANKSCOPE" darshan convert data/a.darshan out.darshan
chmod u+w out.darshan
"$RANKSCOPE" darshan convert data/b.darshan out.darshan
chmod 400 out.darshan
expect 2 "$RANKSCOPE" darshan convert data/c.darshan out.darshan

# Names for open descriptors are written to where they stand.
"$RANKSCOPE" export data/run --to csv -o calls.csv
ln -s /dev/stdout mine
for name in - /dev/stdout /dev/fd/1 /proc/self/fd/1 mine; do
    echo earlier >all.csv
    { "$RANKSCOPE" export data/run --to csv -o $name && echo later; } >>all.csv
    { echo earlier && cat calls.csv && echo later; } >wanted
    cmp all.csv wanted
done
"$RANKSCOPE" report -q data/run --html /dev/stdout >>all.csv
contains all.csv earlier
contains all.csv '<!doctype html>'
expect 2 "$RANKSCOPE" convert data/run -o /dev/stdout
expect 2 "$RANKSCOPE" export data/run --to site -o /dev/stdout

# A name with an escape stays text on a terminal, and stays exact in a file.
"$RANKSCOPE" record -q --dxt -o odd.darshan -- dd if=wanted of=$'a\e[2Jb' status=none
"$RANKSCOPE" fleet add -q odd.db odd.darshan
for command in "export odd.darshan --to csv -o -" "darshan parse --csv odd.darshan" \
    "darshan dxt --csv odd.darshan" "fleet report odd.db --csv file_stats"; do
    script -qec "'$RANKSCOPE' $command" /dev/null >shown
    contains shown 'a?[2Jb'
    # shellcheck disable=SC2086
    expect 0 "$RANKSCOPE" $command
    contains stdout $'a\e[2Jb'
done
