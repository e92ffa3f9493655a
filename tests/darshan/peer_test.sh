#!/usr/bin/env bash
# labels: once
# Darshan 3.5.0 reads what we write and prints what we print. It needs the real tools on the PATH.
# shellcheck source=tests/support/lib.sh
source "$(dirname "$0")/../support/lib.sh"
parser=$(command -v darshan-parser) || skip "Darshan's own tools are not on the PATH"
! grep -qI rankscope "$parser" || skip "darshan-parser is rankscope's"
need_shared
logs=$SHARED/data/darshan/logs

# A stock build cannot print AutoPerf's modules.
values() { grep -aE '^[^#]|^# (exe|run time|DXT,|Module  )' | grep -av '^AP'; }

agree() {
    darshan-parser --all "$1" >theirs.txt 2>/dev/null
    cmp <(values <theirs.txt) <("$RANKSCOPE" darshan parse --all "$1" | values)
    darshan-dxt-parser --show-incomplete "$1" >theirs.txt
    cmp <(values <theirs.txt) <("$RANKSCOPE" darshan dxt --show-incomplete "$1" | values)
}

for log in "$logs"/{rel-*,ior-*,made-{be,old,unc}*,apmpi-apxc*,partial-*,dxt-*,empty*}; do
    "$RANKSCOPE" darshan convert "$log" new.darshan
    agree new.darshan
done
"$RANKSCOPE" darshan convert --bzip2 "$logs/partial-dxt.darshan" new.darshan
agree new.darshan
"$RANKSCOPE" darshan merge --renumber --shared-redux --align-times -o job.darshan "$logs"/dlio-*
agree job.darshan
cmp <(darshan-diff "$logs"/graph-{read,write}.darshan) \
    <("$RANKSCOPE" darshan diff "$logs"/graph-{read,write}.darshan)
