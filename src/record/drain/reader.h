/* Reads the raw trace of one process, which may still be running. */
#ifndef RKS_RECORD_DRAIN_READER_H
#define RKS_RECORD_DRAIN_READER_H

#include "base/error.h"
#include "record/listing.h"
#include "record/raw_trace.h"
#include <stdbool.h>

/* Paths, modules and objects are indexed by their numbers, so entry 0 is blank. Every number in
 * them and in the events has been checked: it is below its count, as are kinds and functions. */
typedef struct rks_raw {
    rks_raw_process process;
    const rks_raw_path *paths;
    const rks_raw_module *modules;
    const rks_raw_object *objects;
    const rks_raw_thread *threads; /* in order of their start; the first is the main thread */
    const rks_raw_anchor *anchors;
    size_t path_count, module_count, object_count, thread_count, anchor_count;
    bool damaged; /* a block other than a file's last was unreadable, and the rest is left out */
} rks_raw;

/* Adds the NAME.defs of each process in a recording's folder. */
rks_status rks_raw_list(const char *folder, rks_listing *listing, rks_error *err);

/* Takes the files as they are now: what is added later is not seen. It reads the definitions and
 * the blocks' headers, and holds up to five descriptors. `*out` is NULL, with RKS_OK, if the
 * process has stored nothing yet. */
rks_status rks_raw_open(const char *defs_path, rks_raw **out, rks_error *err);
void rks_raw_close(rks_raw *raw);

/* A pass over one stream. Any number may be open, on any threads. */
typedef struct rks_raw_cursor rks_raw_cursor;

rks_status rks_raw_cursor_open(const rks_raw *raw, size_t thread, rks_raw_stream stream,
                               rks_raw_cursor **out, rks_error *err);
/* The next batch, valid until the next call; `*count` is 0 at the end. */
rks_status rks_raw_next(rks_raw_cursor *cursor, const rks_raw_event **events, size_t *count,
                        rks_error *err);
void rks_raw_cursor_close(rks_raw_cursor *cursor);

#endif
