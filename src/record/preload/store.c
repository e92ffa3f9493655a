/* No address space is reserved ahead, as the program may lower its limit on that, or lock all its
 * memory. When the file outgrows its mapping it is mapped again, at twice the length. The older
 * mappings stay and show the same bytes, so no pointer ever goes stale. */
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
    SIZE_STEP = 4 << 10,
    FIRST_SIZE = 16 << 10,
    FIRST_MAPPING = 128 << 10,
    LARGEST_GROWTH = 2 << 20,
    LOOKAHEAD = 512,
    CACHE_LINE = 64,
    MOST_FAILURES = 64,
    /* Older kernels refuse these harmlessly. */
    WIPE_ON_FORK = 18,   /* MADV_WIPEONFORK of Linux 4.14 */
    POPULATE_WRITE = 23, /* MADV_POPULATE_WRITE of Linux 5.14 */
};
#define LARGEST_STORE ((uint64_t)UINT32_MAX * RKS_MAPPED_UNIT)

rks_live_store rks_live;
rks_mapped_file rks_outside[RKS_OUTSIDE_KINDS];

static uint32_t failed_creations;

void rks_store_start(void)
{
    for (int kind = 0; kind < RKS_OUTSIDE_KINDS; kind++)
        rks_outside[kind].generation = RKS_OUTSIDE_GENERATION;
    if (getpagesize() == sizeof rks_live) madvise(&rks_live, sizeof rks_live, WIPE_ON_FORK);
}

static void path_of(char *path, uint64_t serial)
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
        failure = rks_allocate_unrecorded(fd, (int64_t)from, (int64_t)(to - from));
    return failure == 0;
}

/* Every mapping is a power of two long, and starts with the header. Its length is kept in a private
 * page before it, so that one pointer gives both. */
static uint64_t *length_of(rks_mapped_header *mapping)
{
    return (uint64_t *)mapping - 1;
}

static rks_mapped_header *map_store(int fd, uint64_t length)
{
    long page = getpagesize();
    long start = rks_syscall(SYS_mmap, NULL, (uint64_t)page + length, PROT_NONE,
                             MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1L, 0L);
    if (start == -1) return NULL;
    if (rks_syscall(SYS_mprotect, start, page, PROT_READ | PROT_WRITE) != 0 ||
        rks_syscall(SYS_mmap, start + page, length, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED,
                    fd, 0L) == -1) {
        rks_syscall(SYS_munmap, start, (uint64_t)page + length);
        return NULL;
    }
    rks_mapped_header *mapping = rks_pointer(start + page);
    madvise(mapping, length, MADV_DONTDUMP);
    *length_of(mapping) = length;
    return mapping;
}

static void unmap_store(rks_mapped_header *mapping)
{
    size_t page = (size_t)getpagesize();
    rks_syscall(SYS_munmap, (char *)mapping - page, page + *length_of(mapping));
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
    store->pid = rks_self.pid;
    store->parent_pid = getppid();
    memcpy(store->program, rks_self.program, sizeof store->program);
    store->started = rks_self.started;
    store->forked = rks_self.generation > 1;
    store->serial = serial;
    store->used = (sizeof *store + RKS_MAPPED_UNIT - 1) / RKS_MAPPED_UNIT * RKS_MAPPED_UNIT;
    store->committed = FIRST_SIZE;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    memcpy(store->magic, RKS_MAPPED_MAGIC, sizeof store->magic);
}

static bool create_store(char *path)
{
    uint64_t serial = 0;
    int fd = -1;
    do {
        serial = (uint64_t)rks_unix_ns();
        path_of(path, serial);
        fd = (int)rks_syscall(SYS_openat, AT_FDCWD, path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC,
                              0600);
    } while (fd < 0 && (errno == EEXIST || errno == EINTR));
    if (fd < 0) return false;

    rks_syscall(SYS_fchmod, fd, 0600); /* whatever the program's umask */
    /* The mapping keeps the lock, which tells others that we are running. */
    rks_syscall(SYS_flock, fd, LOCK_SH | LOCK_NB);
    rks_mapped_header *mapping =
        claim_space(fd, 0, FIRST_SIZE) ? map_store(fd, FIRST_MAPPING) : NULL;
    rks_syscall(SYS_close, fd);
    if (mapping) {
        fill_header(mapping, serial);
        rks_mapped_header *none = NULL;
        if (RKS_SWAP(&rks_live.store, &none, mapping)) return true;
        unmap_store(mapping); /* another thread was first */
    }
    rks_syscall(SYS_unlinkat, AT_FDCWD, path, 0);
    return mapping != NULL;
}

rks_mapped_header *rks_store_get(void)
{
    if (RKS_LIKELY(RKS_LOAD(&rks_live.generation))) return RKS_LOAD(&rks_live.store);
    if (RKS_LOAD(&failed_creations) >= MOST_FAILURES) return NULL;
    int saved = errno;
    if (getpid() != rks_self.pid) rks_after_fork();
    char *path = rks_scratch_take();
    if (RKS_LOAD(&rks_live.store) || (path && create_store(path)))
        RKS_PUBLISH(&rks_live.generation, rks_self.generation);
    else if (RKS_ADD(&failed_creations, 1) == 0)
        rks_report_gap(errno == EACCES || errno == ENOENT ? RKS_GAP_UNREACHED : RKS_GAP_SPACE);
    rks_scratch_return(path);
    errno = saved;
    return RKS_LOAD(&rks_live.store);
}

static bool lengthen_mapping(int fd, uint64_t needed)
{
    rks_mapped_header *current = RKS_LOAD(&rks_live.store);
    uint64_t length = *length_of(current);
    if (needed <= length) return true;
    while (length < needed)
        length *= 2;
    rks_mapped_header *longer = map_store(fd, length);
    if (!longer) return false;
    while (*length_of(current) < length)
        if (RKS_SWAP(&rks_live.store, &current, longer)) return true;
    unmap_store(longer);
    return true;
}

/* Threads may grow the file at once: claiming a range twice does no harm. */
__attribute__((noinline)) static bool grow(rks_mapped_header *store, uint64_t needed)
{
    uint64_t from = RKS_LOAD(&store->committed);
    if (needed <= from) return true;
    if (needed > LARGEST_STORE || RKS_LOAD(&store->failed_growths) >= MOST_FAILURES) return false;
    uint64_t to = needed + (from / 2 < LARGEST_GROWTH ? from / 2 : LARGEST_GROWTH);
    to += SIZE_STEP - to % SIZE_STEP;
    if (to > LARGEST_STORE) to = LARGEST_STORE;

    int saved = errno;
    char *path = rks_scratch_take();
    if (path) path_of(path, store->serial);
    int fd = path ? (int)rks_syscall(SYS_openat, AT_FDCWD, path, O_RDWR | O_CLOEXEC) : -1;
    rks_scratch_return(path);
    bool grown = fd >= 0 && claim_space(fd, from, to) && lengthen_mapping(fd, to);
    if (fd >= 0) rks_syscall(SYS_close, fd);
    if (grown) {
        madvise((char *)RKS_LOAD(&rks_live.store) + from, to - from, POPULATE_WRITE);
        while (from < to && !RKS_SWAP(&store->committed, &from, to))
            continue;
    } else {
        RKS_ADD(&store->failed_growths, 1);
    }
    errno = saved;
    return grown;
}

void rks_store_note_loss(rks_layer layer, uint32_t loss)
{
    rks_mapped_header *store = rks_store_get();
    if (store && !(RKS_LOAD(&store->losses[layer]) & loss))
        __atomic_fetch_or(&store->losses[layer], loss, __ATOMIC_RELAXED);
}

rks_ref rks_store_take(size_t size, rks_layer layer)
{
    rks_mapped_header *store = rks_store_get();
    if (!store) return 0;
    size = (size + RKS_MAPPED_UNIT - 1) / RKS_MAPPED_UNIT * RKS_MAPPED_UNIT;
    uint64_t start = RKS_LOAD(&store->used);
    do {
        if (start + size > RKS_LOAD(&store->committed) && !grow(store, start + size)) {
            rks_store_note_loss(layer, RKS_LOSS_SPACE);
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
