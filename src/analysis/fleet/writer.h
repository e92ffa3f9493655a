/* Puts digests into the store, each log whole or not at all. */
#ifndef RKS_ANALYSIS_FLEET_WRITER_H
#define RKS_ANALYSIS_FLEET_WRITER_H

#include "analysis/fleet/digest.h"
#include "analysis/fleet/store.h"
#include <limits.h>

enum { RKS_FLEET_STATEMENTS = 14 };

/* Starts as {0}. Close its store also after a failure. */
typedef struct rks_fleet_writer {
    rks_context *ctx;
    rks_fleet_store store;
    sqlite3_stmt *statements[RKS_FLEET_STATEMENTS];
    uint64_t counts[RKS_FLEET_OUTCOMES];
    double committed_at;
    bool has_outdated; /* when it was opened */
    char outdated_path[PATH_MAX];
    int64_t last_outdated; /* the log that was listed last */
} rks_fleet_writer;

/* Fails if the store was made with other thresholds or name filters than the context has. */
rks_status rks_fleet_writer_open(rks_fleet_writer *writer, rks_context *ctx, const char *path,
                                 rks_error *err);

/* The path of the next log that earlier rules judged, or NULL. It lasts until the next call. */
const char *rks_fleet_next_outdated(rks_fleet_writer *writer);

/* What the file was like when it was added. For a log that is to be judged anew, no file fits. */
rks_fleet_stamp rks_fleet_stamp_of(rks_fleet_writer *writer, const char *path);

/* Takes one digest from `in`. */
void rks_fleet_write(rks_fleet_writer *writer, rks_cursor *in);

/* Commits, unless more is to come and the last commit was a moment ago. */
rks_status rks_fleet_commit(rks_fleet_writer *writer, bool last, rks_error *err);

#endif
