/* Pairs one location's Enter and Leave events into chunks of calls, in the order of their starts.
 *
 * Calls gather in a draft. A full draft waits until its last open call is left; since calls nest,
 * the waiting drafts form a stack, whose lower part is parked in the store. */
#ifndef RKS_FORMATS_PV3D_WRITE_PAIRING_H
#define RKS_FORMATS_PV3D_WRITE_PAIRING_H

#include "formats/pv3d/write/chunk_buffer.h"
#include "formats/pv3d/write/counters.h"
#include "formats/pv3d/write/job.h"

typedef struct rks_v3_call {
    uint64_t start;
    uint64_t end;
    uint32_t region;
    uint32_t depth;
} rks_v3_call;

enum { RKS_V3_DEPTH_FLAG = 1 << 30 }; /* in `depth`: the call was never left */

typedef struct rks_v3_draft {
    /* NULL while parked. After room for all calls come two rows of readings for each, and one for
     * the Enter of the next draft's first call. */
    rks_v3_call *calls;
    rks_place parked;
    size_t slot;
    uint32_t count;
    uint32_t floor; /* its open calls are those at this depth and deeper */
    bool has_next;
} rks_v3_draft;

/* Starts with the first four members set. */
typedef struct rks_v3_pairing {
    const rks_v3_job *job;
    const bool *is_wait; /* per region */
    rks_v3_chunk_buffer *buffer;
    const rks_v3_counters *counters;
    uint32_t usual_rows;
    rks_v3_draft draft;
    RKS_ARRAY(rks_v3_draft) waiting;
    RKS_ARRAY(uint16_t) open; /* per open call, its row in its draft */
    uint64_t latest_end;      /* of the calls that were kept */
    uint64_t faults[RKS_V3_FAULTS];
    uint16_t order[RKS_V3_MOST_ROWS];
    uint16_t following[RKS_V3_MOST_ROWS];
    uint64_t values[RKS_V3_MOST_ROWS];
} rks_v3_pairing;

rks_status rks_v3_pairing_start(rks_v3_pairing *pairing, rks_error *err);
rks_status rks_v3_enter(rks_v3_pairing *pairing, uint64_t time, uint32_t region, rks_error *err);
rks_status rks_v3_leave(rks_v3_pairing *pairing, uint64_t time, uint32_t region, rks_error *err);

/* The common cases of the two above, for a location without counters. False if it is another. */
static inline bool rks_v3_try_enter(rks_v3_pairing *pairing, uint64_t time, uint32_t region)
{
    rks_v3_draft *draft = &pairing->draft;
    size_t depth = pairing->open.count;
    if (draft->count >= pairing->usual_rows || depth == pairing->open.capacity) return false;
    draft->calls[draft->count] = (rks_v3_call){time, time, region, (uint32_t)depth};
    pairing->open.items[pairing->open.count++] = (uint16_t)draft->count++;
    return true;
}

static inline bool rks_v3_try_leave(rks_v3_pairing *pairing, uint64_t time, uint32_t region)
{
    if (pairing->open.count <= pairing->draft.floor) return false;
    rks_v3_call *call = &pairing->draft.calls[pairing->open.items[pairing->open.count - 1]];
    if (call->region != region) return false;
    call->end = time;
    pairing->open.count--;
    return true;
}

/* Ends the calls that are still open at `time`, and stores the last draft. */
rks_status rks_v3_pairing_finish(rks_v3_pairing *pairing, uint64_t time, rks_error *err);
void rks_v3_pairing_release(rks_v3_pairing *pairing);

#endif
