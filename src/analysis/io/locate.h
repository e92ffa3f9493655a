/* Finds a job's logs for a user who knows only its id, or not even that. */
#ifndef RKS_ANALYSIS_IO_LOCATE_H
#define RKS_ANALYSIS_IO_LOCATE_H

#include "base/arena.h"
#include "base/array.h"
#include "base/context.h"
#include "base/file.h"

/* Starts as {0}. */
typedef struct rks_io_found {
    RKS_ARRAY(const char *) paths;
    rks_arena arena;
} rks_io_found;

/* Whether a folder has a file named *.darshan. */
bool rks_io_holds_logs(const char *folder);
rks_status rks_io_each_log(const char *folder, rks_file_fn *visit, void *user, rks_error *err);

/* The given logs and those in the given folders, each file once; without any paths, those that
 * "job", "last" and "log-root" choose. Release `*found` also after a failure. */
rks_status rks_io_locate(rks_context *ctx, const char *const *paths, size_t count,
                         rks_io_found *found, rks_error *err);
void rks_io_found_release(rks_io_found *found);

#endif
