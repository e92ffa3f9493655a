/* The part of a trace that --begin, --end and --ranks choose. */
#ifndef RKS_TRACE_SCOPE_H
#define RKS_TRACE_SCOPE_H

#include "trace/trace.h"

typedef struct rks_scope {
    uint64_t begin; /* ticks, inclusive; 0 without --begin */
    uint64_t end;   /* ticks, inclusive; UINT64_MAX without --end */
    bool has_window;
    bool has_ranks;
    bool *ranks;         /* per rank, whether it is chosen */
    uint32_t rank_count; /* of chosen ranks */
    uint32_t *locations; /* all locations of the chosen ranks, ascending */
    uint32_t location_count;
} rks_scope;

/* Times count from the definitions' origin. Ranks are written "0-15,32,64-127:2". Release `*scope`
 * also after a failure. */
rks_status rks_scope_read(const rks_context *ctx, const rks_defs *defs, rks_scope *scope,
                          rks_error *err);
void rks_scope_release(rks_scope *scope);

static inline bool rks_scope_has(const rks_scope *scope, const rks_defs *defs, uint32_t location)
{
    return scope->ranks[defs->locations[location].rank];
}

/* From the first chosen rank to the one after the last. */
static inline void rks_scope_rank_span(const rks_scope *scope, const rks_defs *defs,
                                       uint32_t *first, uint32_t *end)
{
    *first = 0;
    *end = defs->rank_count;
    while (*first < *end && !scope->ranks[*first])
        ++*first;
    while (*end > *first && !scope->ranks[*end - 1])
        --*end;
}

/* The ticks of [from, to] that lie in the window. */
static inline uint64_t rks_scope_overlap(const rks_scope *scope, uint64_t from, uint64_t to)
{
    from = RKS_MAX(from, scope->begin);
    to = RKS_MIN(to, scope->end);
    return to > from ? to - from : 0;
}

#endif
