/* Sums the events that a trace has no room for. It needs only libc. */
#ifndef RKS_RECORD_TOTALS_H
#define RKS_RECORD_TOTALS_H

#include "record/raw_trace.h"

/* A hash table of events with the flag RKS_RAW_TOTAL; a free place is all zeros. As it fills, new
 * sums give up their tag, then their peer and object, and last their path. */
typedef struct rks_totals {
    rks_raw_event *places;
    uint32_t capacity; /* a power of two */
    uint32_t count;
} rks_totals;

/* The event may be a total itself. Sums are kept apart by `owner`, which they hold as `request`. */
void rks_totals_add(rks_totals *totals, const rks_raw_event *event, uint32_t owner);

#endif
