#!/usr/bin/env bash
# labels: once
# Darshan reads what we write, because it is what Darshan writes itself: no distribution packages its
# tools, but the public logs came from its runtime and its darshan-convert. Where the tools are on the
# PATH, they are asked as well.
# shellcheck source=tests/support/lib.sh
source "$(dirname "$0")/../support/lib.sh"
need_shared
logs=$SHARED/data/darshan/logs

regions() { python3 "$SOURCE/tests/darshan/regions.py" "$1"; }

# writes THEIRS SOURCE OPTION...
writes() {
    "$RANKSCOPE" darshan convert "${@:3}" "$logs/$2.darshan" new.darshan
    same_output "regions new.darshan" "regions '$logs/$1.darshan'"
}
writes conv-bzip2 ior-hdf5 --bzip2
writes conv-obfuscated rel-x86-3.4.6 --obfuscate --key 7
for name in rel-x86-3.4.{1,3,5,6} rel-x86-3.5.0 ior-{hdf5,pnetcdf} dlio-2110365 empty; do
    writes "$name" "$name"
done

parser=$(command -v darshan-parser) || exit 0
! grep -qI rankscope "$parser" || exit 0

# A stock build cannot print AutoPerf's modules.
values() { grep -aE '^[^#]|^# (exe|run time|DXT,|Module  )' | grep -av '^AP'; }
ours() { "$RANKSCOPE" darshan "$@"; }

agree() {
    same_output "darshan-parser --all $1 2>/dev/null | values" "ours parse --all $1 | values"
    same_output "darshan-dxt-parser --show-incomplete $1 | values" "ours dxt --show-incomplete $1 | values"
}

for log in "$logs"/{rel-*,ior-*,made-{be,old,unc}*,apmpi-apxc*,partial-*,dxt-*,empty*}; do
    ours convert "$log" new.darshan
    agree new.darshan
done
ours convert --bzip2 "$logs/partial-dxt.darshan" new.darshan
agree new.darshan
ours merge --renumber --shared-redux --align-times -o job.darshan "$logs"/dlio-*
agree job.darshan
same_output "darshan-diff '$logs'/graph-{read,write}.darshan" "ours diff '$logs'/graph-{read,write}.darshan"
