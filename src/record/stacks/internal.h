/* What the files of this folder share. */
#ifndef RKS_RECORD_STACKS_INTERNAL_H
#define RKS_RECORD_STACKS_INTERNAL_H

#include "record/stacks/stacks.h"

#pragma GCC visibility push(hidden)

/* Copies memory of the walk's address space. False if it is not there. What was fetched is kept
 * until rks_forget_memory(). */
bool rks_read_memory(rks_walk *walk, uint64_t address, void *out, size_t size);
void rks_forget_memory(rks_walk *walk);

/* The loaded module at an address, or NULL. */
const rks_module *rks_module_at(const rks_space *space, uint64_t address);

/* From the module's .eh_frame. `*function` gets the start of the code that the entry covers, and
 * `*pushed` how far below the caller's stack pointer its saved registers reach. */
rks_unwind_rule rks_find_rule(rks_walk *walk, const rks_module *module, uint64_t address,
                              uint64_t *function, uint64_t *pushed);

static inline uint64_t rks_mix(uint64_t hash, uint64_t value)
{
    hash = (hash ^ value) * 0x9E3779B97F4A7C15U;
    return hash ^ hash >> 29;
}

#pragma GCC visibility pop

#endif
