#include "record/preload/store.h"
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

enum {
    FIRST_SIZE = 16 << 10,
    LARGEST_GROWTH = 2 << 20,
    SPARE_SIZE = 8 << 20,
    ROOM_PER_FILE = 2 << 10,
    LOOKAHEAD = 512,
    CACHE_LINE = 64,
    MOST_FAILURES = 64,
    POPULATE_WRITE = 23, /* MADV_POPULATE_WRITE of Linux 5.14; older kernels refuse it harmlessly */
    PATH_ROOM = RKS_SESSION_PATH + 32,
};

rks_mapped_header *rks_current_store;

static size_t reserved_size;
static uint32_t failed_creations;

void rks_store_start(void)
{
    reserved_size = SPARE_SIZE + (size_t)rks_self.max_files * ROOM_PER_FILE +
                    (rks_self.tracing ? rks_self.trace_limit : 0);
    /* Under `ulimit -v` the address space is the program's to spend. */
    struct rlimit limit;
    if (getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur / 32 < reserved_size)
        reserved_size = limit.rlim_cur / 32;
    reserved_size -= reserved_size % FIRST_SIZE;
}

static void path_of(char path[PATH_ROOM], uint64_t serial)
{
    char *end = stpcpy(path, rks_self.folder);
    *end++ = '/';
    for (int shift = 60; shift >= 0; shift -= 4)
        *end++ = "0123456789abcdef"[serial >> shift & 15];
    memcpy(end, RKS_MAPPED_SUFFIX, sizeof RKS_MAPPED_SUFFIX);
}

/* Space is claimed before it is touched, or a full disk would raise SIGBUS; and within the limit on
 * file size, or we would raise SIGXFSZ. */
static bool claim_space(int fd, uint64_t from, uint64_t to)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < to) return false;
    int failure = EINTR;
    while (failure == EINTR)
        failure = posix_fallocate(fd, (off_t)from, (off_t)(to - from));
    return failure == 0;
}

static void fill_header(rks_mapped_header *store, uint64_t serial)
{
    struct utsname system;
    if (uname(&system) == 0)
        memcpy(store->host, system.nodename, strnlen(system.nodename, sizeof store->host - 1));
    store->version = RKS_MAPPED_VERSION;
    store->mpiio = rks_self.mpiio;
    store->origin_ns = rks_self.origin_ns;
    store->rank = rks_self.rank;
    store->ranks = rks_self.ranks;
    store->serial = serial;
    store->used = (sizeof *store + RKS_MAPPED_UNIT - 1) / RKS_MAPPED_UNIT * RKS_MAPPED_UNIT;
    store->committed = FIRST_SIZE;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    memcpy(store->magic, RKS_MAPPED_MAGIC, sizeof store->magic);
}

static void create_store(void)
{
    char path[PATH_ROOM];
    uint64_t serial = 0;
    int fd = -1;
    do {
        serial = (uint64_t)rks_unix_ns();
        path_of(path, serial);
        fd = (int)syscall(SYS_openat, AT_FDCWD, path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    } while (fd < 0 && (errno == EEXIST || errno == EINTR));

    void *mapping = MAP_FAILED;
    if (fd >= 0) {
        syscall(SYS_fchmod, fd, 0600); /* whatever the program's umask */
        /* The mapping keeps the lock, which tells others that we are running. */
        syscall(SYS_flock, fd, LOCK_SH | LOCK_NB);
        if (claim_space(fd, 0, FIRST_SIZE))
            mapping = mmap(NULL, reserved_size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
        syscall(SYS_close, fd);
    }
    if (mapping != MAP_FAILED) {
        madvise(mapping, reserved_size, MADV_DONTDUMP);
        fill_header(mapping, serial);
        rks_mapped_header *none = NULL;
        if (RKS_SWAP(&rks_current_store, &none, mapping)) return;
        munmap(mapping, reserved_size); /* another thread was first */
    }
    if (fd >= 0) syscall(SYS_unlinkat, AT_FDCWD, path, 0);
    if (mapping == MAP_FAILED) {
        RKS_ADD(&failed_creations, 1);
        memcpy(stpcpy(path, rks_self.folder), "/" RKS_MAPPED_LOST, sizeof "/" RKS_MAPPED_LOST);
        syscall(SYS_mkdirat, AT_FDCWD, path, 0700);
    }
}

rks_mapped_header *rks_store_get(void)
{
    if (!RKS_LOAD(&rks_current_store) && RKS_LOAD(&failed_creations) < MOST_FAILURES) {
        int saved = errno;
        create_store();
        errno = saved;
    }
    return RKS_LOAD(&rks_current_store);
}

/* Threads may grow the file at once: claiming a range twice does no harm. */
__attribute__((noinline)) static bool grow(rks_mapped_header *store, uint64_t needed)
{
    uint64_t from = RKS_LOAD(&store->committed);
    if (needed <= from) return true;
    if (RKS_LOAD(&store->failed_growths) >= MOST_FAILURES) return false;
    uint64_t to = needed + (from / 2 < LARGEST_GROWTH ? from / 2 : LARGEST_GROWTH);
    to += FIRST_SIZE - to % FIRST_SIZE;
    if (to > reserved_size) to = reserved_size;

    int saved = errno;
    char path[PATH_ROOM];
    path_of(path, store->serial);
    int fd = (int)syscall(SYS_openat, AT_FDCWD, path, O_RDWR | O_CLOEXEC);
    bool grown = fd >= 0 && claim_space(fd, from, to);
    if (fd >= 0) syscall(SYS_close, fd);
    if (grown) {
        madvise((char *)store + from, to - from, POPULATE_WRITE);
        while (from < to && !RKS_SWAP(&store->committed, &from, to))
            continue;
    } else {
        RKS_ADD(&store->failed_growths, 1);
    }
    errno = saved;
    return grown;
}

void rks_store_note_loss(rks_mapped_header *store, rks_layer layer, uint32_t loss)
{
    if (!(RKS_LOAD(&store->losses[layer]) & loss))
        __atomic_fetch_or(&store->losses[layer], loss, __ATOMIC_RELAXED);
}

rks_ref rks_store_take(rks_mapped_header *store, size_t size, rks_layer layer)
{
    size = (size + RKS_MAPPED_UNIT - 1) / RKS_MAPPED_UNIT * RKS_MAPPED_UNIT;
    uint64_t start = RKS_LOAD(&store->used);
    do {
        bool reserved = start + size <= reserved_size;
        if (!reserved ||
            (start + size > RKS_LOAD(&store->committed) && !grow(store, start + size))) {
            rks_store_note_loss(store, layer, reserved ? RKS_LOSS_SPACE : RKS_LOSS_FILES);
            return 0;
        }
    } while (!RKS_SWAP(&store->used, &start, start + size));
    /* The blocks to come are fetched during the program's next system call. */
    for (size_t at = 0; at < size && at < LOOKAHEAD; at += CACHE_LINE)
        __builtin_prefetch((char *)store + start + LOOKAHEAD + at, 1);
    return (rks_ref)(start / RKS_MAPPED_UNIT);
}

void rks_store_link(rks_ref *newest, rks_ref *older, rks_ref block)
{
    rks_ref head = RKS_LOAD(newest);
    do
        *older = head;
    while (!RKS_SWAP(newest, &head, block));
}
