#!/usr/bin/env bash
# Inputs that were packed for mailing open as they are, and no archive can do harm.
# shellcheck source=tests/serve/lib.sh
source "$(dirname "$0")/../serve/lib.sh"
mkdir spill
export TMPDIR=$PWD/spill
rankscope() { "$RANKSCOPE" "$@"; }
rankscope demo whole
mkdir -p mail/__MACOSX
rankscope export whole --to otf2 --ranks 0-3 -o "mail/rün"
echo hello >mail/README
tar czf run.tar.gz mail
tar cJf run.tar.xz -C mail rün
tar cjf run.tar.bz2 -C mail/rün .
tar cf run.tar mail
python3 -m zipfile -c run.zip mail
rankscope report mail/rün --json | jq 'del(.title)' >wanted
for archive in run.tar.gz run.tar.xz run.tar.bz2 run.tar run.zip; do
    same_output "rankscope report $archive --json | jq 'del(.title)'" "cat wanted"
done
expect 0 rankscope info run.zip
contains stdout run.zip/mail/rün
same_output "rankscope export run.zip --to csv -o -" "rankscope export mail/rün --to csv -o -"
{ env --default-signal=PIPE "$RANKSCOPE" export run.zip --to perfetto -o - 2>stderr || echo $? >code; } | head -c 1 >first
equal "$(cat code stderr)" 141
expect 0 rankscope diff run.zip run.tar.xz
expect 0 rankscope convert run.tar.gz
expect 0 rankscope info --check run.pv3dbin
expect 2 rankscope export run.zip --to csv -o run.zip
expect 2 rankscope export run.zip --to csv -o run.tar.xz
start run.tar.gz
get 200 "${URL}report/0.json"
same_output "jq 'del(.title)' body" "cat wanted"
stop 0

rankscope record -q --dxt -o job.darshan -- dd if=wanted of=copy status=none
mkdir logs
gzip <job.darshan >logs/job.darshan.gz
xz -k job.darshan
tar czf job.tar.gz job.darshan
for packed in logs/job.darshan.gz job.darshan.xz job.tar.gz; do
    for tool in parse dxt; do
        same_output "rankscope darshan $tool $packed" "rankscope darshan $tool job.darshan"
    done
    expect 0 rankscope darshan convert "$packed" again.darshan
    # The copy is compressed anew, and may come out a byte longer.
    same_output "rankscope darshan dxt again.darshan | grep -vF '(compressed)'" \
        "rankscope darshan dxt job.darshan | grep -vF '(compressed)'"
    equal "$(stat -c %a again.darshan)" 600
    rm again.darshan
    expect 0 rankscope darshan diff "$packed" job.darshan
    lacks stdout POSIX
    same_output "rankscope export $packed --to csv -o -" "rankscope export job.darshan --to csv -o -"
    same_output "rankscope report $packed --json | jq .command" "rankscope report job.darshan --json | jq .command"
done
expect 0 rankscope darshan merge --renumber --output both.darshan job.tar.gz job.darshan.xz
equal "$(stat -c %a both.darshan)" 600
expect 2 rankscope darshan merge --output job.darshan job.tar.gz job.darshan.xz
expect 2 rankscope darshan convert job.tar.gz job.tar.gz
expect 1 rankscope darshan parse --tmp spill run.zip
contains stderr 'run.zip: is an OTF2 trace'
expect 0 rankscope fleet add --json jobs.db logs
holds stdout '.added == 1'

# Damage is told under the archive's name.
tar cf cut.tar -C mail rün/traces.otf2 rün/traces.def rün/traces/{0,1,2,3}.evt
truncate -s -15000 cut.tar
expect 3 rankscope report cut.tar
contains stderr 'cut.tar: cannot be unpacked to its end'
contains stderr cut.tar/rün/traces/3.evt
{ head -c -8 run.tar.gz && printf 12345678; } >wrong-sum.tar.gz
expect 3 rankscope report wrong-sum.tar.gz
contains stderr corrupt

# refuses ARCHIVE REASON
refuses() {
    expect 1 rankscope report "$1"
    contains stderr "$1: $2"
}
tar czf empty.tar.gz mail/README
refuses empty.tar.gz 'holds no trace'
tar czf two.tar.gz mail job.darshan
refuses two.tar.gz 'holds several inputs'
tar cPf up.tar --transform 's,^,../../../,' wanted
refuses up.tar 'the name of its member'
truncate -s 1T huge
tar cSf bomb.tar huge
rm huge
refuses bomb.tar 'would unpack to more than'
mkdir outside
ln -s "$PWD/outside" link
tar cf link.tar link
tar rf link.tar --transform 's,^,link/,' wanted
refuses link.tar 'holds no trace'
equal "$(find outside spill -mindepth 1)" ""
