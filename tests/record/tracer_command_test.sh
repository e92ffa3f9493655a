#!/usr/bin/env bash
# labels: once
# `record --trace` leaves the program, and the user's other data, as they were.
source "$(dirname "$0")/tracer_lib.sh"

equal "$(ldd "$BUILD/lib/rankscope/librankscope-trace.so" | grep -cvE 'vdso|ld-linux|lib(c|dl|pthread)\.so')" 0

for name in one two; do
    echo "long add_up(int n) { volatile long ${name}[9] = {0}; while (n--) *$name += n; return *$name; }" >$name.c
    cc -O1 -shared -fPIC -o $name.so $name.c
done
c++ -O1 -o unchanged "$SOURCES/trace_unchanged.cpp" -pthread -ldl -Wl,-z,now
expect 42 ./unchanged ./one.so ./two.so 10
STATUS=42 trace -- ./unchanged ./one.so ./two.so "${STRESS_MS:-300}"
equal "$(cat stdout)" unchanged
for library in one two libgcc_s; do
    [ "$(sum "kind == \"SAMPLE\" && path ~ /$library.so/")" -gt 0 ] || fail "no sample in $library"
done
nothing_left

for mode in rlimit mlock stack probes librt clone seccomp; do
    rm -f data
    trace -- "$PROGRAMS/touchy" $mode
done

# It ends as the command did, and says what to do next.
expect 3 "$RANKSCOPE" record --trace -o "it's here" -- sh -c 'exit 3'
equal "$(tail -n 1 stderr)" "rankscope: next, run: rankscope report 'it'\\''s here'"
equal "$(cd "it's here" && echo *)" "io.darshan recording traces traces.def traces.otf2"

# Nothing is replaced, and the command does not run.
expect 2 "$RANKSCOPE" record --trace -o "it's here/" -- touch ran
contains stderr "holds an earlier recording"
expect 2 "$RANKSCOPE" record --trace -o unchanged -- touch ran
contains stderr "is a file"
[ ! -e ran ] || fail "the command ran"
mkdir -p results/raw && touch results/raw/data results/recording
expect 0 "$RANKSCOPE" record --trace -o results -- true
ls results/raw/data results/true-*.trace/traces.otf2 >/dev/null
expect 126 "$RANKSCOPE" record --trace -o never -- ./one.c
[ ! -e never ] || fail "a command that did not start left a folder"

# Ranks agree on a folder, and a second command of the same launch does not join the first.
mkdir ranks
for _ in 1 2; do
    for rank in 0 1; do
        (cd ranks && PMI_RANK=$rank PMI_SIZE=2 PMI_JOBID=5 "$RANKSCOPE" record --trace -- true 2>>../said)
    done
done
equal "$(grep -c next said) $(find ranks -name traces.otf2 | wc -l)" "2 2"

# A pool ends its workers with a signal, which does not make the job a killed one.
trace -- /usr/bin/python3 -c 'import multiprocessing, time
with multiprocessing.Pool(1) as pool: pool.apply(time.sleep, [0.2])'
equal "$(grep -c fate=1 events) $(grep -c fate=2 events)" "2 0"

# The raw trace is private.
umask 0
trace -- true
equal "$(find run/raw -maxdepth 1 ! -name parts -perm /077)" ""

# A full disk ends the recording, not the job. The limit is for `record` alone.
# shellcheck disable=SC2016
expect 0 "$RANKSCOPE" record --trace -o full -- bash -c '
    until compgen -G "full/raw/*.0" >/dev/null; do read -rt 0.05 <> <(:) || true; done
    prlimit --pid $PPID --fsize=2000:
    for i in {1..3000}; do echo $RANDOM >"file$((i % 50))"; done
    until grep -q "the job goes on" stderr; do sleep 0.1; done
    prlimit --pid $PPID --fsize=unlimited:
    echo finished'
equal "$(cat stdout)" finished
[ -f full/traces.otf2 ] || fail "what was stored is lost"

# Without room for its events, a process runs untraced.
expect 0 "$RANKSCOPE" record --trace -o small -- bash -c 'ulimit -f 100; exec echo finished'
equal "$(cat stdout)" finished
contains stderr "are not traced"
