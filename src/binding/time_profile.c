/* The exclusive time of each region in equal parts of the run, summed over the locations. */
#include "base/map.h"
#include "binding/innermost.h"
#include "binding/python.h"
#include "binding/rows.h"
#include "trace/source.h"
#include <stdlib.h>

enum { MOST_BINS = 1000000 };

__extension__ typedef unsigned __int128 wide;

typedef struct cell {
    uint32_t bin;
    uint32_t region;
    wide ticks;
    double start;
    double end;
    double exclusive;
} cell;

static const rks_row_column columns[] = {
    {"profile.bin", 'I', offsetof(cell, bin)},
    {"profile.start", 'd', offsetof(cell, start)},
    {"profile.end", 'd', offsetof(cell, end)},
    {"profile.region", 'I', offsetof(cell, region)},
    {"profile.exclusive", 'd', offsetof(cell, exclusive)},
    {0},
};

/* Only the cells that have time, since most regions are absent from most bins. */
typedef struct sums {
    RKS_ARRAY(cell) cells;
    rks_map index;
} sums;

typedef struct job {
    const rks_defs *defs;
    rks_scope scope;
    uint64_t begin;
    uint64_t length;
    uint32_t bins;
    sums *by_worker;
} job;

/* A bin's first tick. Rounding up makes it the first for which bin_of() gives this bin. */
static uint64_t start_of(const job *all, uint32_t bin)
{
    return all->begin + (uint64_t)(((wide)all->length * bin + all->bins - 1) / all->bins);
}

static uint32_t bin_of(const job *all, uint64_t time)
{
    return (uint32_t)((wide)(time - all->begin) * all->bins / all->length);
}

static bool add(sums *own, uint32_t bin, uint32_t region, wide ticks)
{
    uint64_t key = (uint64_t)bin << 32 | region;
    uint32_t at = rks_map_get(&own->index, key);
    if (at == RKS_NONE) {
        at = (uint32_t)own->cells.count;
        if (!rks_array_push(&own->cells, (cell){bin, region}) || !rks_map_put(&own->index, key, at))
            return false;
    }
    own->cells.items[at].ticks += ticks;
    return true;
}

static bool take_span(void *user, unsigned worker, const rks_innermost *span)
{
    const job *all = user;
    if (span->call == RKS_NONE) return true;
    uint64_t end = RKS_MIN(span->end, all->begin + all->length);
    for (uint64_t time = RKS_MAX(span->begin, all->begin); time < end;) {
        uint32_t bin = bin_of(all, time);
        uint64_t until = RKS_MIN(end, start_of(all, bin + 1));
        if (!add(&all->by_worker[worker], bin, span->region, until - time)) return false;
        time = until;
    }
    return true;
}

static int by_bin_and_region(const void *left, const void *right)
{
    const cell *a = left;
    const cell *b = right;
    if (a->bin != b->bin) return a->bin > b->bin ? 1 : -1;
    return (a->region > b->region) - (a->region < b->region);
}

static rks_status tabulate(job *all, rks_trace *trace, rks_vectors *vectors, rks_error *err)
{
    rks_context *ctx = rks_trace_context(trace);
    uint64_t first, last;
    RKS_TRY(rks_scope_read(ctx, all->defs, &all->scope, err));
    RKS_TRY(rks_trace_extent(trace, &first, &last, err));
    all->begin = RKS_MAX(first, all->scope.begin);
    all->length = rks_scope_overlap(&all->scope, first, last);
    RKS_TRY(rks_each_innermost(trace, &all->scope, take_span, all, NULL, err));

    sums *total = all->by_worker;
    for (const sums *own = total + 1; own < total + rks_workers(ctx); own++)
        for (size_t at = 0; at < own->cells.count; at++) {
            const cell *part = &own->cells.items[at];
            if (!add(total, part->bin, part->region, part->ticks)) return rks_fail_memory(err);
        }
    cell *cells = total->cells.items;
    if (cells) qsort(cells, total->cells.count, sizeof *cells, by_bin_and_region);
    for (size_t at = 0; cells && at < total->cells.count; at++) {
        cells[at].start = rks_table_time(all->defs, start_of(all, cells[at].bin));
        cells[at].end = rks_table_time(all->defs, start_of(all, cells[at].bin + 1));
        cells[at].exclusive = rks_defs_seconds(all->defs, (double)cells[at].ticks);
    }
    return rks_array_to_columns(ctx, cells, total->cells.count, columns, sizeof *cells, vectors,
                                err);
}

rks_status rks_trace_time_profile(rks_trace *trace, uint32_t bins, rks_vectors **out,
                                  rks_error *err)
{
    *out = NULL;
    if (bins == 0 || bins > MOST_BINS)
        return rks_fail(err, RKS_ERR_USAGE, "bins must be from 1 to %d", MOST_BINS);
    unsigned threads = rks_workers(rks_trace_context(trace));
    job all = {rks_trace_defs(trace), .bins = bins, .by_worker = calloc(threads, sizeof(sums))};
    if (!all.by_worker) return rks_fail_memory(err);
    rks_vectors vectors = {0};
    rks_status status = tabulate(&all, trace, &vectors, err);
    for (unsigned number = 0; number < threads; number++) {
        free(all.by_worker[number].cells.items);
        rks_map_release(&all.by_worker[number].index);
    }
    free(all.by_worker);
    rks_scope_release(&all.scope);
    return rks_vectors_finish(&vectors, status, out, err);
}
