#!/usr/bin/env bash
# labels: once
# Beside the Python converter: default flags on every public trace, the others on three small ones.
# shellcheck source=tests/support/lib.sh
source "$(dirname "$0")/../support/lib.sh"
need_shared

reference() {
    /usr/bin/python3 -B "$SHARED/reference/otf2_to_pv3d.py" "$@" --workers 1 --quiet 2>/dev/null
}

# agree TRACE FLAG...
agree() {
    reference "$1"/*.otf2 --output theirs "${@:2}"
    expect 0 "$RANKSCOPE" convert "$1" --output ours --workers 3 "${@:2}"
    expect 0 "$SHARED/tools/pv3d-compare" theirs.pv3dbin ours.pv3dbin
}

for archive in "$SHARED"/data/otf2/*.tar.xz; do
    name=$(basename "$archive" .tar.xz)
    shared_trace "$name"
    case $name in
    # The reference crashes on these, or loses calls, or leaves out columns.
    apex-hpx | eztrace-lammps | stencil4d-64 | hip-mi300 | sleep-hour)
        expect 0 "$RANKSCOPE" convert "$name" --output ours --plain --json
        holds stdout '.calls > 0'
        expect 0 "$RANKSCOPE" info --check ours.pv3dbin
        ;;
    apex-missing-file)
        expect 3 "$RANKSCOPE" convert "$name" --output ours --plain
        contains stderr 8.evt
        ;;
    *)
        agree "$name"
        expect 0 "$RANKSCOPE" info --check theirs.pv3dbin
        ;;
    esac
done

/usr/bin/python3 -B "$SHARED/tools/make-edge-traces" edge rank-order gpu-location timer-1mhz \
    anchor-name no-locations >/dev/null
for name in rank-order gpu-location timer-1mhz anchor-name; do
    agree "edge/$name"
done
expect 1 "$RANKSCOPE" convert edge/no-locations
contains stderr "no locations"

"$SHARED/tools/gen-trace" generated --ranks 9 --iterations 40 --papi --delay 4:3:90000000
printf 'MPI_Send\n\n  compute \nMPI_Waitall\n' >regions.txt
for name in ping-pong-papi sub-communicator generated; do
    agree "$name" --loss-level 2+0+1 --papi-loss yes --quantize-mode delta-ceil \
        --ll1-drop-threshold 3000 --ll2-drop-threshold 0 --region-list MPI_Recv,compute
    agree "$name" --loss-level 0 --time-block-length 17ms --span-duplicate-limit 1 \
        --ignore-non-mpi-events --begin-time 2.5us --ignore-papi-presets
    agree "$name" --no-derived --ignore-non-enter-leave --region-list @regions.txt \
        --region-list-mode keep --begin-time 100
    reference "$name" --format txt --output theirs
    expect 0 "$RANKSCOPE" convert "$name" --format txt --output ours
    # The two name their output, and count the input's size, differently.
    sed -i -E '2s/"(size_bytes|workers|quiet|output)":[^,}]*//g' theirs.pv3dtxt ours.pv3dtxt
    cmp theirs.pv3dtxt ours.pv3dtxt
done
