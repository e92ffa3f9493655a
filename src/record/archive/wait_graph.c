/* A wait lists all its requests, also those whose partner has long done its part. Taking those for
 * waits would make every halo exchange around a stalled rank look like a deadlock. So a receive
 * counts only if its sender has sent too little, and a collective only against the members that
 * have not entered it. Where it is unclear whether all of some ranks are needed, any one is taken
 * to do, which can hide a deadlock but not invent one. */
#include "record/archive/wait_graph.h"

#include "trace/last_state.h"
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

typedef struct rks_waiter {
    uint32_t seat;
    uint32_t location;
    bool waits_for_any;
    size_t first_wait;
    size_t wait_count;
} waiter;

typedef RKS_ARRAY(uint32_t) rank_list;

static bool check(rks_wait_graph *graph, bool allocated)
{
    if (!allocated) graph->table->defs->out_of_memory = true;
    return allocated;
}

static bool is_collective(rks_channel_id id)
{
    return id.receiver == RKS_RAW_NOBODY && id.tag == RKS_RAW_NOBODY;
}

static void add_counts(rks_wait_graph *graph, rks_channel_id id, const rks_channel *counts)
{
    rks_channel *sum = rks_channels_add(&graph->channels, id);
    if (!check(graph, sum)) return;
    sum->begun += counts->begun;
    sum->asked += counts->asked;
    sum->received += counts->received;
}

/* Messages also count for the wildcards that match them. A collective's channel is kept for each
 * member, as its `sender`, with the function that it is inside as `asked`. */
void rks_wait_graph_add_channels(rks_wait_graph *graph, const rks_part *part)
{
    for (size_t at = 0; at < part->channels.count; at++) {
        const rks_channel *channel = &part->channels.items[at];
        rks_channel_id id = channel->id;
        if (is_collective(id)) id.sender = part->head.process.rank;
        add_counts(graph, id, channel);
        if (rks_channel_is_lock(id.tag) && channel->begun > channel->received)
            check(graph, rks_array_push(&graph->held_locks, id));
        if (id.sender == RKS_RAW_ANY || id.tag < 0) continue;
        for (unsigned wild = 1; wild < 4; wild++)
            add_counts(graph,
                       (rks_channel_id){id.comm, wild & 1 ? RKS_RAW_ANY : id.sender, id.receiver,
                                        wild & 2 ? RKS_RAW_ANY : id.tag},
                       &(rks_channel){.begun = channel->begun, .received = channel->received});
    }
    for (size_t at = 0; at < part->waits.count; at++) {
        const rks_part_wait *wait = &part->waits.items[at];
        rks_channel_id id = wait->channel;
        if (rks_channel_is_lock(id.tag)) add_counts(graph, id, &(rks_channel){.asked = 1});
        if (!is_collective(id)) continue;
        id.sender = part->head.process.rank;
        rks_channel *own = rks_channels_add(&graph->channels, id);
        if (check(graph, own) && own->begun == (uint64_t)wait->number + 1)
            own->asked = wait->function;
    }
}

void rks_wait_graph_add_thread(rks_wait_graph *graph, uint32_t seat, uint32_t location,
                               bool waits_for_any)
{
    check(graph, rks_array_push(&graph->waiters,
                                (waiter){seat, location, waits_for_any, graph->waits.count}));
}

void rks_wait_graph_add_wait(rks_wait_graph *graph, rks_part_wait wait)
{
    if (!graph->table->defs->out_of_memory && check(graph, rks_array_push(&graph->waits, wait)))
        graph->waiters.items[graph->waiters.count - 1].wait_count++;
}

static rks_channel counts_of(const rks_wait_graph *graph, rks_channel_id id)
{
    uint32_t at = rks_channels_find(&graph->channels, id);
    return at == RKS_NONE ? (rks_channel){id} : graph->channels.all.items[at];
}

static uint32_t define_ranks(rks_wait_graph *graph, const uint32_t *ranks, size_t count)
{
    return count == 0 ? RKS_NONE
                      : rks_intern_group(graph->table, OTF2_GROUP_TYPE_LOCATIONS,
                                         OTF2_PARADIGM_UNKNOWN, ranks, count);
}

static bool is_missing(const rks_wait_graph *graph, const rks_part_wait *wait, uint32_t seat)
{
    rks_channel_id id = wait->channel;
    if (!is_collective(id)) return true;
    id.sender = (int32_t)(seat - graph->placement->seats.items[seat].world_start);
    rks_channel counts = counts_of(graph, id);
    bool is_in_another = counts.begun == (uint64_t)wait->number + 1 && counts.asked != 0 &&
                         counts.asked != wait->function;
    return counts.begun <= wait->number || is_in_another;
}

/* The members that a collective lacks, or all that may send to a wildcard, as a group. */
static uint32_t group_of(rks_wait_graph *graph, const rks_part_wait *wait)
{
    const uint32_t identity[] = {wait->comm, is_collective(wait->channel) ? wait->number : RKS_NONE,
                                 wait->function};
    uint64_t key = XXH3_64bits(identity, sizeof identity);
    uint32_t known = rks_map_get(&graph->groups_by_wait, key);
    if (known != RKS_NONE) return known - 1;
    const rks_defs *defs = graph->table->defs;
    const rks_def *comm = rks_defs_record(defs, RKS_TYPE_COMM, wait->comm);
    graph->members.count = 0;
    for (size_t side = 0; side < (comm->kind == RKS_DEF_INTER_COMM ? 2 : 1); side++) {
        if (comm->fields[1 + side] == RKS_NONE) continue;
        const rks_def *group = rks_defs_record(defs, RKS_TYPE_GROUP, comm->fields[1 + side]);
        for (size_t at = 0; at < RKS_DEF_FIELDS(Group, group)->numberOfMembers; at++) {
            uint64_t seat = rks_def_list(group)[at];
            if (seat < graph->placement->seats.count && is_missing(graph, wait, (uint32_t)seat))
                check(graph, rks_array_push(&graph->members, (uint32_t)seat));
        }
    }
    uint32_t group = define_ranks(graph, graph->members.items, graph->members.count);
    check(graph, rks_map_put(&graph->groups_by_wait, key, group + 1));
    return group;
}

/* One group is shared by all who wait for it, and copied only when it has to be joined. */
typedef struct awaited {
    uint32_t group;
    rank_list ranks;
} awaited;

static void copy_group(rks_wait_graph *graph, awaited *set, uint32_t index)
{
    if (index == RKS_NONE) return;
    const rks_def *group = rks_defs_record(graph->table->defs, RKS_TYPE_GROUP, index);
    for (size_t at = 0; at < RKS_DEF_FIELDS(Group, group)->numberOfMembers; at++)
        check(graph, rks_array_push(&set->ranks, (uint32_t)rks_def_list(group)[at]));
}

static void add_group(rks_wait_graph *graph, awaited *set, uint32_t group)
{
    if (set->group == RKS_NONE)
        set->group = group;
    else if (group != set->group)
        copy_group(graph, set, group);
}

static void add_rank(rks_wait_graph *graph, awaited *set, const waiter *who, int32_t rank)
{
    const rks_seat *seat = &graph->placement->seats.items[who->seat];
    if ((uint32_t)rank < seat->world_size)
        check(graph, rks_array_push(&set->ranks, seat->world_start + (uint32_t)rank));
}

static bool is_empty(const awaited *set)
{
    return set->group == RKS_NONE && set->ranks.count == 0;
}

static int ascending(const void *left, const void *right)
{
    uint32_t a = *(const uint32_t *)left;
    uint32_t b = *(const uint32_t *)right;
    return (a > b) - (a < b);
}

static void store(rks_wait_graph *graph, const waiter *who, const char *name, awaited *set)
{
    if (set->ranks.count > 0) {
        copy_group(graph, set, set->group);
        uint32_t *ranks = set->ranks.items;
        qsort(ranks, set->ranks.count, sizeof *ranks, ascending);
        size_t count = 1;
        for (size_t at = 1; at < set->ranks.count; at++)
            if (ranks[at] != ranks[count - 1]) ranks[count++] = ranks[at];
        set->group = define_ranks(graph, ranks, count);
    }
    free(set->ranks.items);
    if (set->group != RKS_NONE)
        RKS_INTERN(graph->table, LOCATION_PROPERTY, who->location,
                   rks_define_string(graph->table->defs, name), RKS_TYPE_GROUP, set->group);
}

static bool lacks_message(const rks_wait_graph *graph, const waiter *who, size_t index)
{
    const rks_part_wait *waits = graph->waits.items + who->first_wait;
    rks_channel counts = counts_of(graph, waits[index].channel);
    for (size_t at = 0; at < index && !who->waits_for_any; at++)
        counts.received += !waits[at].is_send &&
                           memcmp(&waits[at].channel, &waits[index].channel, sizeof counts.id) == 0;
    return counts.begun <= counts.received;
}

/* A rank that is itself stuck in a call under the lock has only asked for it. */
static bool holds(const rks_wait_graph *graph, rks_channel_id lock)
{
    rks_channel counts = counts_of(graph, lock);
    return counts.begun > counts.received && !counts.asked;
}

static void add_holders(rks_wait_graph *graph, awaited *set, const waiter *who,
                        rks_channel_id wanted)
{
    for (size_t at = 0; at < graph->held_locks.count; at++) {
        rks_channel_id lock = graph->held_locks.items[at];
        bool overlaps = lock.receiver == wanted.receiver || lock.receiver == RKS_RAW_ANY ||
                        wanted.receiver == RKS_RAW_ANY;
        bool excludes = lock.tag == RKS_TAG_EXCLUSIVE_LOCK || wanted.tag == RKS_TAG_EXCLUSIVE_LOCK;
        if (lock.comm == wanted.comm && lock.sender != wanted.sender && overlaps && excludes &&
            holds(graph, lock))
            add_rank(graph, set, who, lock.sender);
    }
}

/* The ranks that have not come to MPI_Init. */
static uint32_t group_before_init(rks_wait_graph *graph)
{
    uint32_t known = rks_map_get(&graph->groups_by_wait, 0);
    if (known != RKS_NONE) return known - 1;
    graph->members.count = 0;
    for (uint32_t seat = 0; seat < graph->placement->seats.count; seat++) {
        const rks_process_part *part = graph->placement->seats.items[seat].part;
        if (!part || !part->head.began_mpi) check(graph, rks_array_push(&graph->members, seat));
    }
    uint32_t group = define_ranks(graph, graph->members.items, graph->members.count);
    check(graph, rks_map_put(&graph->groups_by_wait, 0, group + 1));
    return group;
}

static void define_waiter(rks_wait_graph *graph, const waiter *who)
{
    awaited all = {RKS_NONE};
    awaited any = {RKS_NONE};
    awaited *needed = who->waits_for_any ? &any : &all;
    const rks_part_wait *waits = graph->waits.items;
    for (size_t at = 0; at < who->wait_count; at++) {
        const rks_part_wait *wait = &waits[who->first_wait + at];
        if (is_collective(wait->channel))
            add_group(graph, wait->is_rooted ? &any : needed, group_of(graph, wait));
        else if (rks_channel_is_lock(wait->channel.tag))
            add_holders(graph, &any, who, wait->channel);
        else if (wait->is_send || !lacks_message(graph, who, at))
            continue;
        else if (wait->channel.sender == RKS_RAW_ANY)
            add_group(graph, &any, group_of(graph, wait));
        else
            add_rank(graph, needed, who, wait->channel.sender);
    }
    /* A small message is sent without its receiver, so a send is to blame only if nothing else is.
     */
    bool sends_count = who->waits_for_any || (is_empty(&all) && is_empty(&any));
    for (size_t at = 0; at < who->wait_count && sends_count; at++) {
        const rks_part_wait *wait = &waits[who->first_wait + at];
        rks_channel counts = counts_of(graph, wait->channel);
        if (wait->is_send && counts.begun > RKS_MAX(counts.asked, counts.received))
            add_rank(graph, &any, who, wait->channel.receiver);
    }
    if (graph->placement->seats.items[who->seat].part->head.process.rank < 0)
        add_group(graph, &all, group_before_init(graph));
    store(graph, who, RKS_PROPERTY_ALL_OF, &all);
    store(graph, who, RKS_PROPERTY_ANY_OF, &any);
}

void rks_wait_graph_define(rks_wait_graph *graph)
{
    for (size_t at = 0; at < graph->waiters.count && !graph->table->defs->out_of_memory; at++)
        define_waiter(graph, &graph->waiters.items[at]);
}

void rks_wait_graph_release(rks_wait_graph *graph)
{
    rks_channels_release(&graph->channels);
    free(graph->waiters.items);
    free(graph->waits.items);
    free(graph->held_locks.items);
    rks_map_release(&graph->groups_by_wait);
    free(graph->members.items);
}
