#include "base/pages.h"

#include "base/array.h"
#include <sys/mman.h>

void *rks_pages_alloc(size_t size)
{
    void *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED) return NULL;
    /* Only a hint: huge pages take 512 times fewer faults. */
    (void)madvise(pages, size, MADV_HUGEPAGE);
    return pages;
}

void rks_pages_release(void *pages, size_t size)
{
    if (pages) munmap(pages, size);
}

void rks_pool_keep(rks_page_pool *pool, rks_slab slab)
{
    if (pool->count == RKS_COUNT(pool->slabs)) {
        rks_pages_release(slab.bytes, slab.size);
        return;
    }
    pool->slabs[pool->count++] = slab;
    pool->bytes += slab.size;
}

rks_slab rks_pool_take(rks_page_pool *pool, size_t least, size_t most)
{
    for (rks_slab *kept = pool->slabs; kept < pool->slabs + pool->count; kept++) {
        rks_slab taken = {kept->bytes, RKS_MIN(kept->size, most)};
        if (taken.size < least) continue;
        pool->bytes -= taken.size;
        *kept = (rks_slab){kept->bytes + taken.size, kept->size - taken.size};
        if (!kept->size) *kept = pool->slabs[--pool->count];
        return taken;
    }
    return (rks_slab){0};
}

void rks_pool_trim(rks_page_pool *pool, uint64_t bytes)
{
    while (pool->bytes > bytes) {
        rks_slab last = pool->slabs[--pool->count];
        pool->bytes -= last.size;
        rks_pages_release(last.bytes, last.size);
    }
}
