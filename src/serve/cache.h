/* The folder of converted files. They appear by renaming, and users hold them open, so any number
 * of processes may add and remove at once. Each has a seal beside it, by which damage is noticed.
 */
#ifndef RKS_SERVE_CACHE_H
#define RKS_SERVE_CACHE_H

#include "serve/identity.h"
#include <limits.h>

typedef struct rks_cache {
    char folder[PATH_MAX - 64];
    uint64_t capacity;
} rks_cache;

typedef struct rks_cache_path {
    char text[PATH_MAX];
} rks_cache_path;

/* Finds the folder. It is made when something is first added. */
rks_status rks_cache_locate(const rks_context *ctx, rks_cache *cache, rks_error *err);
rks_status rks_cache_prepare(const rks_cache *cache, rks_error *err);

/* A descriptor for reading, or -1 if the entry is missing or damaged. It counts as just used. */
int rks_cache_open(const rks_cache *cache, const rks_identity *identity, const char *ending);

/* A name of this process's own, under which to write what may become an entry. */
rks_cache_path rks_cache_draft(const rks_cache *cache);
/* Makes a draft an entry, and opens it. The draft is gone also after a failure. */
rks_status rks_cache_add(const rks_cache *cache, const rks_identity *identity, const char *ending,
                         const rks_cache_path *draft, int *fd, rks_error *err);

/* Removes the entries that were used longest ago until the rest fit, but none of `keep`. */
void rks_cache_trim(const rks_cache *cache, const rks_identity *keep);

#endif
