/* The process's mapped file: blocks, and the records of files by name. Nothing here takes a lock.
 */
#ifndef RKS_RECORD_PRELOAD_STORE_H
#define RKS_RECORD_PRELOAD_STORE_H

#include "record/preload/process.h"

#pragma GCC visibility push(hidden)

/* The kernel clears this page in the child of any fork, even one that libc does not know of. */
typedef struct rks_live_store {
    _Alignas(4096) rks_mapped_header *store; /* its longest mapping; NULL until it is made */
    uint32_t generation;                     /* of its records; 0 until then */
} rks_live_store;

extern rks_live_store rks_live;

/* A reference is made only once its block is mapped, so the mapping is looked up after it. */
static inline void *rks_block(rks_ref ref)
{
    return (char *)RKS_LOAD(&rks_live.store) + (size_t)ref * RKS_MAPPED_UNIT;
}

/* Of a record from before a fork, only the name and the flags may be used. */
static inline bool rks_is_own(const rks_mapped_file *file)
{
    return file->generation == RKS_LOAD(&rks_live.generation);
}

/* Stand-ins for all that has no record. Calls on them are tallied by kind. */
extern rks_mapped_file rks_outside[RKS_OUTSIDE_KINDS];
#define RKS_OUTSIDE_GENERATION UINT32_MAX

static inline bool rks_is_outside(const rks_mapped_file *file)
{
    return file->generation == RKS_OUTSIDE_GENERATION;
}

static inline const char *rks_name_of(const rks_mapped_file *file)
{
    return (const char *)(file + 1);
}

void rks_store_start(void);
/* NULL if the file cannot be made. */
rks_mapped_header *rks_store_get(void);
/* A zeroed block, or 0 after noting the loss against the layer. */
rks_ref rks_store_take(size_t size, rks_layer layer);
void rks_store_note_loss(rks_layer layer, uint32_t loss);
/* Puts a block at the head of a list. */
void rks_store_link(rks_ref *newest, rks_ref *older, rks_ref block);

/* Claims space for the store, through the C library and not our wrapper. */
int rks_allocate_unrecorded(int fd, int64_t offset, int64_t size);

uint64_t rks_hash_name(const char *name, size_t length);
/* Finds or adds a record. Past a limit it gives a stand-in. */
rks_mapped_file *rks_store_file(rks_layer layer, const char *name, size_t length);

#pragma GCC visibility pop

#endif
