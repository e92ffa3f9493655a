/* The process's mapped file: blocks, and the records of files by name. Nothing here takes a lock.
 */
#ifndef RKS_RECORD_PRELOAD_STORE_H
#define RKS_RECORD_PRELOAD_STORE_H

#include "record/preload/process.h"

#pragma GCC visibility push(hidden)

/* NULL until the process first records something, and again in the child of a fork. */
extern rks_mapped_header *rks_current_store;

static inline void *rks_block(rks_mapped_header *store, rks_ref ref)
{
    return (char *)store + (size_t)ref * RKS_MAPPED_UNIT;
}

/* After a fork this may be the parent's store. */
static inline rks_mapped_header *rks_store_of(rks_mapped_file *file)
{
    return (void *)((char *)file - (size_t)file->self * RKS_MAPPED_UNIT);
}

static inline const char *rks_name_of(const rks_mapped_file *file)
{
    return (const char *)(file + 1);
}

void rks_store_start(void);
/* NULL if the file cannot be made. */
rks_mapped_header *rks_store_get(void);
/* A zeroed block, or 0 after noting the loss against the layer. */
rks_ref rks_store_take(rks_mapped_header *store, size_t size, rks_layer layer);
void rks_store_note_loss(rks_mapped_header *store, rks_layer layer, uint32_t loss);
/* Puts a block at the head of a list. */
void rks_store_link(rks_ref *newest, rks_ref *older, rks_ref block);

uint64_t rks_hash_name(const char *name, size_t length);
/* Finds or adds a record. NULL past a limit. */
rks_mapped_file *rks_store_file(rks_layer layer, const char *name, size_t length);

#pragma GCC visibility pop

#endif
