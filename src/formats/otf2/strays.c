#include "formats/otf2/strays.h"
#include "trace/pass.h"
#include "trace/source.h"
#include <stdlib.h>
#include <xxhash.h>

/* The keys of a channel's sends minus receives, a rank's collectives on a communicator, and the
 * most that any rank has finished on it. */
enum { CHANNEL, FINISHED, MOST_FINISHED };

static uint64_t key_of(uint64_t what, uint64_t comm, uint64_t from, uint64_t to, uint64_t tag)
{
    const uint64_t parts[] = {what, comm, from, to, tag};
    return XXH3_64bits(parts, sizeof parts);
}

/* 1 for a send and -1 for a receive between chosen ranks, otherwise 0. */
static int direction_of(const rks_defs *defs, const rks_scope *scope, uint32_t location,
                        const rks_batch *batch, size_t at, uint64_t *key)
{
    unsigned kind = batch->kinds[at];
    bool sends = kind == RKS_EVENT_MPI_SEND || kind == RKS_EVENT_MPI_ISEND;
    if (!sends && kind != RKS_EVENT_MPI_RECV && kind != RKS_EVENT_MPI_IRECV) return 0;
    const struct rks_MpiSend *message = RKS_FIELDS(MpiSend, batch, at);
    uint32_t peer = rks_comm_peer(defs, message->communicator, location, message->receiver);
    if (peer == RKS_NONE || !rks_scope_has(scope, defs, peer)) return 0;
    uint32_t own = defs->locations[location].rank;
    uint32_t other = defs->locations[peer].rank;
    *key = key_of(CHANNEL, message->communicator, sends ? own : other, sends ? other : own,
                  message->msgTag);
    return sends ? 1 : -1;
}

/* RKS_NONE unless the event ends a collective that several ranks take part in. */
static uint64_t collective_comm(const rks_defs *defs, const rks_batch *batch, size_t at)
{
    if (batch->kinds[at] != RKS_EVENT_MPI_COLLECTIVE_END) return RKS_NONE;
    uint64_t comm = RKS_FIELDS(MpiCollectiveEnd, batch, at)->communicator;
    return comm == RKS_NONE || defs->comms[comm].is_self ? RKS_NONE : comm;
}

static int64_t *find(const rks_strays *strays, uint64_t key)
{
    uint32_t index = rks_map_get(&strays->by_key, key);
    return index == RKS_NONE ? NULL : &strays->counts.items[index];
}

/* Valid until the next call. NULL if memory is short. */
static int64_t *find_or_add(rks_strays *strays, uint64_t key)
{
    int64_t *count = find(strays, key);
    if (count) return count;
    if (!rks_array_push(&strays->counts, 0) ||
        !rks_map_put(&strays->by_key, key, (uint32_t)strays->counts.count - 1))
        return NULL;
    return &strays->counts.items[strays->counts.count - 1];
}

static bool count_event(rks_strays *strays, const rks_defs *defs, const rks_scope *scope,
                        uint32_t location, const rks_batch *batch, size_t at, bool is_early)
{
    uint64_t key;
    int direction = is_early ? direction_of(defs, scope, location, batch, at, &key) : 0;
    uint64_t comm = collective_comm(defs, batch, at);
    if (direction == 0 && comm == RKS_NONE) return true;
    if (direction == 0) key = key_of(FINISHED, comm, defs->locations[location].rank, 0, 0);
    int64_t *count = find_or_add(strays, key);
    if (!count) return false;
    int64_t total = *count += direction != 0 ? direction : is_early;
    if (direction != 0) return true;
    if (!(count = find_or_add(strays, key_of(MOST_FINISHED, comm, 0, 0, 0)))) return false;
    *count = RKS_MAX(*count, total);
    return true;
}

typedef struct counting {
    rks_strays *strays;
    const rks_defs *defs;
    const rks_scope *scope;
} counting;

static rks_status count_batch(void *user, rks_visit *visit, const rks_batch *batch, rks_error *err)
{
    const counting *all = user;
    visit->has_enough = batch->times[0] > all->scope->end;
    /* The window's own collectives get their counters here, so that taking cannot fail. */
    for (size_t at = 0; !visit->has_enough && at < batch->count; at++)
        if (!rks_event_is_call(batch->kinds[at]) &&
            !count_event(all->strays, all->defs, all->scope, visit->location, batch, at,
                         batch->times[at] < all->scope->begin))
            return rks_fail_memory(err);
    return RKS_OK;
}

rks_status rks_strays_count(rks_strays *strays, rks_trace *trace, const rks_scope *scope,
                            rks_error *err)
{
    counting all = {strays, rks_trace_defs(trace), scope};
    if (scope->begin <= all.defs->origin) return RKS_OK;
    rks_pass pass = {trace,
                     {&all, count_batch},
                     .threads = 1,
                     .locations = scope->locations,
                     .location_count = scope->location_count};
    return rks_pass_run(rks_trace_context(trace), &pass, err);
}

bool rks_strays_take(rks_strays *strays, const rks_defs *defs, const rks_scope *scope,
                     uint32_t location, const rks_batch *batch, size_t at)
{
    if (strays->counts.count == 0) return false;
    uint64_t key;
    int direction = direction_of(defs, scope, location, batch, at, &key);
    if (direction != 0) {
        int64_t *excess = find(strays, key);
        if (!excess || *excess * direction >= 0) return false;
        *excess += direction;
        return true;
    }
    uint64_t comm = collective_comm(defs, batch, at);
    if (comm == RKS_NONE) return false;
    int64_t *finished = find(strays, key_of(FINISHED, comm, defs->locations[location].rank, 0, 0));
    const int64_t *most = find(strays, key_of(MOST_FINISHED, comm, 0, 0, 0));
    return finished && most && (*finished)++ < *most;
}

void rks_strays_release(rks_strays *strays)
{
    rks_map_release(&strays->by_key);
    free(strays->counts.items);
}
