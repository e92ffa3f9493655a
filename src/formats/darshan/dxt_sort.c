/* The reads and the writes of one file are nearly always in order already, so this merges the
 * ascending runs that it finds, and sorts only a chunk whose runs are short. */
#include "formats/darshan/dxt_sort.h"

#include <stdlib.h>

enum { CHUNK = 1 << 16, SHORTEST_RUN = 256, MOST_VIEWED = 1024 };

typedef struct run {
    rks_place place;
    uint32_t count;
    uint32_t group;
    size_t number; /* breaks ties, so that the order depends on nothing but the log */
} run;

/* A run being merged. */
typedef struct head {
    const rks_dxt_request *at, *end;
    rks_dxt_request *scratch;
    run *rest;
} head;

struct rks_dxt_sorter {
    rks_context *ctx;
    rks_store *store;
    RKS_ARRAY(rks_dxt_request) chunk; /* later the heads' scratch */
    uint32_t group;
    RKS_ARRAY(run) runs;
    bool merging;
    size_t next_run;
    RKS_ARRAY(head) heap;
    size_t viewed; /* requests at a time */
    rks_dxt_request current;
};

rks_status rks_dxt_sorter_open(rks_context *ctx, rks_dxt_sorter **out, rks_error *err)
{
    if (!(*out = calloc(1, sizeof **out))) return rks_fail_memory(err);
    (*out)->ctx = ctx;
    rks_status st = rks_store_open(ctx, rks_memory(ctx) / 8, &(*out)->store, err);
    if (st != RKS_OK) {
        free(*out);
        *out = NULL;
    }
    return st;
}

void rks_dxt_sorter_close(rks_dxt_sorter *sorter)
{
    if (!sorter) return;
    rks_store_close(sorter->store);
    free(sorter->chunk.items);
    free(sorter->runs.items);
    free(sorter->heap.items);
    free(sorter);
}

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

static inline int compare_times(const rks_dxt_request *a, const rks_dxt_request *b)
{
    return a->start != b->start ? ORDER(a->start, b->start) : ORDER(a->end, b->end);
}

static int compare_requests(const void *left, const void *right)
{
    const rks_dxt_request *a = left;
    const rks_dxt_request *b = right;
    int order = compare_times(a, b);
    if (!order) order = a->file != b->file ? ORDER(a->file, b->file) : ORDER(a->region, b->region);
    if (!order)
        order = a->offset != b->offset ? ORDER(a->offset, b->offset) : ORDER(a->size, b->size);
    return order;
}

static int compare_runs(const void *left, const void *right)
{
    const run *a = left;
    const run *b = right;
    return a->group != b->group ? ORDER(a->group, b->group) : ORDER(a->number, b->number);
}

static rks_status store_chunk(rks_dxt_sorter *sorter, rks_error *err)
{
    rks_dxt_request *requests = sorter->chunk.items;
    size_t count = sorter->chunk.count;
    size_t descents = 0;
    if (count == 0) return RKS_OK;
    for (size_t i = 1; i < count; i++)
        descents += compare_times(&requests[i], &requests[i - 1]) < 0;
    if (descents > count / SHORTEST_RUN) qsort(requests, count, sizeof *requests, compare_requests);

    rks_place place = 0;
    RKS_TRY(rks_store_put(sorter->store, requests, count * sizeof *requests, &place, err));
    for (size_t from = 0, to = 1; to <= count; to++) {
        if (to < count && compare_times(&requests[to], &requests[to - 1]) >= 0) continue;
        run found = {place + from * sizeof *requests, (uint32_t)(to - from), sorter->group,
                     sorter->runs.count};
        if (!rks_array_push(&sorter->runs, found)) return rks_fail_memory(err);
        from = to;
    }
    sorter->chunk.count = 0;
    return RKS_OK;
}

rks_status rks_dxt_sorter_add(rks_dxt_sorter *sorter, uint32_t group,
                              const rks_dxt_request *request, rks_error *err)
{
    if (group != sorter->group || sorter->chunk.count == CHUNK) RKS_TRY(store_chunk(sorter, err));
    sorter->group = group;
    return rks_array_push(&sorter->chunk, *request) ? RKS_OK : rks_fail_memory(err);
}

static rks_status view_more(rks_dxt_sorter *sorter, head *top, rks_error *err)
{
    size_t count = RKS_MIN((size_t)top->rest->count, sorter->viewed);
    const void *view = NULL;
    RKS_TRY(rks_check_cancel(sorter->ctx, err));
    RKS_TRY(rks_store_view(sorter->store, top->rest->place, count * sizeof *top->at, top->scratch,
                           &view, err));
    top->at = view;
    top->end = top->at + count;
    top->rest->place += count * sizeof *top->at;
    top->rest->count -= (uint32_t)count;
    return RKS_OK;
}

static bool precedes(const head *a, const head *b)
{
    int order = compare_times(a->at, b->at);
    return order ? order < 0 : a->rest < b->rest;
}

static void sift_down(rks_dxt_sorter *sorter, size_t at)
{
    head *heap = sorter->heap.items;
    for (size_t child; (child = 2 * at + 1) < sorter->heap.count; at = child) {
        if (child + 1 < sorter->heap.count && precedes(&heap[child + 1], &heap[child])) child++;
        if (!precedes(&heap[child], &heap[at])) return;
        head moved = heap[at];
        heap[at] = heap[child];
        heap[child] = moved;
    }
}

rks_status rks_dxt_sorter_start(rks_dxt_sorter *sorter, uint32_t group, rks_error *err)
{
    if (!sorter->merging) {
        RKS_TRY(store_chunk(sorter, err));
        if (sorter->runs.count)
            qsort(sorter->runs.items, sorter->runs.count, sizeof(run), compare_runs);
        sorter->merging = true;
    }
    size_t first = sorter->next_run;
    while (sorter->next_run < sorter->runs.count &&
           sorter->runs.items[sorter->next_run].group <= group)
        sorter->next_run++;
    size_t count = sorter->next_run - first;
    sorter->heap.count = 0;
    if (count == 0) return RKS_OK;

    sorter->viewed = RKS_MIN(CHUNK / count + 1, (size_t)MOST_VIEWED);
    if (!rks_array_reserve(&sorter->heap, count) ||
        !rks_array_reserve(&sorter->chunk, count * sorter->viewed))
        return rks_fail_memory(err);
    for (size_t i = 0; i < count; i++) {
        head *added = &sorter->heap.items[sorter->heap.count++];
        *added = (head){.scratch = sorter->chunk.items + i * sorter->viewed,
                        .rest = &sorter->runs.items[first + i]};
        RKS_TRY(view_more(sorter, added, err));
    }
    for (size_t i = count / 2; i-- > 0;)
        sift_down(sorter, i);
    return RKS_OK;
}

rks_status rks_dxt_sorter_next(rks_dxt_sorter *sorter, const rks_dxt_request **request,
                               rks_error *err)
{
    *request = NULL;
    if (sorter->heap.count == 0) return RKS_OK;
    head *top = sorter->heap.items;
    sorter->current = *top->at++;
    *request = &sorter->current;
    if (top->at == top->end && top->rest->count > 0) RKS_TRY(view_more(sorter, top, err));
    if (top->at == top->end) *top = sorter->heap.items[--sorter->heap.count];
    sift_down(sorter, 0);
    return RKS_OK;
}
