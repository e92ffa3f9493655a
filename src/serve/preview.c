#include "serve/preview.h"

#include "base/budget.h"
#include "base/text.h"
#include "formats/pv3d/ext/write.h"
#include "trace/copy.h"
#include <stdlib.h>
#include <string.h>

enum { MOST_RANKS = 64, MOST_LOCATIONS = 512, MOST_EVENTS = 2 << 20, MEMORY_PER_EVENT = 512 };

static uint64_t most_events(const rks_context *ctx)
{
    return RKS_MIN(MOST_EVENTS, rks_budget_share(ctx, RKS_USE_WHOLE_JOB) / MEMORY_PER_EVENT);
}

bool rks_preview_is_needed(const rks_context *ctx, const rks_trace *trace)
{
    uint64_t left = most_events(ctx);
    for (uint32_t at = 0; at < rks_trace_defs(trace)->location_count; at++) {
        uint64_t events = rks_trace_estimate(trace, at);
        if (events > left) return true;
        left -= events;
    }
    return false;
}

static int ascending(const void *left, const void *right)
{
    uint32_t a = *(const uint32_t *)left;
    uint32_t b = *(const uint32_t *)right;
    return (a > b) - (a < b);
}

/* Whole ranks, unless the first alone has too many locations. Returns how many it took. */
static uint32_t choose_locations(const rks_defs *defs, uint32_t *locations, uint32_t *count)
{
    uint32_t ranks = 1;
    *count = RKS_MIN(defs->ranks[0].location_count, MOST_LOCATIONS);
    for (; ranks < RKS_MIN(defs->rank_count, MOST_RANKS) &&
           defs->ranks[ranks].location_count <= MOST_LOCATIONS - *count;
         ranks++)
        *count += defs->ranks[ranks].location_count;
    memcpy(locations, defs->locations_by_rank, *count * sizeof *locations);
    qsort(locations, *count, sizeof *locations, ascending);
    return ranks;
}

/* All rows end when the busiest has used up its events, so that none looks idle when it is not. */
static rks_status find_end(rks_trace *trace, rks_trace_edit *edit, rks_error *err)
{
    rks_reader *reader;
    rks_status status = rks_reader_open(trace, &reader, err);
    for (uint32_t i = 0; i < edit->location_count && status == RKS_OK; i++) {
        status = rks_reader_start(reader, edit->locations[i], err);
        for (uint64_t left = edit->most_events; status == RKS_OK;) {
            rks_batch batch;
            status = rks_reader_next(reader, &batch, err);
            if (batch.count == 0 || (edit->end && batch.times[0] > edit->end)) break;
            if (batch.count > left) {
                uint64_t end = RKS_MAX(batch.times[left], 1);
                edit->end = edit->end ? RKS_MIN(edit->end, end) : end;
                break;
            }
            left -= batch.count;
        }
    }
    rks_reader_close(reader);
    return status;
}

static void describe(const rks_defs *defs, uint32_t ranks, const rks_trace_edit *edit,
                     rks_preview *preview)
{
    char rows[96] = "all ranks";
    if (edit->location_count < defs->ranks[0].location_count)
        snprintf(rows, sizeof rows, "%u rows of rank 0", edit->location_count);
    else if (ranks < defs->rank_count)
        snprintf(rows, sizeof rows, "the first %u of %s ranks", ranks,
                 rks_count(defs->rank_count).text);
    double seconds = rks_defs_seconds(defs, (double)(int64_t)(edit->end - defs->origin));
    snprintf(preview->label, sizeof preview->label, "%s%s%s", rows, edit->end ? ", up to " : "",
             edit->end ? rks_seconds(seconds).text : "");
}

rks_status rks_preview_save(rks_context *ctx, rks_trace *trace, const char *path,
                            rks_preview *preview, rks_error *err)
{
    const rks_defs *defs = rks_trace_defs(trace);
    uint32_t locations[MOST_LOCATIONS];
    /* A message whose other end is left out would be drawn as one that never arrived. */
    rks_trace_edit edit = {locations, .omits = {[RKS_EVENT_MPI_SEND] = true,
                                                [RKS_EVENT_MPI_ISEND] = true,
                                                [RKS_EVENT_MPI_ISEND_COMPLETE] = true,
                                                [RKS_EVENT_MPI_RECV] = true,
                                                [RKS_EVENT_MPI_IRECV] = true,
                                                [RKS_EVENT_MPI_IRECV_REQUEST] = true}};
    uint32_t ranks = choose_locations(defs, locations, &edit.location_count);
    edit.most_events = most_events(ctx) / edit.location_count;
    RKS_TRY(find_end(trace, &edit, err));
    describe(defs, ranks, &edit, preview);
    rks_trace *part;
    RKS_TRY(rks_trace_copy(ctx, trace, &edit, &part, err));
    rks_status status = rks_ext_save(ctx, part, path, err);
    rks_trace_close(part);
    return status;
}
