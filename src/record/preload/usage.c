#include "record/preload/usage.h"

#include "record/preload/clock.h"
#include "record/preload/store.h"
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/syscall.h>

enum {
    NS = 1000000000,
    BLOCK_BYTES = 512,
    TICK_NS = NS / 100,
    BLOCKED_FIELD = 42, /* delayacct_blkio_ticks in /proc/PID/stat */
};

static rks_mapped_usage at_start;

static uint64_t ns_of(struct timeval time)
{
    return (uint64_t)time.tv_sec * NS + (uint64_t)time.tv_usec * 1000;
}

static uint64_t blocked_ns(void)
{
    char *text = rks_scratch_take();
    long fd =
        text ? rks_syscall(SYS_openat, AT_FDCWD, "/proc/self/stat", O_RDONLY | O_CLOEXEC) : -1;
    long size = fd < 0 ? 0 : rks_syscall(SYS_read, fd, text, (size_t)RKS_SCRATCH_SIZE - 1);
    if (fd >= 0) rks_syscall(SYS_close, fd);
    if (size > 0) text[size] = '\0';
    const char *at = size > 0 ? strrchr(text, ')') : NULL; /* ends field 2 */
    for (int field = 2; at && field < BLOCKED_FIELD; field++)
        at = strchr(at + 1, ' ');
    uint64_t ticks = at ? strtoull(at, NULL, 10) : 0;
    rks_scratch_return(text);
    return ticks * TICK_NS;
}

static rks_mapped_usage usage_now(void)
{
    struct rusage self = {0};
    rks_syscall(SYS_getrusage, RUSAGE_SELF, &self);
    return (rks_mapped_usage){
        .user_ns = ns_of(self.ru_utime),
        .system_ns = ns_of(self.ru_stime),
        .blocked_ns = self.ru_inblock || self.ru_oublock ? blocked_ns() : 0,
        .major_faults = (uint64_t)self.ru_majflt,
        .storage_bytes = {(uint64_t)self.ru_inblock * BLOCK_BYTES,
                          (uint64_t)self.ru_oublock * BLOCK_BYTES},
    };
}

void rks_usage_begin(void)
{
    at_start = usage_now();
}

static uint64_t since(uint64_t start, uint64_t now)
{
    return now > start ? now - start : 0;
}

void rks_usage_end(void)
{
    if (!rks_recording() || !RKS_LOAD(&rks_live.generation)) return;
    int saved = errno;
    rks_mapped_header *store = rks_store_get();
    rks_mapped_usage now = usage_now();
    if (store->forked) at_start = (rks_mapped_usage){0};
    store->usage.user_ns = since(at_start.user_ns, now.user_ns);
    store->usage.system_ns = since(at_start.system_ns, now.system_ns);
    store->usage.blocked_ns = since(at_start.blocked_ns, now.blocked_ns);
    store->usage.major_faults = since(at_start.major_faults, now.major_faults);
    for (int way = 0; way < RKS_WAYS; way++)
        store->usage.storage_bytes[way] =
            since(at_start.storage_bytes[way], now.storage_bytes[way]);
    RKS_PUBLISH(&store->ended, rks_now());
    errno = saved;
}

void rks_usage_note_ring(void)
{
    rks_mapped_header *store = rks_recording() ? rks_store_get() : NULL;
    if (store) store->has_ring = true;
}
