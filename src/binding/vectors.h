/* Builds named arrays. Nothing fails on the spot: rks_vectors_finish() reports a lack of memory. */
#ifndef RKS_BINDING_VECTORS_H
#define RKS_BINDING_VECTORS_H

#include "base/array.h"
#include "base/error.h"
#include <rankscope/trace.h>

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
/* Moves the arrays to `*out`, or releases them if `status` or this step is a failure. */
rks_status rks_vectors_finish(rks_vectors *vectors, rks_status status, rks_vectors **out,
                              rks_error *err);

#endif
