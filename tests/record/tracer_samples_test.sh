#!/usr/bin/env bash
# labels: once
# What the tracer records of a program's own code: samples, blocked time, OpenMP and Python.
source "$(dirname "$0")/tracer_lib.sh"

between() {
    if [ "$1" -lt "$2" ] || [ "$1" -gt "$3" ]; then fail "$1 is not between $2 and $3"; fi
}

# With frame pointers, a blocked thread's is not known and has to be worked out.
for flags in -O2 -O0; do
    cc $flags -g -fno-optimize-sibling-calls -o shares "$SOURCES/trace_shares.c" -pthread
    trace -- ./shares
    name_frames shares
    on_cpu='kind == "SAMPLE" && flags == "-"'
    between $((100 * $(sum "$on_cpu && path ~ /main.three_quarters/" bytes) / $(sum "$on_cpu" bytes))) 72 78
    [ "$(sum 'flags == "off-" && path ~ /main\/blocked\/libc/')" -gt 0 ] || fail "the poll was not seen"
    equal "$(sum 'kind == "LOCK" && thread == 1 && path ~ /contends$/')" 1
    equal "$(sum 'name == "write" && path ~ /main\/writes$/' bytes)" 5
    contains events $'PROCESS\tshares\tfate=1 notes=0'
done

check_openmp() {
    equal "$(cat stdout)" 10636
    equal "$(sum 'kind == "FORK"') $(sum 'kind == "JOIN"')" "3 3"
    equal "$(sum 'kind == "TEAM_BEGIN" && tag == 3') $(sum 'kind == "BODY_END"')" "9 9"
    equal "$(sum 'kind == "ENTER" && name == "task"') $(sum 'kind == "ENTER" && name == "taskwait"')" "5 1"
    equal "$(sum 'kind == "ENTER"')" "$(sum 'kind == "LEAVE"')"
    equal "$(sum 'kind == "ENTER" && name ~ /barrier/')" 3
    equal "$(sum 'name == "critical"') $(sum 'name == "omp_set_lock"')" "6 6"
    # The workers' paths continue that of the fork.
    equal "$(sum 'kind == "SLEEP" && path ~ /main.run_regions/')" 17
}

cc -O1 -g -fopenmp -o openmp "$SOURCES/trace_openmp.c"
trace -- ./openmp
name_frames openmp
check_openmp

# Loaded privately, each with its own copy of the runtime, as Python's packages are.
for copy in a b; do
    sed "s/libgomp\.so\.1/libgomp-$copy.so/" "$(cc -print-file-name=libgomp.so)" >"libgomp-$copy.so"
    cc -O1 -fopenmp -fPIC -c "$SOURCES/trace_openmp.c"
    cc -shared -o "$copy.so" trace_openmp.o "./libgomp-$copy.so" -Wl,-rpath,"$PWD"
done
trace -- /usr/bin/python3 -c 'import ctypes
print(*(ctypes.CDLL(name).run_regions() for name in ("./a.so", "./b.so", "./a.so")))'
equal "$(cat stdout) $(sum 'kind == "TEAM_BEGIN" && tag == 3')" "10636 10636 10636 27"

cat >script.py <<'END'
import select, threading, time
def computes():
    while time.thread_time() < 0.3: sum(range(9999))
def wartet_länger():
    select.select([], [], [], 0.3)
computes()
threading.Thread(target=wartet_länger).start()
END
for python in ${PYTHONS:-/usr/bin/python3}; do
    trace -- "$python" script.py
    [ "$(sum 'flags == "-" && path ~ /^\/<module>:6\/computes:3/')" -gt 10 ] || fail "$python: no samples"
    [ "$(sum 'flags == "off-" && path ~ /^\/[A-Za-z._]*bootstrap.*\/wartet_länger:5/')" -gt 0 ] || fail "$python: not seen blocked"
done

clang -O1 -gdwarf-4 -fopenmp -o openmp "$SOURCES/trace_openmp.c" 2>/dev/null || skip "libomp is not installed"
trace -- ./openmp
name_frames openmp
check_openmp

# GCC's code on LLVM's runtime must not be recorded twice.
libomp=$(ldd openmp | awk '/libomp/ { print $3 }')
cc -O1 -g -fopenmp -c "$SOURCES/trace_openmp.c"
cc -o openmp trace_openmp.o "$libomp"
trace -- ./openmp
name_frames openmp
check_openmp
