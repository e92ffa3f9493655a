/* Merges locations by time, and groups the events by kind so that a caller can convert in bulk. */
#include "binding/python.h"
#include "trace/trace.h"
#include <stdlib.h>
#include <string.h>

enum { MERGED_EVENTS = 32768, WITH_ATTRIBUTES = 128, GROUP_LIMIT = 2 * WITH_ATTRIBUTES };
_Static_assert((int)RKS_EVENT_LIMIT <= WITH_ATTRIBUTES, "a group is one byte");

typedef struct lane {
    uint64_t id;
    uint32_t location;
    rks_reader *reader;
    rks_batch batch;
    size_t at;
    size_t attribute;
} lane;

/* A lane's next time above its position. Lanes are sorted by location id, which so breaks ties. */
__extension__ typedef unsigned __int128 ticket;
#define ENDED (~(ticket)0)

struct rks_merge {
    lane *lanes;
    size_t lane_count;
    /* A tournament: item 1 is the earliest, and the lanes' own tickets start at `leaves`. */
    ticket *tree;
    size_t leaves;
    uint8_t groups[MERGED_EVENTS];
    RKS_ARRAY(uint64_t) rows[GROUP_LIMIT];
};

static void replay(rks_merge *merge, size_t position)
{
    const lane *from = &merge->lanes[position];
    ticket best = from->reader ? (ticket)from->batch.times[from->at] << 64 | position : ENDED;
    for (size_t at = merge->leaves + position; at > 1; at /= 2) {
        merge->tree[at] = best;
        ticket rival = merge->tree[at ^ 1];
        best = RKS_MIN(best, rival);
    }
    merge->tree[1] = best;
}

/* A lane that has ended gives up its reader. */
static rks_status refill(lane *from, rks_error *err)
{
    from->at = from->attribute = 0;
    RKS_TRY(rks_reader_next(from->reader, &from->batch, err));
    if (from->batch.count > 0) return RKS_OK;
    rks_reader_close(from->reader);
    from->reader = NULL;
    return RKS_OK;
}

static int by_id(const void *left, const void *right)
{
    uint64_t a = ((const lane *)left)->id;
    uint64_t b = ((const lane *)right)->id;
    return (a > b) - (a < b);
}

static rks_status start_lanes(rks_merge *merge, rks_trace *trace, const uint32_t *locations,
                              size_t count, rks_error *err)
{
    const rks_defs *defs = rks_trace_defs(trace);
    merge->lanes = calloc(count + 1, sizeof *merge->lanes);
    merge->leaves = RKS_MAX(count, 1);
    merge->tree = calloc(2 * merge->leaves, sizeof *merge->tree);
    if (!merge->lanes || !merge->tree) return rks_fail_memory(err);
    memset(merge->tree, 0xFF, 2 * merge->leaves * sizeof *merge->tree);
    merge->lane_count = count;
    for (size_t at = 0; at < count; at++) {
        if (locations[at] >= defs->location_count)
            return rks_fail(err, RKS_ERR_USAGE, "%s has no location %u", rks_trace_name(trace),
                            locations[at]);
        merge->lanes[at] = (lane){defs->locations[locations[at]].id, locations[at]};
    }
    qsort(merge->lanes, count, sizeof *merge->lanes, by_id);
    for (size_t at = 0; at < count; at++) {
        lane *next = &merge->lanes[at];
        RKS_TRY(rks_reader_open_small(trace, &next->reader, err));
        RKS_TRY(rks_reader_start(next->reader, next->location, err));
        RKS_TRY(refill(next, err));
        replay(merge, at);
    }
    return RKS_OK;
}

rks_status rks_merge_open(rks_trace *trace, const uint32_t *locations, size_t count,
                          rks_merge **out, rks_error *err)
{
    *out = calloc(1, sizeof **out);
    if (!*out) return rks_fail_memory(err);
    rks_status status = start_lanes(*out, trace, locations, count, err);
    if (status != RKS_OK) {
        rks_merge_close(*out);
        *out = NULL;
    }
    return status;
}

static uint64_t *put_attribute(uint64_t *word, const rks_attribute_value *attribute)
{
    *word++ = attribute->attribute;
    *word++ = attribute->type;
    *word++ = attribute->value;
    return word;
}

static bool add_row(rks_merge *merge, lane *from, uint8_t *group)
{
    const rks_batch *batch = &from->batch;
    size_t first = from->attribute;
    while (from->attribute < batch->attribute_count &&
           batch->attributes[from->attribute].event == from->at)
        from->attribute++;
    size_t attributes = from->attribute - first;
    uint8_t kind = batch->kinds[from->at];
    uint64_t region;
    const uint64_t *fields = rks_batch_fields(batch, from->at, &region);
    size_t size = rks_layout_size(&rks_event_layouts[kind], fields);

    *group = attributes > 0 ? kind + WITH_ATTRIBUTES : kind;
    if (!rks_array_reserve(&merge->rows[*group], 3 + 3 * attributes + size)) return false;
    uint64_t *word = merge->rows[*group].items + merge->rows[*group].count;
    if (attributes > 0) {
        *word++ = attributes - 1;
        word = put_attribute(word, &batch->attributes[first]);
    }
    *word++ = from->location;
    *word++ = batch->times[from->at];
    for (size_t at = 0; at < size; at++)
        *word++ = fields[at];
    for (size_t at = first + 1; at < from->attribute; at++)
        word = put_attribute(word, &batch->attributes[at]);
    merge->rows[*group].count = (size_t)(word - merge->rows[*group].items);
    return true;
}

rks_status rks_merge_next(rks_merge *merge, const uint8_t **groups, size_t *count, rks_error *err)
{
    for (size_t group = 0; group < GROUP_LIMIT; group++)
        merge->rows[group].count = 0;
    *groups = merge->groups;
    for (*count = 0; *count < MERGED_EVENTS && merge->tree[1] != ENDED; ++*count) {
        size_t position = (size_t)merge->tree[1];
        lane *from = &merge->lanes[position];
        rks_status status =
            add_row(merge, from, &merge->groups[*count]) ? RKS_OK : rks_fail_memory(err);
        if (status == RKS_OK && ++from->at == from->batch.count) status = refill(from, err);
        if (status != RKS_OK) {
            *count = 0;
            merge->tree[1] = ENDED;
            return status;
        }
        replay(merge, position);
    }
    return RKS_OK;
}

const uint64_t *rks_merge_rows(const rks_merge *merge, uint8_t group, size_t *words)
{
    *words = merge->rows[group].count;
    return *words > 0 ? merge->rows[group].items : NULL;
}

void rks_merge_close(rks_merge *merge)
{
    if (!merge) return;
    for (size_t at = 0; at < merge->lane_count; at++)
        rks_reader_close(merge->lanes[at].reader);
    for (size_t group = 0; group < GROUP_LIMIT; group++)
        free(merge->rows[group].items);
    free(merge->lanes);
    free(merge->tree);
    free(merge);
}
