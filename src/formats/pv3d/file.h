/* Opens a version 3 file, from any writer. */
#ifndef RKS_FORMATS_PV3D_FILE_H
#define RKS_FORMATS_PV3D_FILE_H

#include "base/arena.h"
#include "base/context.h"
#include "formats/pv3d/body.h"
#include <json.h>

typedef struct rks_pv3d_file {
    rks_pv3d_body body;
    uint64_t header_end; /* in the file */
    json_object *header;
    json_object *locations; /* a list with an item per rank */
    json_object *regions;   /* a list of texts */
    uint64_t ticks_per_second, origin, length;
    bool is_incomplete;
    rks_pv3d_level *levels; /* at least one */
    size_t level_count;
    rks_arena arena;
} rks_pv3d_file;

/* Reads the header and makes sure that the file is not cut short. `end`, unless 0, is where the
 * version 3 part ends. On success release `*out` with rks_pv3d_close(). */
rks_status rks_pv3d_open(const char *path, uint64_t end, rks_pv3d_file **out, rks_error *err);
void rks_pv3d_close(rks_pv3d_file *file);

/* Reads every byte and fails at the first that the format does not allow. */
rks_status rks_pv3d_check(rks_context *ctx, const rks_pv3d_file *file, rks_error *err);

typedef struct rks_trace rks_trace;

/* The calls of the finest level as a trace. It takes over `file`, also on failure. */
rks_status rks_pv3d_open_trace(rks_context *ctx, rks_pv3d_file *file, rks_trace **out,
                               rks_error *err);

/* A member of an object as a text; "" if it is none. */
const char *rks_pv3d_text(json_object *object, const char *key);

#endif
