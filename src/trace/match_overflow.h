/* Requests that stay open in such numbers that they cannot all be held. Their starts and their
 * completions are sorted by request on the disk, and paired there by the same rules. */
#ifndef RKS_TRACE_MATCH_OVERFLOW_H
#define RKS_TRACE_MATCH_OVERFLOW_H

#include "trace/match_ends.h"

/* Each takes what happened to a request of `ends`'s rank, in order of time. */
void rks_overflow_start(rks_ends *ends, uint64_t request, const rks_end *end);
/* `order` is the place of a receive that turns out to have no start. */
void rks_overflow_finish(rks_ends *ends, const rks_message_event *event, uint64_t order);

/* Passes on the ends of a part of the sealed shuffle. */
rks_status rks_overflow_pair(rks_ends *ends, size_t part, rks_error *err);

#endif
