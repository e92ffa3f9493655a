/* An open log. The rest of its interface is public: see <rankscope/darshan.h>. */
#ifndef RKS_FORMATS_DARSHAN_LOG_H
#define RKS_FORMATS_DARSHAN_LOG_H

#include "base/context.h"
#include "base/map.h"
#include "formats/darshan/modules.h"
#include <stdatomic.h>

typedef struct rks_darshan_extent {
    uint64_t offset, size;
} rks_darshan_extent;

struct rks_darshan {
    rks_context *ctx;
    const char *path;
    int fd;
    uint64_t size;
    bool big_endian;
    unsigned format; /* 341 for "3.41" */
    rks_darshan_job job;
    rks_darshan_extent job_extent, name_extent;
    rks_darshan_extent trailer_extent; /* see supplement.h */
    uint32_t trailer_version;          /* 0 if there is none */
    uint64_t offsets[RKS_DARSHAN_MODULE_COUNT];
    rks_darshan_region regions[RKS_DARSHAN_MODULE_COUNT];
    /* Known so far, and already warned of: a cut shows at once, corruption only when read. */
    atomic_bool damaged[RKS_DARSHAN_MODULE_COUNT];
    RKS_ARRAY(rks_darshan_name) names;
    rks_map name_index; /* id to position in `names` */
    uint64_t name_memory, most_name_memory;
    rks_arena arena;
};

/* Whether a file's first bytes are those of a Darshan log of any version, even a cut one. */
bool rks_darshan_matches(const uint8_t *head, size_t size);

/* Whether an entry of an open folder is named *.darshan, or *.darshan.gz with no such twin. */
bool rks_darshan_is_log_name(int folder, const char *name);

/* rks_darshan_open(), which fails with RKS_ERR_LIMIT once the names take more than `memory` bytes.
 * 0 allows any. */
rks_status rks_darshan_open_within(rks_context *ctx, const char *path, uint64_t memory,
                                   rks_darshan **out, rks_error *err);

/* Opens a log that was opened before, without its names and without repeating the warnings. */
rks_status rks_darshan_reopen(rks_context *ctx, const char *path, rks_darshan **out,
                              rks_error *err);

/* Whether any damage has been met in this log. */
bool rks_darshan_is_damaged(const rks_darshan *log);

/* NULL for a module that is not readable. */
const rks_darshan_layout *rks_darshan_reader_layout(const rks_darshan_reader *reader);
const rks_darshan_layout *
rks_darshan_accumulator_layout(const rks_darshan_accumulator *accumulator);

typedef rks_status rks_darshan_visit_fn(void *user, const rks_darshan_record *record,
                                        rks_darshan_reader *reader, rks_error *err);

/* Calls `visit` for each record of a module. `reader` is for rks_darshan_next_segments(). */
rks_status rks_darshan_each(rks_darshan *log, rks_darshan_module module,
                            rks_darshan_visit_fn *visit, void *user, rks_error *err);

#endif
