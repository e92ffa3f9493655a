/* Large buffers straight from the kernel: zeroed, quick to touch, and gone from the resident size
 * once released, which malloc() does not promise. */
#ifndef RKS_BASE_PAGES_H
#define RKS_BASE_PAGES_H

#include <rankscope/core.h>

enum { RKS_PAGE = 4096 };

/* NULL if memory is short. */
void *rks_pages_alloc(size_t size);
void rks_pages_release(void *pages, size_t size);

typedef struct rks_slab {
    uint8_t *bytes;
    size_t size;
} rks_slab;

/* Pages that are kept to be used again, as they are. Starts as {0}. */
typedef struct rks_page_pool {
    rks_slab slabs[64];
    size_t count;
    uint64_t bytes;
} rks_page_pool;

/* Releases the slab if the pool is full. */
void rks_pool_keep(rks_page_pool *pool, rks_slab slab);
/* Between `least` and `most` bytes, or {0}. `most` is a whole number of pages. */
rks_slab rks_pool_take(rks_page_pool *pool, size_t least, size_t most);
/* Releases slabs until at most `bytes` are left. */
void rks_pool_trim(rks_page_pool *pool, uint64_t bytes);

#endif
