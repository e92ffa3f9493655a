/* Tells which call was the innermost at each moment of each location. */
#ifndef RKS_BINDING_INNERMOST_H
#define RKS_BINDING_INNERMOST_H

#include "trace/pass.h"
#include "trace/scope.h"

/* The ticks [begin, end), in which a location entered and left no call. */
typedef struct rks_innermost {
    uint32_t location;
    uint32_t region; /* the first with its name; RKS_NONE outside all calls */
    /* The call's place among its location's rows of the table "intervals". RKS_NONE if there is no
     * call, or if these ticks lie outside the scope. */
    uint32_t call;
    uint64_t begin;
    uint64_t end;
} rks_innermost;

/* False if memory is short. */
typedef bool rks_innermost_fn(void *user, unsigned worker, const rks_innermost *span);

/* Reads the trace. Each location's spans come in order from one worker, and cover all time.
 * `first_rows`, unless NULL, gets each location's first row in "intervals". */
rks_status rks_each_innermost(rks_trace *trace, const rks_scope *scope, rks_innermost_fn *take,
                              void *user, uint32_t *first_rows, rks_error *err);

#endif
