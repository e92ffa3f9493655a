#include "base/pages.h"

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
