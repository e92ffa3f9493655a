/* Builds named arrays. Nothing fails on the spot: rks_vectors_finish() reports a lack of memory. */
#ifndef RKS_BINDING_VECTORS_H
#define RKS_BINDING_VECTORS_H

#include "base/array.h"
#include "base/error.h"
#include <rankscope/trace.h>

struct rks_vectors {
    RKS_ARRAY(rks_vector) all;
    size_t last_capacity;
    bool out_of_memory;
};

/* Starts a vector with `size` bytes for the caller to fill. NULL if memory is short. */
void *rks_vectors_add(rks_vectors *vectors, const char *name, char format, size_t size);
/* Appends to the newest vector. */
void rks_vectors_append(rks_vectors *vectors, const void *bytes, size_t size);
/* Moves the arrays to `*out`, or releases them if `status` or this step is a failure. */
rks_status rks_vectors_finish(rks_vectors *vectors, rks_status status, rks_vectors **out,
                              rks_error *err);

#endif
