#include "base/arena.h"

#include "base/array.h"
#include <stdalign.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { FIRST_BLOCK = 4096, LARGEST_BLOCK = 1 << 20 };

struct rks_arena_block {
    struct rks_arena_block *next;
    size_t used;
    size_t size;
    alignas(max_align_t) char bytes[];
};

static void *take(rks_arena *arena, size_t size, size_t alignment)
{
    struct rks_arena_block *current = arena->blocks;
    if (current) {
        size_t at = rks_align(current->used, alignment);
        if (at <= current->size && size <= current->size - at) {
            current->used = at + size;
            return current->bytes + at;
        }
    }
    size_t usual = current ? RKS_MIN(current->size * 2, LARGEST_BLOCK) : FIRST_BLOCK;
    /* A large item gets a block to itself, so that the current one's room is not lost. */
    bool alone = current && size > usual / 4;
    size_t room = alone ? size : RKS_MAX(size, usual);
    struct rks_arena_block *block = calloc(1, sizeof *block + room);
    if (!block) return NULL;
    arena->size += room;
    block->used = size;
    block->size = room;
    struct rks_arena_block **link = alone ? &current->next : &arena->blocks;
    block->next = *link;
    *link = block;
    return block->bytes;
}

void *rks_arena_alloc(rks_arena *arena, size_t count, size_t item_size)
{
    size_t size;
    if (__builtin_mul_overflow(count, item_size, &size) || size > PTRDIFF_MAX / 2) return NULL;
    return take(arena, size, alignof(max_align_t));
}

char *rks_arena_text(rks_arena *arena, const char *bytes, size_t length)
{
    char *text = take(arena, length + 1, 1);
    if (text && length) memcpy(text, bytes, length);
    return text;
}

char *rks_arena_printf(rks_arena *arena, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    int length = vsnprintf(NULL, 0, format, values);
    va_end(values);
    char *text = length < 0 ? NULL : take(arena, (size_t)length + 1, 1);
    if (!text) return NULL;
    va_start(values, format);
    vsnprintf(text, (size_t)length + 1, format, values);
    va_end(values);
    return text;
}

void rks_arena_release(rks_arena *arena)
{
    while (arena->blocks) {
        struct rks_arena_block *next = arena->blocks->next;
        free(arena->blocks);
        arena->blocks = next;
    }
    arena->size = 0;
}
