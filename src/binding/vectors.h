/* Builds named arrays. Nothing fails on the spot: rks_vectors_finish() reports a lack of memory. */
#ifndef RKS_BINDING_VECTORS_H
#define RKS_BINDING_VECTORS_H

#include "base/array.h"
#include "base/error.h"
#include <rankscope/trace.h>
#include <string.h>

typedef struct rks_block {
    char *bytes; /* from rks_pages_alloc() */
    size_t size;
} rks_block;

struct rks_vectors {
    RKS_ARRAY(rks_vector) all;
    RKS_ARRAY(rks_block) blocks; /* hold the vectors that do not grow */
    RKS_ARRAY(size_t) growing;   /* positions of the others, which own their items */
    size_t last_capacity;
    bool out_of_memory;
};

/* Starts an empty vector, and appends to it. */
void rks_vectors_start(rks_vectors *vectors, const char *name, char format);
void rks_vectors_append(rks_vectors *vectors, const void *bytes, size_t size);
/* Memory that lasts as long as the vectors, for the caller's own items in `all`. NULL if short. */
char *rks_vectors_block(rks_vectors *vectors, size_t size);
/* NULL if there is none of that name. */
const rks_vector *rks_vectors_find(const rks_vectors *vectors, const char *name);
/* Moves the arrays to `*out`, or releases them if `status` or this step is a failure. */
rks_status rks_vectors_finish(rks_vectors *vectors, rks_status status, rks_vectors **out,
                              rks_error *err);

static inline void rks_append_text(rks_vectors *vectors, const char *text)
{
    rks_vectors_append(vectors, text, strlen(text) + 1);
}

static inline void rks_append_word(rks_vectors *vectors, uint64_t word)
{
    rks_vectors_append(vectors, &word, sizeof word);
}

static inline void rks_append_index(rks_vectors *vectors, uint32_t index)
{
    rks_vectors_append(vectors, &index, sizeof index);
}

/* Adds to `vectors` one with `value` for each `at` below `count`. */
#define RKS_COLUMN(name, format, append, count, value)                                             \
    rks_vectors_start(vectors, name, format);                                                      \
    for (uint32_t at = 0; at < (count); at++)                                                      \
    append(vectors, value)
#define RKS_TEXTS(name, count, value) RKS_COLUMN(name, 's', rks_append_text, count, value)
#define RKS_WORDS(name, count, value) RKS_COLUMN(name, 'Q', rks_append_word, count, value)
#define RKS_INDICES(name, count, value) RKS_COLUMN(name, 'I', rks_append_index, count, value)

#endif
