/* The paths in a folder, in order of name. */
#ifndef RKS_RECORD_LISTING_H
#define RKS_RECORD_LISTING_H

#include "base/arena.h"
#include "base/array.h"

/* Starts as {0}. */
typedef struct rks_listing {
    RKS_ARRAY(const char *) paths;
    rks_arena arena;
} rks_listing;

/* Adds those whose names match a shell pattern. A folder that is not there has none. */
rks_status rks_listing_add(rks_listing *listing, const char *folder, const char *pattern,
                           rks_error *err);
void rks_listing_release(rks_listing *listing);

#endif
