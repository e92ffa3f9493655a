#include "formats/pv3d/ext/band.h"

#include "base/parallel.h"
#include "base/team.h"
#include "formats/pv3d/ext/row.h"
#include "trace/calls.h"
#include <stdlib.h>

enum { BYTES_PER_EVENT = 9, BYTES_PER_DRAFT = 6 << 10, READER_BYTES = 3 << 20 };

typedef struct worker_state {
    rks_calls *reader;
    rks_ext_row_writer writer;
} worker_state;

typedef struct banding {
    const rks_ext_plan *plan;
    rks_ext_sink *sink;
    rks_matcher *matcher;
    uint32_t first_band;
    worker_state *workers;
} banding;

static rks_status write_row(banding *work, unsigned worker, uint32_t band, uint32_t row,
                            rks_error *err)
{
    worker_state *own = &work->workers[worker];
    uint32_t location = work->plan->defs->locations_by_rank[row];
    RKS_TRY(rks_calls_start(own->reader, location, err));
    RKS_TRY(rks_ext_row_begin(&own->writer, band, row, err));
    rks_matcher_begin(work->matcher, worker, location);
    for (rks_batch batch;;) {
        RKS_TRY(rks_calls_next(own->reader, &batch, err));
        if (batch.count == 0) break;
        rks_matcher_feed(work->matcher, worker, &batch);
        RKS_TRY(rks_ext_row_add(&own->writer, &batch, err));
        rks_progress_add(work->plan->ctx, batch.count);
    }
    rks_matcher_end(work->matcher, worker);
    return rks_ext_row_end(&own->writer, err);
}

static rks_status write_band(void *job, size_t task, unsigned worker, rks_error *err)
{
    banding *work = job;
    const rks_ext_plan *plan = work->plan;
    worker_state *own = &work->workers[worker];
    if (!own->reader) {
        RKS_TRY(rks_calls_open(plan->trace, &own->reader, err));
        rks_calls_keep_input(own->reader);
        RKS_TRY(rks_ext_row_writer_open(&own->writer, plan, work->sink, err));
    }
    uint32_t band = work->first_band + (uint32_t)task;
    for (uint32_t row = plan->band_starts[band]; row < plan->band_starts[band + 1]; row++)
        RKS_TRY(write_row(work, worker, band, row, err));
    return RKS_OK;
}

rks_status rks_ext_write_bands(const rks_ext_plan *plan, rks_ext_sink *sink, rks_matcher *matcher,
                               rks_ext_summary *summary, rks_error *err)
{
    rks_context *ctx = plan->ctx;

    unsigned threads = rks_workers_within(ctx, RKS_USE_WORKERS,
                                          plan->band_events * BYTES_PER_EVENT + READER_BYTES +
                                              (uint64_t)plan->slices * BYTES_PER_DRAFT +
                                              rks_ext_summary_size(plan));
    unsigned process = rks_team_rank(ctx);
    uint32_t first = (uint32_t)rks_team_share(plan->bands, process, rks_team_size(ctx));
    uint32_t end = (uint32_t)rks_team_share(plan->bands, process + 1, rks_team_size(ctx));
    banding work = {plan, sink, matcher, first, calloc(threads, sizeof(worker_state))};
    if (!work.workers) return rks_fail_memory(err);

    uint64_t events = 0;
    for (uint32_t row = plan->band_starts[first]; row < plan->band_starts[end]; row++)
        events += plan->row_sizes[row].events;
    rks_progress_begin(ctx, "Cutting tiles", events);
    rks_status status = rks_parallel(ctx, threads, end - first, write_band, &work, err);
    for (worker_state *own = work.workers; own < work.workers + threads; own++) {
        if (status == RKS_OK && own->reader) rks_ext_summary_merge(summary, &own->writer.summary);
        rks_ext_row_writer_close(&own->writer);
        rks_calls_close(own->reader);
    }
    free(work.workers);
    return status == RKS_OK && !summary->sums ? rks_ext_summary_open(summary, plan, err) : status;
}
