/* A trace whose events are all in memory. */
#ifndef RKS_TESTS_MEMORY_TRACE_H
#define RKS_TESTS_MEMORY_TRACE_H

#include "trace/source.h"

/* `locations` is a malloc'd array with the events of each location, in order of time. The trace
 * takes it over with the finished `defs`, also on failure. */
rks_status test_trace_from_memory(rks_context *ctx, const char *name, rks_defs *defs,
                                  rks_events *locations, rks_trace **out, rks_error *err);

#endif
