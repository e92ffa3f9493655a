#include "binding/vectors.h"
#include <stdlib.h>
#include <string.h>

void *rks_vectors_add(rks_vectors *vectors, const char *name, char format, size_t size)
{
    void *items = vectors->out_of_memory ? NULL : malloc(size + 1);
    if (!items || !rks_array_push(&vectors->all, (rks_vector){name, format, size, items})) {
        vectors->out_of_memory = true;
        free(items);
        return NULL;
    }
    vectors->last_capacity = size;
    return items;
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

static void release(rks_vectors *vectors)
{
    for (size_t at = 0; at < vectors->all.count; at++)
        free(vectors->all.items[at].items);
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
