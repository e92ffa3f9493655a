/* manifest.json, which tells the viewer what there is and how it lines up in time. */
#ifndef RKS_SERVE_MANIFEST_H
#define RKS_SERVE_MANIFEST_H

#include "serve/shown.h"

typedef struct rks_manifest {
    const rks_shown *const *runs;
    size_t count;
    bool is_live; /* a server can make reports of a selection */
    bool compares;
    /* While the timelines are being made, the manifest lists their previews and says how far the
     * work is. NULL afterwards. */
    const char *stage;
    double fraction;
} rks_manifest;

/* The caller frees `*json`. */
rks_status rks_manifest_json(const rks_manifest *manifest, char **json, rks_error *err);

#endif
