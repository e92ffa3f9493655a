/* Wrappers of mmap() and msync(). The loads and stores in between are seen only by the kernel. */
#include "record/preload/clock.h"
#include "record/preload/descriptors.h"
#include "record/preload/names.h"
#include "record/preload/wrap.h"
#include <sys/mman.h>
#include <sys/syscall.h>

enum { REMEMBERED = 4096 };

/* The latest shared mappings, in a ring. A newer one at the same address hides an older one. */
typedef struct mapping {
    uintptr_t start;
    size_t length;
    rks_mapped_file *file;
} mapping;

static void *table;
static uint64_t mapping_count;

static void remember(const void *address, size_t length, rks_mapped_file *file)
{
    mapping *ring = rks_table(&table, REMEMBERED * sizeof *ring);
    if (ring)
        ring[RKS_ADD(&mapping_count, 1) % REMEMBERED] = (mapping){(uintptr_t)address, length, file};
}

static rks_mapped_file *file_mapped_at(const void *address)
{
    const mapping *ring = RKS_LOAD(&table);
    uint64_t count = RKS_LOAD(&mapping_count);
    for (uint64_t back = 1; ring && back <= count && back <= REMEMBERED; back++) {
        mapping known = ring[(count - back) % REMEMBERED];
        if (!known.file || (uintptr_t)address - known.start >= known.length) continue;
        if (rks_is_own(known.file) || rks_is_outside(known.file)) return known.file;
        rks_mapped_file *file =
            rks_file_named(RKS_LAYER_POSIX, rks_name_of(known.file), known.file->name_length);
        rks_mark_file(file, RKS_FILE_MAPPED);
        return file;
    }
    return NULL;
}

static void mapped(void *address, size_t length, int flags, int fd, uint64_t start)
{
    rks_call call = {start, rks_now()};
    rks_mapped_file *file = rks_descriptor_file(fd, RKS_LAYER_POSIX);
    /* This is where a ring that was set up by an inlined system call shows. */
    if (file == &rks_outside[RKS_OUTSIDE_NO_STORAGE] && flags & MAP_POPULATE) rks_note_if_ring(fd);
    if (!file) return;
    if (flags & MAP_SHARED) remember(address, length, file);
    rks_count_meta(file, RKS_RARE_MAPS, call);
    if (!rks_is_own(file)) return;
    rks_mark_file(file, RKS_FILE_MAPPED);
    RKS_ADD(&rks_store_get()->mapped_bytes, length);
}

/* Allocators call this while they start, when dlsym() would call them back. */
#define MAPS(name)                                                                                 \
    RKS_WRAP(void *, name, (void *wanted, size_t length, int access, int flags, int fd, off_t at)) \
    {                                                                                              \
        if (!next_##name.function)                                                                 \
            return rks_pointer(rks_syscall(SYS_mmap, wanted, length, access, flags, fd, at));      \
        uint64_t start = flags & MAP_ANONYMOUS ? 0 : rks_begin();                                  \
        void *address = RKS_NEXT(name)(wanted, length, access, flags, fd, at);                     \
        if (start && address != MAP_FAILED) mapped(address, length, flags, fd, start);             \
        return address;                                                                            \
    }

MAPS(mmap)
MAPS(mmap64)

RKS_WRAP(int, msync, (void *address, size_t length, int flags))
{
    uint64_t start = rks_begin();
    int result = RKS_NEXT(msync)(address, length, flags);
    if (!start || result != 0) return result;
    rks_call call = {start, rks_now()};
    rks_mapped_file *file = file_mapped_at(address);
    if (file) rks_count_call(file, RKS_CALL_MSYNC, 1, call);
    return result;
}
