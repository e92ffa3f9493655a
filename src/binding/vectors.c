#include "binding/vectors.h"
#include "base/pages.h"
#include <stdlib.h>
#include <string.h>

void rks_vectors_start(rks_vectors *vectors, const char *name, char format)
{
    vectors->last_capacity = 0;
    if (rks_array_reserve(&vectors->growing, 1) &&
        rks_array_push(&vectors->all, (rks_vector){.name = name, .format = format}))
        vectors->growing.items[vectors->growing.count++] = vectors->all.count - 1;
    else
        vectors->out_of_memory = true;
}

char *rks_vectors_block(rks_vectors *vectors, size_t size)
{
    char *bytes = rks_array_reserve(&vectors->blocks, 1) ? rks_pages_alloc(size) : NULL;
    if (bytes) vectors->blocks.items[vectors->blocks.count++] = (rks_block){bytes, size};
    return bytes;
}

void rks_vectors_append(rks_vectors *vectors, const void *bytes, size_t size)
{
    if (vectors->out_of_memory || size == 0) return;
    rks_vector *last = &vectors->all.items[vectors->all.count - 1];
    if (size > vectors->last_capacity - last->size &&
        !rks_array_grow(&last->items, &vectors->last_capacity, last->size, size, 1)) {
        vectors->out_of_memory = true;
        return;
    }
    memcpy((char *)last->items + last->size, bytes, size);
    last->size += size;
}

const rks_vector *rks_vectors_find(const rks_vectors *vectors, const char *name)
{
    for (size_t at = 0; at < vectors->all.count; at++)
        if (strcmp(vectors->all.items[at].name, name) == 0) return &vectors->all.items[at];
    return NULL;
}

static void release(rks_vectors *vectors)
{
    for (size_t at = 0; at < vectors->growing.count; at++)
        free(vectors->all.items[vectors->growing.items[at]].items);
    for (size_t at = 0; at < vectors->blocks.count; at++)
        rks_pages_release(vectors->blocks.items[at].bytes, vectors->blocks.items[at].size);
    free(vectors->growing.items);
    free(vectors->blocks.items);
    free(vectors->all.items);
}

rks_status rks_vectors_finish(rks_vectors *vectors, rks_status status, rks_vectors **out,
                              rks_error *err)
{
    *out = status == RKS_OK && !vectors->out_of_memory ? malloc(sizeof **out) : NULL;
    if (*out) {
        **out = *vectors;
        return RKS_OK;
    }
    release(vectors);
    return status == RKS_OK ? rks_fail_memory(err) : status;
}

const rks_vector *rks_vectors_at(const rks_vectors *vectors, size_t index)
{
    return index < vectors->all.count ? &vectors->all.items[index] : NULL;
}

void rks_vectors_close(rks_vectors *vectors)
{
    if (vectors) release(vectors);
    free(vectors);
}
