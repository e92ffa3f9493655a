#!/usr/bin/env bash
# The `darshan` commands as a user types them.
# shellcheck source=tests/support/lib.sh
source "$(dirname "$0")/../support/lib.sh"
darshan() { "$RANKSCOPE" darshan "$@"; }
data() { darshan "$@" | grep -v '^#'; }

expect 2 darshan parse
expect 2 darshan merge a.darshan
expect 2 darshan convert --file out.dat a b
contains stderr "third column"
expect 1 darshan parse missing.darshan
contains stderr missing.darshan
for tool in parser dxt-parser convert merge diff; do
    equal "$(PATH=$BUILD:$PATH "$SOURCE/python/compat/bin/darshan-$tool" --version)" 3.5.0
done

need_shared
logs=$SHARED/data/darshan/logs
cp "$logs/ior-hdf5-dxt.darshan" "é log.darshan"
expect 0 darshan parse --tot --perf "é log.darshan"
contains stdout total_POSIX_OPENS
expect 2 darshan parse --json --csv "é log.darshan"
expect 0 "$RANKSCOPE" info --json "é log.darshan"
holds stdout '.ranks == 4 and .modules.H5D.version == 1 and .modules.DXT_POSIX.segments > 0'

expect 1 darshan parse "$logs/partial-stdio.darshan"
contains stdout MPIIO_COLL_OPENS
contains stderr --show-incomplete

# A cut in the DXT data, which `parse` does not even read.
head -c -100 "é log.darshan" >cut.darshan
expect 3 darshan parse cut.darshan
contains stderr "cut.darshan: the DXT_MPIIO module is damaged"
same_output "grep -v '^#' stdout" "data parse 'é log.darshan'"
expect 3 darshan dxt --json cut.darshan
holds stdout '.complete == false and .modules.DXT_MPIIO.damaged and (.modules.DXT_POSIX.damaged | not)'
expect 3 darshan convert cut.darshan saved.darshan
expect 0 darshan dxt --show-incomplete saved.darshan
head -c 500 cut.darshan >stub.darshan
expect 1 darshan convert stub.darshan none.darshan
[ ! -e none.darshan ] || fail "a failed conversion left its output"

# Darshan's own conversion is the test vector for the hashes.
darshan convert --obfuscate --key 7 "$logs/rel-x86-3.4.6.darshan" hidden.darshan
unordered() { darshan parse --json "$1" | jq -c '.mounts |= sort'; }
same_output "unordered hidden.darshan" "unordered '$logs/conv-obfuscated.darshan'"

for name in rel-ppc64-3.1.4 made-old-300 made-old-310 made-uncompressed apmpi-apxc ior-dfs-daos; do
    darshan convert "$logs/$name.darshan" new.darshan
    for command in parse dxt; do
        same_output "darshan $command --show-incomplete --csv new.darshan" \
            "darshan $command --show-incomplete --csv '$logs/$name.darshan'"
    done
    same_output "darshan parse --all new.darshan | grep '^# run time'" \
        "darshan parse --all '$logs/$name.darshan' | grep '^# run time'"
done

bytes() { awk -F '\t' '$4 ~ /POSIX_BYTES_|HEATMAP_(READ|WRITE)/ { sum += $5 } END { printf "%.0f", sum }'; }
darshan merge --renumber --shared-redux --align-times --output job.darshan "$logs"/dlio-*
each_process() { for log in "$logs"/dlio-*; do data parse "$log" || return; done; }
same_output "data parse job.darshan | bytes" "each_process | bytes"
expect 0 darshan parse job.darshan
contains stdout "# nprocs: 13"
expect 0 darshan merge --job-end-time 1800000000 --output ended.darshan "$logs/made-uncompressed.darshan"
expect 0 darshan parse ended.darshan
contains stdout "# end_time: 1800000000"
