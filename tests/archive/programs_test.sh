#!/usr/bin/env bash
# labels: once
# What the archives of finished programs hold: names, lines and every message.
source "$(dirname "$0")/lib.sh"

command -v otf2-print g++ gfortran >/dev/null || skip "a compiler or otf2-print is not installed"

# trace NAME COMMAND...: records into the folder NAME, and prints it.
trace() {
    expect 0 "$RANKSCOPE" record --trace -o "$1" -- "${@:2}"
    is_standard "$1"
    report "$1"
}

# has_function NAME
has_function() {
    holds report.json "any(.regions[]; .name | test(\"$1\"))"
}

g++ -O2 -g -o names "$SOURCES/names.cpp"
trace named ./names
has_function '^mesh::Solver<double>::relax$'
has_function '^settle$'
grep -q "^SOURCE_CODE_LOCATION.*names.cpp.* Line Number: $(line_of names.cpp settle)\$" printed ||
    fail "the line of the inlined call is missing"
lacks printed __libc_start
mv report.json named.json
report
same_output "jq .regions named.json" "jq .regions report.json"

objcopy --only-keep-debug names names.debug
start=$(nm -C names | sed -n 's/^0*\([0-9a-f]*\) . mesh::Solver<double>::relax.*/\1/p')
strip names
trace stripped ./names
has_function "^names.0x$start\$"
objcopy --add-gnu-debuglink=names.debug names
trace linked ./names
has_function '^settle$'

# The program is replaced before its addresses are looked up.
gfortran -O0 -g -o model "$SOURCES/names.f90"
trace fortran ./model
has_function '^ocean::advect$'
expect 0 "$RANKSCOPE" record --trace -o rebuilt -- sh -c './names && exec mv model names'
contains stderr "was rebuilt"
report rebuilt
lacks report.json ocean

for family in openmpi mpich; do
    command -v "mpicc.$family" >/dev/null || skip "$family is not installed"
    "mpicc.$family" -O2 -w -o traffic "$SOURCES/traffic.c"
    expect 0 "mpirun.$family" -n 2 "$RANKSCOPE" record --trace -o "$family" -- ./traffic
    read -r count bytes <stdout
    is_standard "$family"
    for side in SEND RECV; do
        equal "$(sed -n "s/^MPI_I\?$side .*Length: \([0-9]*\).*/\1/p" printed |
            awk '{ sum += $1 } END { print NR, sum }')" "$count $bytes"
    done
    equal "$(grep -c '^RMA_PUT .*Bytes: 256' printed)" 2
    equal "$(grep -c '^IO_OPERATION_COMPLETE .*traffic.out.*Bytes Result: 256' printed)" 2
    report "$family"
    holds report.json ".messages | .matched == $count and .unmatched_sends + .unmatched_receives == 0"
done
