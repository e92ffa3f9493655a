/* The process's mapped file.
 *
 * Address space counts against `ulimit -v` and against mlockall(), which would also fill all of it.
 * So each region is mapped only as far as it is used. One that outgrows its mapping is mapped again
 * at twice the length, and the old mapping stays, for the threads that point into it. */
#include "record/preload/store.h"
#include "record/tracer/tracer.h"
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    PAGE = 64 << 10, /* the largest that any system has */
    LEAST_GROWTH = 16 << 10,
    MOST_FAILURES = 64,
    MOST_MAPPINGS = 256,
    LEAST_CHUNKS = 4,
    DEFAULT_MEMORY = 128 << 20,
};

rks_live_header *rks_header;

typedef struct mapping {
    char *start;
    size_t size;
} mapping;

static mapping mappings[MOST_MAPPINGS];
static uint32_t mapping_count;
static const mapping *longest[RKS_LIVE_REGIONS];
static char file_path[RKS_SESSION_PATH + 32];
static uint32_t failed_claims;

void *rks_map_memory(size_t size)
{
    void *memory = (void *)rks_syscall(SYS_mmap, NULL, size, PROT_READ | PROT_WRITE,
                                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return memory == MAP_FAILED ? NULL : memory;
}

void rks_live_note(uint32_t notes)
{
    __atomic_fetch_or(&rks_header->process.notes, notes, __ATOMIC_RELAXED);
}

/* Space is claimed before it is touched, or a full disk would raise SIGBUS. */
static bool claim(int fd, uint64_t from, uint64_t to)
{
    int failure = EINTR;
    while (failure == EINTR)
        failure = rks_allocate_unrecorded(fd, (int64_t)from, (int64_t)(to - from));
    return failure == 0;
}

static const mapping *map_part(int fd, uint64_t offset, size_t size)
{
    uint32_t index = RKS_ADD(&mapping_count, 1);
    if (index >= MOST_MAPPINGS) return NULL;
    long start = rks_syscall(SYS_mmap, NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, offset);
    if (start == -1) return NULL;
    mappings[index] = (mapping){rks_pointer(start), size};
    madvise(mappings[index].start, size, MADV_DONTDUMP);
    return &mappings[index];
}

static bool map_region(int fd, rks_region_name name, uint32_t items)
{
    const rks_live_region *region = &rks_header->regions[name];
    const mapping *known = RKS_LOAD(&longest[name]);
    if (known && known->size >= (size_t)items * region->item_size) return true;
    items = items > region->capacity / 2 ? region->capacity : 2 * items;
    const mapping *fresh = map_part(fd, region->offset, (size_t)items * region->item_size);
    while (fresh && (!known || known->size < fresh->size) &&
           !RKS_SWAP(&longest[name], &known, fresh))
        continue;
    return fresh != NULL;
}

void *rks_live_item(rks_region_name name, uint32_t number)
{
    return RKS_LOAD(&longest[name])->start +
           (size_t)(number - 1) * rks_header->regions[name].item_size;
}

__attribute__((noinline)) static bool grow(rks_region_name name, uint32_t needed)
{
    rks_live_region *region = &rks_header->regions[name];
    uint32_t from = RKS_LOAD(&region->claimed);
    if (needed <= from) return true;
    if (RKS_LOAD(&failed_claims) >= MOST_FAILURES) return false;
    uint32_t to = needed + from / 4 + LEAST_GROWTH / region->item_size;
    if (to > region->capacity) to = region->capacity;
    int saved = errno;
    int fd = (int)rks_syscall(SYS_openat, AT_FDCWD, file_path, O_RDWR | O_CLOEXEC);
    bool grown = fd >= 0 &&
                 claim(fd, region->offset + (uint64_t)from * region->item_size,
                       region->offset + (uint64_t)to * region->item_size) &&
                 map_region(fd, name, to);
    if (fd >= 0) rks_syscall(SYS_close, fd);
    errno = saved;
    if (!grown) RKS_ADD(&failed_claims, 1);
    while (grown && from < to && !RKS_SWAP(&region->claimed, &from, to))
        continue;
    return grown;
}

uint32_t rks_live_take(rks_region_name name, uint32_t count)
{
    rks_live_region *region = &rks_header->regions[name];
    uint32_t used = RKS_LOAD(&region->used);
    do {
        if (count > region->capacity - used || !grow(name, used + count)) {
            if (name != RKS_REGION_CHUNKS) rks_live_note(RKS_RAW_TABLES_FULL);
            return 0;
        }
    } while (!RKS_SWAP(&region->used, &used, used + count));
    return used + 1;
}

uint32_t rks_live_define(rks_live_definition head, const rks_raw_ranks *runs, const char *file,
                         const char *name)
{
    size_t runs_size = (head.local_runs + (size_t)head.remote_runs) * sizeof *runs;
    head.size = (uint32_t)(sizeof head + runs_size + strlen(file) + strlen(name) + 2);
    uint32_t number = rks_live_take(RKS_REGION_DEFINITIONS,
                                    (head.size + RKS_DEFINITION_UNIT - 1) / RKS_DEFINITION_UNIT);
    if (!number) return 0;
    char *at = mempcpy(rks_live_item(RKS_REGION_DEFINITIONS, number), &head, sizeof head);
    if (runs) at = mempcpy(at, runs, runs_size);
    stpcpy(stpcpy(at, file) + 1, name);
    return number;
}

/* A file larger than `ulimit -f` would raise SIGXFSZ. Under `ulimit -v` the address space is the
 * program's to spend. */
static uint64_t allowed_size(void)
{
    struct rlimit limit;
    uint64_t most = UINT64_MAX;
    if (getrlimit(RLIMIT_AS, &limit) == 0) most = limit.rlim_cur / 32;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < most) most = limit.rlim_cur;
    return most;
}

static bool lay_out(rks_live_header *header)
{
    int64_t memory =
        rks_environment_number(RKS_ENV_TRACE_MEMORY, RKS_MOST_TRACE_MEMORY, DEFAULT_MEMORY);
    const rks_live_region largest[RKS_LIVE_REGIONS] = {
        [RKS_REGION_THREADS] = {0, sizeof(rks_live_thread), 2048},
        [RKS_REGION_PATHS] = {0, sizeof(rks_live_path), 1 << 21},
        [RKS_REGION_DEFINITIONS] = {0, RKS_DEFINITION_UNIT, 1 << 23},
        [RKS_REGION_CHUNKS] = {0, sizeof(rks_live_chunk),
                               (uint32_t)((uint64_t)memory / sizeof(rks_live_chunk))},
    };
    uint64_t allowed = allowed_size();
    for (unsigned halvings = 0; halvings < 10; halvings++) {
        header->size = PAGE;
        for (int i = 0; i < RKS_LIVE_REGIONS; i++) {
            rks_live_region *region = &header->regions[i];
            *region = largest[i];
            region->offset = header->size;
            region->capacity >>= halvings;
            if (region->capacity < LEAST_CHUNKS) region->capacity = LEAST_CHUNKS;
            header->size += ((uint64_t)region->capacity * region->item_size / PAGE + 1) * PAGE;
        }
        if (header->size <= allowed) return true;
    }
    return false;
}

static int create_file(void)
{
    int fd = -1;
    do {
        char *end = stpcpy(stpcpy(file_path, rks_self.folder), "/");
        uint64_t serial = (uint64_t)rks_unix_ns();
        for (int shift = 60; shift >= 0; shift -= 4)
            *end++ = "0123456789abcdef"[serial >> shift & 15];
        stpcpy(end, RKS_LIVE_SUFFIX);
        fd = (int)rks_syscall(SYS_openat, AT_FDCWD, file_path,
                              O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    } while (fd < 0 && (errno == EEXIST || errno == EINTR));
    return fd;
}

bool rks_live_create(const char *program)
{
    rks_live_header header = {
        .tracer_address = (uint64_t)rks_live_create,
        .origin = rks_clock_origin(),
        .process = {.pid = getpid(),
                    .parent_pid = getppid(),
                    .launch_rank = rks_self.rank,
                    .launch_ranks = rks_self.ranks,
                    .rank = -1,
                    .start = rks_now(),
                    .sample_period_ns = RKS_SAMPLE_PERIOD_NS},
    };
    memcpy(header.process.program, program, strnlen(program, sizeof header.process.program - 1));
    int fd = create_file();
    if (fd < 0) return false;
    const mapping *first = NULL;
    rks_syscall(SYS_fchmod, fd, 0600); /* whatever the program's umask */
    /* The mapping keeps the lock, which tells `record` that we are running. */
    rks_syscall(SYS_flock, fd, LOCK_SH);
    if (lay_out(&header) && rks_syscall(SYS_ftruncate, fd, header.size) == 0 &&
        claim(fd, 0, sizeof header))
        first = map_part(fd, 0, sizeof header);
    rks_syscall(SYS_close, fd);
    if (!first) return false; /* `record` finds the file blank, and warns */
    header.address = (uint64_t)first->start;
    failed_claims = 0;
    rks_header = memcpy(first->start, &header, sizeof header);
    __atomic_thread_fence(__ATOMIC_RELEASE);
    memcpy(rks_header->magic, RKS_LIVE_MAGIC, sizeof rks_header->magic);
    return true;
}

void rks_live_abandon(bool in_use)
{
    rks_live_header header = *rks_header;
    for (const mapping *at = mappings; at < mappings + MOST_MAPPINGS; at++) {
        if (at->start && in_use)
            rks_syscall(SYS_mmap, at->start, at->size, PROT_READ | PROT_WRITE,
                        MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        else if (at->start)
            rks_syscall(SYS_munmap, at->start, at->size);
    }
    failed_claims = MOST_FAILURES;
    if (in_use) {
        *rks_header = header;
        return;
    }
    rks_header = NULL;
    mapping_count = 0;
    memset(mappings, 0, sizeof mappings);
    memset((void *)longest, 0, sizeof longest);
}
