/* Memory that the recorder takes from neither the heap nor the stack. */
#include "record/preload/process.h"
#include <errno.h>
#include <sys/mman.h>
#include <sys/syscall.h>

enum { SCRATCH_BUFFERS = 16 };

static _Alignas(64) char buffers[SCRATCH_BUFFERS][RKS_SCRATCH_SIZE];
static bool taken[SCRATCH_BUFFERS];

static void *map_zeros(size_t size)
{
    int saved = errno;
    long address = rks_syscall(SYS_mmap, NULL, size, PROT_READ | PROT_WRITE,
                               MAP_PRIVATE | MAP_ANONYMOUS, -1L, 0L);
    errno = saved;
    return address == -1 ? NULL : rks_pointer(address);
}

void *rks_table(void **place, size_t size)
{
    void *table = RKS_LOAD(place);
    if (RKS_LIKELY(table)) return table;
    void *fresh = map_zeros(size);
    if (fresh && !RKS_SWAP(place, &table, fresh)) rks_syscall(SYS_munmap, fresh, size);
    return RKS_LOAD(place);
}

char *rks_scratch_take(void)
{
    for (int i = 0; i < SCRATCH_BUFFERS; i++)
        if (!RKS_LOAD(&taken[i]) && !__atomic_exchange_n(&taken[i], true, __ATOMIC_ACQUIRE))
            return buffers[i];
    return map_zeros(RKS_SCRATCH_SIZE);
}

void rks_scratch_return(char *scratch)
{
    uintptr_t index = ((uintptr_t)scratch - (uintptr_t)buffers) / RKS_SCRATCH_SIZE;
    if (index < SCRATCH_BUFFERS)
        RKS_PUBLISH(&taken[index], false);
    else if (scratch)
        rks_syscall(SYS_munmap, scratch, (size_t)RKS_SCRATCH_SIZE);
}
