#!/usr/bin/env bash
# demo, info and export as a user runs them. labels: threads
source "$(dirname "$0")/../support/lib.sh"

expect 0 "$RANKSCOPE" demo "my dëmo"
otf2-print --silent -Werror "my dëmo/traces.otf2" >/dev/null
(ulimit -n 32 && expect 0 "$RANKSCOPE" info --check --json "my dëmo/")
holds stdout '.complete and .ranks == 256 and .topologies[0].sizes == [16, 16]'
holds stdout '.event_kinds.MpiIsend == 48 * 4 * 16 * 15 and .event_kinds.Enter == .event_kinds.Leave'
expect 1 "$RANKSCOPE" demo "my dëmo"

expect 0 "$RANKSCOPE" export "my dëmo" --to otf2 -o part --begin 10ms --end 14ms --ranks 0-7,105
otf2-print -Werror part/traces.otf2 >printed
same_output "grep -c ^ENTER printed" "grep -c ^LEAVE printed"
equal "$(awk '/^ENTER/ { print $2 }' printed | sort -nu | xargs)" "0 1 2 3 4 5 6 7 105"
equal "$(awk '/^(ENTER|LEAVE)/ { print $3 }' printed | sed -n '1p;$p' | xargs)" "10000000 14000000"

# The anchor, the folder, the folder of event files and a link all name the trace.
ln -s part/traces.otf2 link.otf2
for path in part part/traces.otf2 part/traces link.otf2; do
    expect 0 "$RANKSCOPE" info --json "$path"
    holds stdout '.ranks == 256'
done
expect 1 "$RANKSCOPE" info part/traces.def
contains stderr "is not the anchor"

cp -r part renamed
for end in .otf2 .def ""; do mv "renamed/traces$end" "renamed/run 1$end"; done
expect 0 "$RANKSCOPE" info renamed
cp "renamed/run 1.otf2" "renamed/run 2.otf2"
expect 1 "$RANKSCOPE" info renamed
contains stderr "holds 2 traces"

cp -r part killed
truncate -s 500 killed/traces/0.evt
: >killed/traces/1.evt
rm killed/traces/2.evt killed/traces/3.def killed/traces/5.evt
mkfifo killed/traces/5.evt
truncate -s 10 killed/traces/4.def
expect 3 "$RANKSCOPE" info --json killed
holds stdout '.complete == false and .events > 0'
for problem in "0.evt is cut short" "1.evt is empty" "2.evt is missing" "3.def is missing" \
    "4.def is cut short" "5.evt is not an ordinary file"; do
    contains stderr "killed/traces/$problem"
done
equal "$(wc -l <stderr)" 6
expect 3 "$RANKSCOPE" export killed --to otf2 -o rescued
otf2-print --silent rescued/traces.otf2 >/dev/null

rm -r killed/traces
expect 1 "$RANKSCOPE" info killed
contains stderr "all missing or empty"
rm killed/traces.otf2
expect 1 "$RANKSCOPE" info killed
contains stderr "has no anchor file"

# Writes fail past the size limit, as on a full disk.
mkdir full
(trap '' XFSZ && ulimit -f 20 && expect 1 "$RANKSCOPE" demo full/trace)
contains stderr "cannot write full/trace"
equal "$(ls -A full)" ""
