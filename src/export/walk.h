/* Visits the calls and events that --begin, --end and --ranks choose, one location after another.
 */
#ifndef RKS_EXPORT_WALK_H
#define RKS_EXPORT_WALK_H

#include "trace/pass.h"
#include "trace/scope.h"

/* Its times are cut to the window. */
typedef struct rks_walk_call {
    uint32_t region;
    uint32_t depth; /* 0 for the outermost */
    bool is_chosen; /* whether it meets the window */
    uint64_t begin;
    uint64_t end;
    uint64_t exclusive;
    const rks_attribute_value *attributes; /* of its Enter, then of its Leave */
    size_t attribute_count;
} rks_walk_call;

/* Each may be NULL. */
typedef struct rks_walk_visitor {
    /* Comes before the batch's events; an empty batch ends the location. */
    rks_status (*batch)(void *user, uint32_t location, const rks_batch *batch, rks_error *err);
    /* Every event that is no Enter or Leave, also outside the window. `depth` calls are open. */
    void (*event)(void *user, const rks_batch *batch, size_t index, uint32_t depth);
    /* Every call as it ends, also outside the window. */
    void (*call)(void *user, const rks_walk_call *call);
} rks_walk_visitor;

/* All chosen locations, by rank and then thread. `matcher`, unless NULL, is fed their messages. */
rks_status rks_walk_all(rks_context *ctx, rks_trace *trace, const rks_scope *scope,
                        rks_matcher *matcher, const rks_walk_visitor *visitor, void *user,
                        rks_error *err);

/* Both round towards zero, and stop at the ends of the type. */
int64_t rks_nanoseconds(const rks_defs *defs, uint64_t ticks);
int64_t rks_nanoseconds_since_origin(const rks_defs *defs, uint64_t time);

/* What a value of a reference type names, or NULL for a number. */
const char *rks_attribute_text(const rks_defs *defs, const rks_attribute_value *attribute);
/* Writes a number exactly, in at most RKS_INTEGER_ROOM bytes. Nothing for an infinity or NaN. */
char *rks_write_value(char *at, rks_type type, uint64_t value);

#endif
