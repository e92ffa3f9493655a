#include "formats/pv3d/ext/band.h"

#include "formats/pv3d/ext/row.h"
#include "trace/pass.h"
#include <stdlib.h>

enum { BYTES_PER_EVENT = 9, BYTES_PER_DRAFT = 6 << 10, READER_BYTES = 3 << 20 };

typedef struct banding {
    const rks_ext_plan *plan;
    rks_ext_sink *sink;
    rks_checkpoint_finder *checkpoints;
    rks_ext_row_writer *writers; /* one for each worker, opened at its first row */
} banding;

static rks_status begin_row(void *user, const rks_visit *visit, rks_error *err)
{
    banding *work = user;
    rks_ext_row_writer *writer = &work->writers[visit->worker];
    if (!writer->slots) RKS_TRY(rks_ext_row_writer_open(writer, work->plan, work->sink, err));
    return rks_ext_row_begin(writer, (uint32_t)visit->task, (uint32_t)visit->index, err);
}

static rks_status add_batch(void *user, rks_visit *visit, const rks_batch *batch, rks_error *err)
{
    banding *work = user;
    if (work->plan->row_sizes[visit->index].collectives)
        rks_checkpoint_finder_take(work->checkpoints, visit->worker, visit->location,
                                   visit->position == 0, batch);
    return rks_ext_row_add(&work->writers[visit->worker], batch, err);
}

static rks_status end_row(void *user, const rks_visit *visit, rks_error *err)
{
    return rks_ext_row_end(&((banding *)user)->writers[visit->worker], err);
}

rks_status rks_ext_write_bands(const rks_ext_plan *plan, rks_ext_sink *sink, rks_matcher *matcher,
                               rks_checkpoint_finder *checkpoints, rks_ext_summary *summary,
                               rks_error *err)
{
    uint64_t per_thread = plan->band_events * BYTES_PER_EVENT + READER_BYTES +
                          (uint64_t)plan->slices * BYTES_PER_DRAFT + rks_ext_summary_size(plan);
    unsigned threads = rks_workers_within(plan->ctx, RKS_USE_WORKERS, per_thread);
    banding work = {plan, sink, checkpoints, calloc(threads, sizeof(rks_ext_row_writer))};
    if (!work.writers) return rks_fail_memory(err);
    rks_pass pass = {.trace = plan->trace,
                     .consumer = {&work, add_batch, begin_row, end_row},
                     .form = RKS_PASS_CALLS_AND_INPUT,
                     .stage = "Cutting tiles",
                     .threads = threads,
                     .locations = plan->defs->locations_by_rank,
                     .task_starts = plan->band_starts,
                     .task_count = plan->bands,
                     .is_shared = true,
                     .matcher = matcher};
    rks_status status = rks_pass_run(plan->ctx, &pass, err);
    for (rks_ext_row_writer *own = work.writers; own < work.writers + threads; own++) {
        if (status == RKS_OK && own->slots) rks_ext_summary_merge(summary, &own->summary);
        rks_ext_row_writer_close(own);
    }
    free(work.writers);
    return status == RKS_OK && !summary->sums ? rks_ext_summary_open(summary, plan, err) : status;
}
