/* An edited copy of a trace: other definitions, and some of the events. */
#ifndef RKS_TRACE_COPY_H
#define RKS_TRACE_COPY_H

#include "trace/source.h"

typedef struct rks_trace_edit {
    /* The locations to keep, ascending. NULL keeps all. */
    const uint32_t *locations;
    uint32_t location_count;
    uint64_t end;         /* later events are left out; 0 keeps all */
    uint64_t most_events; /* of each location; 0 keeps all */
    bool omits[RKS_EVENT_LIMIT];
    const char *name; /* NULL keeps the input's */
    /* Optional. Gives the text to store in place of a string, or of a property's value if `string`
     * is RKS_NONE. It is called only while the copy is opened. NULL says that memory is short. */
    const char *(*text)(void *user, uint32_t string, const char *text);
    void *user;
} rks_trace_edit;

/* The copy reads from `trace`, which must outlive it, as must what `edit` points to. Every
 * definition but a location keeps its index. */
rks_status rks_trace_copy(rks_context *ctx, rks_trace *trace, const rks_trace_edit *edit,
                          rks_trace **out, rks_error *err);

#endif
