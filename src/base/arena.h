/* Many small allocations that are released together. One thread at a time. */
#ifndef RKS_BASE_ARENA_H
#define RKS_BASE_ARENA_H

#include "base/error.h"

/* Starts as {0}. */
typedef struct rks_arena {
    struct rks_arena_block *blocks;
    size_t size; /* of all blocks */
} rks_arena;

/* Each returns NULL if memory is short. Memory comes zeroed and aligned for any type. */
void *rks_arena_alloc(rks_arena *arena, size_t count, size_t item_size);
char *rks_arena_text(rks_arena *arena, const char *bytes, size_t length);
char *rks_arena_printf(rks_arena *arena, const char *format, ...) RKS_PRINTF(2, 3);

void rks_arena_release(rks_arena *arena);

#endif
