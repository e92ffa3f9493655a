/* Messages and collectives are matched by their order. One that straddles the begin of a window
 * would leave a stray half in it, and every later one would pair with the wrong partner. */
#ifndef RKS_FORMATS_OTF2_STRAYS_H
#define RKS_FORMATS_OTF2_STRAYS_H

#include "trace/scope.h"

/* Starts as {0}. */
typedef struct rks_strays {
    rks_map by_key;
    RKS_ARRAY(int64_t) counts;
} rks_strays;

/* Counts what happens before the window. */
rks_status rks_strays_count(rks_strays *strays, rks_trace *trace, const rks_scope *scope,
                            rks_error *err);
/* Whether an event in the window is a stray. Ask about each location's events in order, once. */
bool rks_strays_take(rks_strays *strays, const rks_defs *defs, const rks_scope *scope,
                     uint32_t location, const rks_batch *batch, size_t at);
void rks_strays_release(rks_strays *strays);

#endif
