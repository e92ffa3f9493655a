/* What a format implements to be read as a trace. */
#ifndef RKS_TRACE_SOURCE_H
#define RKS_TRACE_SOURCE_H

#include "base/file.h"
#include "trace/trace.h"

/* Events being collected. Starts as {0}. */
typedef struct rks_events {
    size_t count;
    size_t capacity;
    uint8_t *kinds;
    uint64_t *times;
    uint32_t *args;
    RKS_ARRAY(uint64_t) fields;
    RKS_ARRAY(rks_attribute_value) attributes;
} rks_events;

/* These return false if memory is short. Enter and Leave have their region as their one field. */
RKS_NODISCARD bool rks_events_reserve(rks_events *events, size_t extra);
RKS_NODISCARD bool rks_events_add(rks_events *events, rks_event_kind kind, uint64_t time,
                                  const uint64_t *fields);
/* Gives the last event an attribute. */
RKS_NODISCARD bool rks_events_attach(rks_events *events, uint32_t attribute, rks_type type,
                                     uint64_t value);
/* Appends event `at` of a batch with its attributes. `*attribute`, which starts at 0, follows along
 * as `at` ascends. */
RKS_NODISCARD bool rks_events_copy(rks_events *events, const rks_batch *batch, size_t at,
                                   size_t *attribute);
/* Only the attributes, for the last event. */
RKS_NODISCARD bool rks_events_attach_from(rks_events *events, const rks_batch *batch, size_t at,
                                          size_t *attribute);
void rks_events_clear(rks_events *events);
rks_batch rks_events_batch(const rks_events *events);
void rks_events_release(rks_events *events);

typedef struct rks_source {
    /* One thread's cursor. Several may be in use at once. */
    rks_status (*open_cursor)(void *state, rks_trace *trace, void **cursor, rks_error *err);
    /* Optional: makes a new cursor use little memory, and give `batch_events` at a time. */
    void (*shrink_cursor)(void *cursor, size_t batch_events);
    rks_status (*start)(void *cursor, uint32_t location, rks_error *err);
    /* Adds up to RKS_BATCH_EVENTS events, and none at the end, to `events`, which is empty and has
     * room for that many. They must keep the promises of rks_batch. Clocks are corrected later. */
    rks_status (*next)(void *cursor, rks_events *events, rks_error *err);
    void (*close_cursor)(void *cursor);
    /* Optional. Without it the declared count is used. */
    uint64_t (*estimate)(void *state, uint32_t location);
    /* Optional: the file that stands for the input, if its name may be a folder's. */
    const char *(*main_file)(const void *state);
    /* Optional, for an input that fills a folder: visits all its files. */
    rks_status (*each_file)(const void *state, rks_file_fn *visit, void *user, rks_error *err);
    /* Optional: see rks_trace_focus(). */
    bool (*focus)(void *state, uint64_t begin, uint64_t end);
    void (*close)(void *state);
} rks_source;

/* Takes over `defs`, which are finished, and `state`, also on failure. `ctx` outlives the trace. */
rks_status rks_trace_create(rks_context *ctx, const char *name, rks_defs *defs,
                            const rks_source *source, void *state, rks_trace **out, rks_error *err);

rks_context *rks_trace_context(const rks_trace *trace);
/* The state, if the trace was created with this source; otherwise NULL. */
void *rks_trace_state(const rks_trace *trace, const rks_source *source);
/* Whether the input is the folder that holds rks_trace_file(), and not that file alone. */
bool rks_trace_fills_folder(const rks_trace *trace);
rks_status rks_trace_each_file(const rks_trace *trace, rks_file_fn *visit, void *user,
                               rks_error *err);
/* Has `release` called once the trace is closed, for what must outlive its source. */
void rks_trace_after_close(rks_trace *trace, void (*release)(void *user), void *user);
void rks_trace_mark_lossy(rks_trace *trace);
void rks_trace_set_extent(rks_trace *trace, uint64_t first, uint64_t last);

typedef enum rks_notice {
    RKS_NOTICE_EVENTS = 1 << 0,      /* a location's events are damaged */
    RKS_NOTICE_DEFINITIONS = 1 << 1, /* its local definitions are */
    RKS_NOTICE_REFERENCES = 1 << 2,  /* it calls regions that are not defined */
    RKS_NOTICE_DAMAGE = (1 << 3) - 1,
    RKS_NOTICE_NESTING = 1 << 3,
    RKS_NOTICE_NEWER = 1 << 4, /* records of a newer OTF2 */
} rks_notice;

/* True the first time for this location, or for the whole trace if `location` is RKS_NONE, so that
 * a warning is given once. Safe from any thread. */
bool rks_trace_notice(rks_trace *trace, uint32_t location, rks_notice notice);

#endif
