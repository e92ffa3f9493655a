/* Chunks of bytes that stay in memory up to a limit, as far as the budget allows, and go to unnamed
 * files beyond it. Any number of threads may put and view at once. */
#ifndef RKS_BASE_STORE_H
#define RKS_BASE_STORE_H

#include "base/budget.h"

typedef struct rks_store rks_store;

/* Where a chunk lies. Adding n gives the place of its byte n. */
typedef uint64_t rks_place;

rks_status rks_store_open(rks_context *ctx, uint64_t resident_bytes, rks_store **out,
                          rks_error *err);
void rks_store_close(rks_store *store);

/* Copies a chunk in. A chunk that stays in memory is aligned to 8 bytes. */
rks_status rks_store_put(rks_store *store, const void *bytes, size_t size, rks_place *place,
                         rks_error *err);

/* Points `*view` at `size` bytes of one chunk: in the store's memory, or read into `scratch`. */
rks_status rks_store_view(const rks_store *store, rks_place place, size_t size, void *scratch,
                          const void **view, rks_error *err);

/* Sets aside a chunk to be written later. Read only the bytes that were written. */
rks_status rks_store_reserve(rks_store *store, uint64_t size, rks_place *place, rks_error *err);

/* Replaces bytes of one chunk. `bytes` may be their own rks_store_address(), which costs nothing.
 */
rks_status rks_store_write(rks_store *store, rks_place place, const void *bytes, size_t size,
                           rks_error *err);

/* Where a place lies in memory, or NULL if it is in a file. */
void *rks_store_address(const rks_store *store, rks_place place);

/* Bytes that went to the files. */
uint64_t rks_store_spilled(const rks_store *store);

#endif
