/* What the store keeps of one log, as bytes that can travel between threads and processes. */
#ifndef RKS_ANALYSIS_FLEET_DIGEST_H
#define RKS_ANALYSIS_FLEET_DIGEST_H

#include "analysis/io/diagnosis.h"
#include "base/cursor.h"

typedef RKS_ARRAY(uint8_t) rks_fleet_bytes;

/* False if memory is short. */
bool rks_fleet_append(rks_fleet_bytes *bytes, const void *more, size_t size);
bool rks_fleet_append_text(rks_fleet_bytes *bytes, const char *text);
void rks_fleet_take(rks_cursor *in, void *into, size_t size);
const char *rks_fleet_take_text(rks_cursor *in);

/* Tells whether a file has changed. A size of -1 matches no file. */
typedef struct rks_fleet_stamp {
    int64_t size, modified_ns;
} rks_fleet_stamp;

typedef enum rks_fleet_outcome {
    RKS_FLEET_SOUND,
    RKS_FLEET_DAMAGED, /* what is intact counts */
    RKS_FLEET_BAD,
    RKS_FLEET_COPY,
    RKS_FLEET_KNOWN,
    RKS_FLEET_FORBIDDEN,
    RKS_FLEET_REJUDGED,
    RKS_FLEET_OUTCOMES,
} rks_fleet_outcome;

/* A digest begins with this, then the texts path and problem. */
typedef struct rks_fleet_log {
    rks_fleet_outcome outcome;
    rks_fleet_stamp stamp;
    uint64_t fingerprint;
} rks_fleet_log;

/* Follows for a sound or damaged log, then the texts command, program and file system. */
typedef struct rks_fleet_job {
    int64_t id, uid, processes;
    double start, run_seconds, io_seconds, lost_seconds, bytes[2];
    rks_io_cause main_cause;
    bool negligible, partial;
    size_t files, files_left_out;
    struct rks_fleet_finding {
        bool listed;
        rks_level level;
        double seconds;
    } findings[RKS_IO_CAUSES];
    struct rks_fleet_layer {
        bool present, partial;
        double seconds;
        int64_t bytes, files;
    } layers[RKS_IO_LAYERS];
} rks_fleet_job;

/* Follows `files` times, each with its name. */
typedef struct rks_fleet_file {
    rks_io_layer layer;
    double seconds, bytes[2], calls[2];
} rks_fleet_file;

/* Starts as {0}; one for each thread. */
typedef struct rks_fleet_reader {
    rks_context *ctx;
    const rks_io_choices *choices;
    size_t most_files;
    rks_error warning;  /* the first about the current log */
    bool lacked_memory; /* for that log, which therefore counts as bad */
} rks_fleet_reader;

/* Afterwards close `reader->ctx`, also after a failure. */
rks_status rks_fleet_reader_open(rks_fleet_reader *reader, const rks_context *ctx,
                                 const rks_io_choices *choices, size_t most_files, rks_error *err);

/* Appends the digest of a log, which is not read if it still has the stamp `known`.
 * It fails only if memory is short or the job was cancelled. */
rks_status rks_fleet_digest(rks_fleet_reader *reader, const char *path, rks_fleet_stamp known,
                            rks_fleet_bytes *out, rks_error *err);

#endif
