#!/usr/bin/env bash
# labels: once
# Whichever process of rankscope-mpi fails, all end, with one error and no output.
source "$(dirname "$0")/../support/lib.sh"
mpi=$BUILD/rankscope-mpi
[ -x "$mpi" ] || skip "rankscope-mpi was not built"

"$RANKSCOPE" demo whole
"$RANKSCOPE" export whole --to otf2 --ranks 0-15 -o run
mkdir out
echo older >out/run.pv3dbin

failed_cleanly() {
    equal "$(grep -c '^rankscope: error' stderr)" 1
    contains stderr "$1"
    equal "$(ls -A out)" run.pv3dbin
    equal "$(cat out/run.pv3dbin)" older
}

convert=("$mpi" convert run -o out/run.pv3dbin)
expect 1 mpirun -n 2 "${convert[@]}" : -n 1 "${convert[@]}" --tmp nowhere
failed_cleanly '--tmp nowhere'
expect 1 mpirun -n 3 "$mpi" report missing --html out/page.html
failed_cleanly 'missing: cannot open'
# One process meets a full disk while the others write. TCP needs no files of MPI's own.
expect 1 mpirun --mca btl self,tcp --mca btl_tcp_if_include lo \
    -n 1 "${convert[@]}" : -n 1 prlimit --fsize=20000 "${convert[@]}" : -n 1 "${convert[@]}"
failed_cleanly 'cannot write'
expect 2 mpirun -n 2 "$mpi" view run
failed_cleanly 'runs in one process'

expect 0 env -u NO_COLOR TERM=xterm mpirun -n 2 "$mpi" report run
"$RANKSCOPE" report run | cmp - stdout

# No process relies on another's being quick.
"$RANKSCOPE" export whole --to otf2 --ranks 0-1 --end 1ms -o pair
for format in bin txt; do
    "$RANKSCOPE" convert -q pair --format $format -o alone
    late=("$mpi" convert -q pair --format "$format" -o late)
    expect 0 mpirun -n 1 "${late[@]}" : -n 1 env LD_PRELOAD="$BUILD/tests/libstraggler.so" "${late[@]}"
    cmp alone.pv3d$format late.pv3d$format
done

# Damage that only the last process meets marks the result.
truncate -s 300 run/traces/15.evt
expect 3 mpirun -n 3 "$mpi" report run --json
holds stdout '.complete == false'
equal "$(grep -c '15.evt' stderr)" 1
