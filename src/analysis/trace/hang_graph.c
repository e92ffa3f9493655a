/* Ranks, threads and awaited groups are the nodes of one graph. A rank can go on if any of its
 * threads can, a thread if all its groups can, and a group if all or any of its ranks can. Starting
 * from the threads that wait for nobody, every node that can go on is released. What remains can
 * never go on. Then the nodes that nothing else remaining waits for are peeled off, which leaves
 * those that block each other. */
#include "analysis/trace/hang_graph.h"

#include <stdlib.h>
#include <string.h>

/* The counts of messages prove a deadlock. This only covers files that lag a moment behind. */
static const double LEAST_DEADLOCK_S = 0.5;
static const double LEAST_STALL_S = 1;
static const double STALL_FACTOR = 2;

typedef struct edge {
    uint32_t from; /* waits for */
    uint32_t to;
} edge;

typedef struct node {
    uint32_t lacks; /* how many of the nodes that it waits for must still be released */
    uint32_t waiters;
    bool is_linked;
    bool is_peeled;
} node;

typedef struct search {
    const rks_defs *defs;
    node *nodes; /* ranks, threads, and then each group in its two meanings */
    size_t node_count;
    RKS_ARRAY(edge) edges;
    uint32_t *queue;
} search;

bool rks_last_is_overdue(const rks_last_thread *thread)
{
    return thread->state != RKS_LAST_ENDED &&
           thread->lasted_s >= RKS_MAX(LEAST_STALL_S, STALL_FACTOR * thread->longest_s);
}

bool rks_last_awaits(const rks_last_thread *thread)
{
    return (thread->state == RKS_LAST_BLOCKED || thread->state == RKS_LAST_POLLING) &&
           (thread->awaited[0] != RKS_NONE || thread->awaited[1] != RKS_NONE);
}

const uint64_t *rks_last_group(const rks_defs *defs, uint32_t group, size_t *count)
{
    *count = 0;
    if (group == RKS_NONE) return NULL;
    const rks_def *record = rks_defs_record(defs, RKS_TYPE_GROUP, group);
    *count = RKS_DEF_FIELDS(Group, record)->numberOfMembers;
    return rks_def_list(record);
}

static uint32_t group_of_locations(const rks_defs *defs, uint64_t group)
{
    if (group == RKS_NONE) return RKS_NONE;
    const rks_def *record = rks_defs_record(defs, RKS_TYPE_GROUP, group);
    return RKS_DEF_FIELDS(Group, record)->groupType == OTF2_GROUP_TYPE_LOCATIONS ? (uint32_t)group
                                                                                 : RKS_NONE;
}

static void take_property(const rks_defs *defs, const struct rks_def_LocationProperty *property,
                          rks_last_thread *thread)
{
    const char *name = rks_defs_string(defs, property->name);
    double seconds = rks_defs_seconds(defs, (double)property->value);
    if (strcmp(name, RKS_PROPERTY_STATE) == 0 && property->value <= RKS_LAST_POLLING)
        thread->state = (rks_last_state)property->value;
    if (strcmp(name, RKS_PROPERTY_SEEN) == 0) thread->seen_s = seconds;
    if (strcmp(name, RKS_PROPERTY_LASTED) == 0) {
        thread->lasted = property->value;
        thread->lasted_s = seconds;
    }
    if (strcmp(name, RKS_PROPERTY_ABORTED) == 0) thread->has_aborted = true;
    if (strcmp(name, RKS_PROPERTY_SIGNAL) == 0) thread->signal = (uint8_t)property->value;
    if (strcmp(name, RKS_PROPERTY_EXIT_STATUS) == 0)
        thread->exit_status = (uint8_t)property->value + 1;
    if (strcmp(name, RKS_PROPERTY_LONGEST) == 0) thread->longest_s = seconds;
    if (strcmp(name, RKS_PROPERTY_PATH) == 0 && property->type == RKS_TYPE_CALLING_CONTEXT)
        thread->context = (uint32_t)property->value;
    bool is_any = strcmp(name, RKS_PROPERTY_ANY_OF) == 0;
    if ((is_any || strcmp(name, RKS_PROPERTY_ALL_OF) == 0) && property->type == RKS_TYPE_GROUP)
        thread->awaited[is_any] = group_of_locations(defs, property->value);
}

static bool read_threads(const rks_defs *defs, rks_hang_graph *graph)
{
    rks_last_thread *all = malloc((defs->location_count + (size_t)1) * sizeof *all);
    if (!all) return false;
    for (uint32_t at = 0; at < defs->location_count; at++)
        all[at] = (rks_last_thread){at, defs->locations[at].rank, RKS_LAST_UNKNOWN, RKS_NONE,
                                    .awaited = {RKS_NONE, RKS_NONE}};
    for (size_t at = 0; at < defs->records.count; at++) {
        const rks_def *record = &defs->records.items[at];
        const struct rks_def_LocationProperty *property = RKS_DEF_FIELDS(LocationProperty, record);
        if (record->kind == RKS_DEF_LOCATION_PROPERTY && property->location != RKS_NONE)
            take_property(defs, property, &all[property->location]);
    }
    bool fits = true;
    for (uint32_t at = 0; at < defs->location_count && fits; at++) {
        const rks_last_thread *thread = &all[defs->locations_by_rank[at]];
        fits = thread->state == RKS_LAST_UNKNOWN || rks_array_push(&graph->threads, *thread);
    }
    free(all);
    return fits;
}

static bool link_group(search *s, uint32_t thread, uint32_t first_group, uint32_t group,
                       bool is_any)
{
    uint32_t index = first_group + 2 * group + is_any;
    node *own = &s->nodes[index];
    s->nodes[thread].lacks++;
    if (!rks_array_push(&s->edges, (edge){thread, index})) return false;
    if (own->is_linked) return true;
    own->is_linked = true;
    size_t count;
    const uint64_t *members = rks_last_group(s->defs, group, &count);
    for (size_t at = 0; at < count; at++) {
        if (members[at] == RKS_NONE) continue;
        own->lacks = is_any ? 1 : own->lacks + 1;
        if (!rks_array_push(&s->edges, (edge){index, s->defs->locations[members[at]].rank}))
            return false;
    }
    return true;
}

static bool link_nodes(search *s, const rks_hang_graph *graph)
{
    uint32_t first_group = s->defs->rank_count + (uint32_t)graph->threads.count;
    for (uint32_t at = 0; at < graph->threads.count; at++) {
        const rks_last_thread *thread = &graph->threads.items[at];
        uint32_t index = s->defs->rank_count + at;
        s->nodes[thread->rank].lacks = 1;
        if (!rks_array_push(&s->edges, (edge){thread->rank, index})) return false;
        if (!rks_last_awaits(thread) || thread->lasted_s < LEAST_DEADLOCK_S) continue;
        for (unsigned is_any = 0; is_any < 2; is_any++)
            if (thread->awaited[is_any] != RKS_NONE &&
                !link_group(s, index, first_group, thread->awaited[is_any], is_any))
                return false;
    }
    return true;
}

static int by_target(const void *left, const void *right)
{
    const edge *a = left;
    const edge *b = right;
    return (a->to > b->to) - (a->to < b->to);
}

/* The first edge that leads to a node, or to a later one. */
static const edge *first_edge_to(const search *s, uint32_t target)
{
    size_t low = 0;
    for (size_t high = s->edges.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (s->edges.items[middle].to < target)
            low = middle + 1;
        else
            high = middle;
    }
    return s->edges.items + low;
}

static void release_nodes(search *s)
{
    qsort(s->edges.items, s->edges.count, sizeof(edge), by_target);
    const edge *end = s->edges.items + s->edges.count;
    size_t count = 0;
    for (uint32_t at = 0; at < s->node_count; at++)
        if (s->nodes[at].lacks == 0) s->queue[count++] = at;
    while (count > 0) {
        uint32_t free_node = s->queue[--count];
        for (const edge *e = first_edge_to(s, free_node); e < end && e->to == free_node; e++)
            if (s->nodes[e->from].lacks > 0 && --s->nodes[e->from].lacks == 0)
                s->queue[count++] = e->from;
    }
}

/* It turns the edges round, so that a node finds those that it waits for. */
static void peel_nodes(search *s)
{
    size_t kept = 0;
    for (size_t at = 0; at < s->edges.count; at++) {
        edge e = s->edges.items[at];
        if (s->nodes[e.from].lacks == 0 || s->nodes[e.to].lacks == 0) continue;
        s->nodes[e.to].waiters++;
        s->edges.items[kept++] = (edge){e.to, e.from};
    }
    s->edges.count = kept;
    qsort(s->edges.items, kept, sizeof(edge), by_target);
    size_t count = 0;
    for (uint32_t at = 0; at < s->node_count; at++)
        if (s->nodes[at].waiters == 0) s->queue[count++] = at;
    while (count > 0) {
        uint32_t outer = s->queue[--count];
        s->nodes[outer].is_peeled = true;
        for (const edge *e = first_edge_to(s, outer); e < s->edges.items + kept && e->to == outer;
             e++)
            if (--s->nodes[e->from].waiters == 0) s->queue[count++] = e->from;
    }
}

static void mark_awaited(search *s, rks_hang_graph *graph)
{
    node *groups = s->nodes + s->defs->rank_count + graph->threads.count;
    for (size_t at = 0; at < graph->threads.count; at++) {
        const rks_last_thread *thread = &graph->threads.items[at];
        for (size_t side = 0; side < 2 && rks_last_is_overdue(thread); side++) {
            uint32_t group = thread->awaited[side];
            if (group == RKS_NONE || !groups[2 * (size_t)group + side].is_linked) continue;
            groups[2 * (size_t)group + side].is_linked = false;
            size_t count;
            const uint64_t *members = rks_last_group(s->defs, group, &count);
            for (size_t i = 0; i < count; i++)
                if (members[i] != RKS_NONE)
                    graph->is_awaited[s->defs->locations[members[i]].rank] = true;
        }
    }
}

rks_status rks_hang_graph_read(const rks_defs *defs, rks_hang_graph *graph, rks_error *err)
{
    if (!read_threads(defs, graph)) return rks_fail_memory(err);
    if (graph->threads.count == 0) return RKS_OK;
    search s = {defs};
    s.node_count =
        defs->rank_count + graph->threads.count + 2 * (size_t)rks_defs_count(defs, RKS_TYPE_GROUP);
    s.nodes = calloc(s.node_count, sizeof *s.nodes);
    s.queue = calloc(s.node_count, sizeof *s.queue);
    graph->fates = calloc(defs->rank_count, sizeof *graph->fates);
    graph->is_awaited = calloc(defs->rank_count, sizeof *graph->is_awaited);
    bool fits = s.nodes && s.queue && graph->fates && graph->is_awaited && link_nodes(&s, graph);
    if (fits) {
        release_nodes(&s);
        peel_nodes(&s);
        mark_awaited(&s, graph);
    }
    for (uint32_t rank = 0; fits && rank < defs->rank_count; rank++)
        if (s.nodes[rank].lacks > 0)
            graph->fates[rank] =
                s.nodes[rank].is_peeled ? RKS_RANK_BEHIND_DEADLOCK : RKS_RANK_DEADLOCKED;
    free(s.nodes);
    free(s.queue);
    free(s.edges.items);
    return fits ? RKS_OK : rks_fail_memory(err);
}

void rks_hang_graph_release(rks_hang_graph *graph)
{
    free(graph->threads.items);
    free(graph->fates);
    free(graph->is_awaited);
}
