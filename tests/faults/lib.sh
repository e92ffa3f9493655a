# shellcheck shell=bash
source "$(dirname "${BASH_SOURCE[0]}")/../support/lib.sh"

# Without caches and arenas for threads, malloc counts exactly. Keeping its memory saves page faults.
export GLIBC_TUNABLES=glibc.malloc.tcache_count=0:glibc.malloc.arena_max=1
GLIBC_TUNABLES+=:glibc.malloc.mmap_max=0:glibc.malloc.trim_threshold=1000000000
# ASan is too slow for more than a sample.
if ldd "$RANKSCOPE" | grep libasan >/dev/null; then export FAULT_TRIES=${FAULT_TRIES:-12}; fi

# survives OUTPUT ARGUMENT...: see driver/driver.c.
survives() {
    echo -n "${*:2}: "
    "$BUILD/${DRIVER:-fault_driver}" "$@" 2>&1 || failed=true
}

conclude() {
    [ -z "${failed:-}" ] || fail "a fault was mishandled"
}
