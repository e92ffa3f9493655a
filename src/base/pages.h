/* Large buffers straight from the kernel: zeroed, quick to touch, and gone from the resident size
 * once released, which malloc() does not promise. */
#ifndef RKS_BASE_PAGES_H
#define RKS_BASE_PAGES_H

#include <rankscope/core.h>

/* NULL if memory is short. */
void *rks_pages_alloc(size_t size);
void rks_pages_release(void *pages, size_t size);

#endif
