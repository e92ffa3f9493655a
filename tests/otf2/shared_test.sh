#!/usr/bin/env bash
# Exports of real traces are valid for OTF2's own tools. labels: once
source "$(dirname "$0")/../support/lib.sh"

for name in ping-pong-papi thread-multiple hip-mi300 stencil4d-64; do
    shared_trace "$name"
    expect 0 "$RANKSCOPE" export "$name" --to otf2 -o "$name.copy"
    same_output "otf2-print $name/traces.otf2 2>/dev/null" "otf2-print $name.copy/traces.otf2 2>/dev/null"
done

# The original draws many warnings, for its repeated and unordered ids.
shared_trace eztrace-lammps
expect 0 "$RANKSCOPE" export eztrace-lammps --to otf2 -o lammps --begin 200ms --end 300ms
expect 0 otf2-print --silent -Werror lammps/traces.otf2
