/* What one server shows: its inputs, converted through the cache. Safe from any thread. */
#ifndef RKS_SERVE_SCENE_H
#define RKS_SERVE_SCENE_H

#include "base/context.h"

typedef struct rks_scene rks_scene;

typedef enum rks_scene_part {
    RKS_SCENE_TIMELINE,
    RKS_SCENE_REPORT,
    RKS_SCENE_OVERLAY,
    RKS_SCENE_PARTS,
} rks_scene_part;

rks_status rks_scene_open(rks_context *ctx, const char *const *inputs, size_t count,
                          rks_scene **out, rks_error *err);
void rks_scene_close(rks_scene *scene);

const char *rks_scene_manifest(const rks_scene *scene);
bool rks_scene_has(const rks_scene *scene, size_t input, rks_scene_part part);

/* A descriptor that stays the scene's. The first call for a report or overlay may take long. */
rks_status rks_scene_file(rks_scene *scene, size_t input, rks_scene_part part, int *fd,
                          rks_error *err);

/* The values of --begin, --end and --ranks; "" for one that is not given. */
typedef struct rks_selection {
    char begin[64];
    char end[64];
    char ranks[8192];
} rks_selection;

/* The report of a selection, which the caller frees. It cancels the one before it. */
rks_status rks_scene_select(rks_scene *scene, size_t input, const rks_selection *selection,
                            char **json, rks_error *err);

#endif
