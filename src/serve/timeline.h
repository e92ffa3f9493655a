/* An input's timeline through the cache. Notes beside it keep what converting found, so that a
 * second look gives the same warnings and exit code without reading the input. */
#ifndef RKS_SERVE_TIMELINE_H
#define RKS_SERVE_TIMELINE_H

#include "serve/cache.h"
#include "serve/shown.h"

/* Fills in `shown`. The caller closes `*fd`, which is -1 if the input has no timeline. */
rks_status rks_timeline_from_cache(rks_context *ctx, const rks_cache *cache,
                                   const rks_identity *identity, rks_shown *shown, int *fd,
                                   rks_error *err);

#endif
