/* The logs under some paths, one at a time and always in the same order. It holds only the names in
 * the folders that it is inside. */
#ifndef RKS_ANALYSIS_FLEET_WALK_H
#define RKS_ANALYSIS_FLEET_WALK_H

#include "base/arena.h"
#include "base/array.h"
#include "base/context.h"
#include <limits.h>
#include <stdio.h>

typedef struct rks_fleet_walk {
    rks_context *ctx;
    const char *const *roots;
    size_t roots_left;
    const char *list_name;
    FILE *list;
    RKS_ARRAY(struct rks_fleet_folder) folders;
    char path[PATH_MAX];
    uint64_t other_files;    /* not named *.darshan */
    uint64_t closed_folders; /* that the user may not read */
} rks_fleet_walk;

/* Fails if one of `roots` is missing. `list` names a file of more paths, or is NULL. */
rks_status rks_fleet_walk_begin(rks_fleet_walk *walk, rks_context *ctx, const char *const *roots,
                                size_t count, const char *list, rks_error *err);
/* `*path` is valid until the next call, and NULL at the end. */
rks_status rks_fleet_walk_next(rks_fleet_walk *walk, const char **path, rks_error *err);
void rks_fleet_walk_release(rks_fleet_walk *walk);

#endif
