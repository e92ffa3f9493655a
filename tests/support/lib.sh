# shellcheck shell=bash
# Sourced by every shell test. The test then runs in a scratch folder that is removed at exit.
set -euo pipefail

SOURCE=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
SHARED=$SOURCE/../shared
RANKSCOPE=${RANKSCOPE:-$SOURCE/build/rankscope}
BUILD=$(dirname "$RANKSCOPE")
SCRATCH=$(mktemp -d)
export SOURCE SHARED RANKSCOPE BUILD RANKSCOPE_CACHE=$SCRATCH/.cache
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1
# Open MPI stays on this machine, and does not spin while more processes than cores take turns.
export OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader OMPI_MCA_oob_tcp_if_include=lo
export OMPI_MCA_mpi_yield_when_idle=1
# Two mpiruns race to make and remove a common session folder, so each test has its own. A busy
# mpirun can also see a process end before it sees its MPI_Finalize.
export OMPI_MCA_orte_tmpdir_base=$SCRATCH/.mpi OMPI_MCA_orte_allowed_exit_without_sync=1
# A sanitizer's usual exit code is 1, which a test could take for a clean error.
export ASAN_OPTIONS=exitcode=99 UBSAN_OPTIONS=exitcode=99:print_stacktrace=1
trap 'jobs -p | xargs -r kill 2>/dev/null || true; rm -rf "$SCRATCH"' EXIT
trap 'echo "FAILED at ${BASH_SOURCE[0]}:$LINENO: $BASH_COMMAND" >&2' ERR
cd "$SCRATCH"

fail() {
    echo "FAILED at line ${BASH_LINENO[-2]}: $*" >&2
    exit 1
}

skip() {
    echo "skipped: $*"
    exit 77
}

# Skips the rest of the test without the public test files.
need_shared() {
    [ -d "$SHARED/data" ] && return
    [ "${CI:-}" != true ] || fail "CI needs ../shared"
    skip "../shared is missing"
}

# shared_trace NAME: unpacks a shared OTF2 trace into ./NAME.
shared_trace() {
    need_shared
    [ -d "$1" ] || tar xf "$SHARED/data/otf2/$1.tar.xz"
}

# expect CODE COMMAND...: runs it, with its output in ./stdout and ./stderr.
expect() {
    local wanted=$1 code=0
    shift
    "$@" >stdout 2>stderr || code=$?
    [ "$code" = "$wanted" ] || fail "exit $code, not $wanted, from: $* $(tail -n 40 stderr)"
}

# contains FILE TEXT
contains() {
    grep -qF -- "$2" "$1" || fail "'$2' is not in $1: $(head -c 2000 "$1")"
}

# lacks FILE TEXT
lacks() {
    [ -f "$1" ] || fail "$1 is missing"
    ! grep -qF -- "$2" "$1" || fail "'$2' is in $1"
}

# equal VALUE EXPECTED
equal() {
    [ "$1" = "$2" ] || fail "got '$1', not '$2'"
}

# holds FILE JQ_CONDITION
holds() {
    if [ ! -s "$1" ] || ! jq -e "$2" "$1" >/dev/null; then fail "not true of $1: $2"; fi
}

# same_output COMMAND COMMAND: both succeed, and print the same, which is not nothing.
# Each is one string. `cmp <(...) <(...)` would pass if both failed.
same_output() {
    eval "$1" >left.out || fail "exit $? from: $1"
    eval "$2" >right.out || fail "exit $? from: $2"
    [ -s left.out ] || fail "nothing came from: $1"
    cmp left.out right.out || fail "these differ: $1; $2"
}
