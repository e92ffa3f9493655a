/* Turns a process's raw call paths into calling contexts with names and lines.
 *
 * The contexts show the user's code. Of the system's libraries only the function that the user
 * called is kept, as a region with the role WRAPPER, and the frames of MPI, of the OpenMP runtime
 * and of the Python interpreter are left out. A lack of memory is noted in the definitions. */
#ifndef RKS_RECORD_ARCHIVE_PATHS_H
#define RKS_RECORD_ARCHIVE_PATHS_H

#include "base/context.h"
#include "record/archive/interned.h"
#include "record/drain/reader.h"

/* Each is RKS_NONE if the path has no such frame. */
typedef struct rks_path_contexts {
    uint32_t leaf;     /* the innermost frame that is kept */
    uint32_t own;      /* the innermost one of the user's code */
    uint32_t function; /* the same, but not counting functions that were inlined */
    uint32_t source;   /* the source code location that the user's code is at */
} rks_path_contexts;

typedef struct rks_paths rks_paths;

/* NULL if memory is short. */
rks_paths *rks_paths_open(rks_context *ctx, const rks_raw *raw, rks_interned *table);
void rks_paths_close(rks_paths *paths);

const rks_path_contexts *rks_paths_resolve(rks_paths *paths, uint32_t path);

uint32_t rks_paths_child(rks_paths *paths, uint32_t parent, uint32_t region, uint32_t source);
uint32_t rks_paths_parent(const rks_paths *paths, uint32_t context);
/* The name of its function, or "". */
const char *rks_paths_name(const rks_paths *paths, uint32_t context);
/* Takes the frames of `context` that are not also in `begun_at`, and puts them under `scope`. That
 * is how code gets into an OpenMP construct that its caller began. */
uint32_t rks_paths_graft(rks_paths *paths, uint32_t context, uint32_t begun_at, uint32_t scope);
/* Whether the functions of `outer` are the first ones of `inner`, whatever the lines. */
bool rks_paths_leads_to(const rks_paths *paths, uint32_t outer, uint32_t inner);
/* OTF2's unwind distance of a context that follows another. */
uint32_t rks_paths_distance(rks_paths *paths, uint32_t before, uint32_t context);

#endif
