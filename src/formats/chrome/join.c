/* Reads the pairs of each file: gives GPU work its launch, makes spans of begins and ends, and
 * merges the marks of operations. */
#include "base/parallel.h"
#include "formats/chrome/records.h"
#include <stdlib.h>

typedef struct joiner {
    rks_chrome_sink sink;
    rks_chrome_file *file;
    rks_shuffled *record;
    rks_chrome_marks marks;
    RKS_ARRAY(rks_chrome_span) open;
    rks_reservation reservation;
} joiner;

static bool continues(const joiner *j, rks_chrome_pair pair, uint64_t shared)
{
    return j->record->bucket == j->sink.file && j->record->words[0] == pair &&
           j->record->words[1] == shared;
}

static rks_status reserve(joiner *j, const char *what, rks_error *err)
{
    uint64_t bytes =
        j->marks.capacity * sizeof *j->marks.items + j->open.capacity * sizeof *j->open.items;
    if (bytes == j->reservation.needed) return RKS_OK;
    return rks_reserve(j->sink.run->ctx, &j->reservation, bytes, j->file->path, what, err);
}

static rks_status take_mark(joiner *j, const rks_chrome_span *launch, rks_error *err)
{
    if (!rks_array_reserve(&j->marks, 1)) return rks_fail_memory(err);
    rks_chrome_operation *mark = &j->marks.items[j->marks.count++];
    rks_chrome_take_mark(j->record, mark);
    if (launch) {
        mark->issued = launch->begin;
        mark->issuing_row = launch->row;
    }
    rks_shuffle_next(j->record);
    return reserve(j, "its collectives and messages", err);
}

static void link_work(joiner *j, const rks_chrome_span *launch)
{
    rks_chrome_span work;
    rks_chrome_take_pair(j->record, &work);
    j->file->counts.without_launch += !launch;
    if (launch) {
        j->file->counts.before_launch += work.begin < launch->begin;
        j->file->rows.items[work.row].launcher = launch->row;
        j->file->rows.items[launch->row].issues = true;
        rks_chrome_set(&work, RKS_DETAIL_LAUNCH_DELAY, (uint64_t)(work.begin - launch->begin));
        rks_chrome_set(&work, RKS_DETAIL_LAUNCH_THREAD, launch->row);
    }
    rks_chrome_put_span(&j->sink, &work);
    rks_shuffle_next(j->record);
}

static rks_status join_launch(joiner *j, uint64_t correlation, rks_error *err)
{
    rks_chrome_span call;
    const rks_chrome_span *launch = NULL;
    for (; continues(j, RKS_PAIR_LAUNCH, correlation) && j->record->words[2] == RKS_LAUNCH_CALL;
         rks_shuffle_next(j->record)) {
        if (!launch) rks_chrome_take_pair(j->record, &call);
        launch = &call;
    }
    if (launch && launch->present) {
        j->file->counts.kernel_launches++;
        j->file->counts.launches_without_kernel += !continues(j, RKS_PAIR_LAUNCH, correlation);
    }
    while (continues(j, RKS_PAIR_LAUNCH, correlation)) {
        if (j->record->words[2] == RKS_LAUNCH_WORK)
            link_work(j, launch);
        else
            RKS_TRY(take_mark(j, launch, err));
    }
    return RKS_OK;
}

static void close_span(joiner *j, int64_t time)
{
    rks_chrome_span *span = &j->open.items[--j->open.count];
    span->end = time;
    rks_chrome_put_span(&j->sink, span);
}

static rks_status join_nested(joiner *j, uint64_t shared, rks_error *err)
{
    for (; continues(j, RKS_PAIR_NESTED, shared); rks_shuffle_next(j->record)) {
        rks_chrome_span span;
        rks_chrome_take_pair(j->record, &span);
        if (span.name != RKS_NONE) {
            if (!rks_array_push(&j->open, span)) return rks_fail_memory(err);
            RKS_TRY(reserve(j, "its spans that begin and never end", err));
        } else if (j->open.count) {
            close_span(j, span.begin);
        } else {
            j->file->counts.dropped++;
        }
    }
    j->file->counts.clipped += j->open.count;
    while (j->open.count)
        close_span(j, j->file->last);
    return RKS_OK;
}

static void join_flow(joiner *j, uint64_t id)
{
    rks_chrome_span send, receive;
    rks_chrome_take_pair(j->record, &send);
    rks_shuffle_next(j->record);
    if (send.class != RKS_CLASS_SEND || !continues(j, RKS_PAIR_FLOW, id)) return;
    rks_chrome_take_pair(j->record, &receive);
    if (receive.class != RKS_CLASS_RECEIVE) return;
    rks_chrome_set(&receive, RKS_DETAIL_TAG, send.details[RKS_DETAIL_TAG]);
    rks_chrome_set(&receive, RKS_DETAIL_BYTES, send.details[RKS_DETAIL_BYTES]);
    rks_chrome_set(&receive, RKS_DETAIL_PEER_ROW, send.row);
    rks_chrome_set(&send, RKS_DETAIL_PEER_ROW, receive.row);
    rks_chrome_put_span(&j->sink, &send);
    rks_chrome_put_span(&j->sink, &receive);
}

/* Gloo's workers call operators to copy its results. That makes them no threads of the program. */
static bool set_gloo_workers_aside(rks_chrome_file *file)
{
    rks_map workers = {0};
    bool fine = true;
    for (size_t at = 0; fine && at < file->operations.count; at++) {
        const rks_chrome_operation *each = &file->operations.items[at];
        if (each->mark == RKS_MARK_GLOO && each->issuing_row != RKS_NONE)
            fine = rks_map_put(&workers, file->rows.items[each->row].thread_key, 0);
    }
    for (rks_chrome_row *row = file->rows.items; row < file->rows.items + file->rows.count; row++)
        if (row->track == RKS_TRACK_CALLS && !row->issues && !row->has_steps &&
            rks_map_get(&workers, row->thread_key) != RKS_NONE)
            row->track = RKS_TRACK_GLOO_CALLS;
    rks_map_release(&workers);
    return fine;
}

static rks_status keep_operations(joiner *j, rks_error *err)
{
    rks_chrome_file *file = j->file;
    rks_chrome_merge_marks(&j->marks);
    if (!j->marks.count) return RKS_OK;
    /* Matching needs a few more words for each. */
    uint64_t bytes = j->marks.count * (sizeof *j->marks.items + 4 * sizeof(uint64_t));
    RKS_TRY(rks_reserve(j->sink.run->ctx, &file->reservation, file->reservation.needed + bytes,
                        file->path, "its collectives and messages", err));
    file->operations.items = malloc(j->marks.count * sizeof *j->marks.items);
    if (!file->operations.items) return rks_fail_memory(err);
    memcpy(file->operations.items, j->marks.items, j->marks.count * sizeof *j->marks.items);
    file->operations.count = file->operations.capacity = j->marks.count;
    return set_gloo_workers_aside(file) ? RKS_OK : rks_fail_memory(err);
}

static rks_status join_file(joiner *j, rks_error *err)
{
    j->sink.file = j->record->bucket;
    j->sink.serial = 0;
    j->file = &j->sink.run->files[j->sink.file];
    j->marks.count = 0;
    while (j->record->bucket == j->sink.file) {
        uint64_t shared = j->record->words[1];
        switch ((rks_chrome_pair)j->record->words[0]) {
        case RKS_PAIR_MARK: RKS_TRY(take_mark(j, NULL, err)); break;
        case RKS_PAIR_LAUNCH: RKS_TRY(join_launch(j, shared, err)); break;
        case RKS_PAIR_NESTED: RKS_TRY(join_nested(j, shared, err)); break;
        case RKS_PAIR_FLOW: join_flow(j, shared); break;
        }
    }
    return keep_operations(j, err);
}

static rks_status join_part(void *job, size_t part, unsigned worker, rks_error *err)
{
    rks_chrome_run *run = job;
    joiner j = {.sink = {run, worker}, .record = rks_shuffle_read(run->pairs, worker, part)};
    rks_status status = RKS_OK;
    while (status == RKS_OK && j.record->bucket != RKS_SHUFFLE_END)
        status = join_file(&j, err);
    free(j.marks.items);
    free(j.open.items);
    rks_reservation_release(&j.reservation);
    return status == RKS_OK ? rks_shuffle_check(j.record, err) : status;
}

rks_status rks_chrome_join(rks_chrome_run *run, rks_error *err)
{
    RKS_TRY(rks_shuffle_seal(run->pairs, err));
    RKS_TRY(rks_parallel(run->ctx, rks_workers(run->alone), rks_shuffle_parts(run->pairs),
                         join_part, run, err));
    rks_shuffle_close(run->pairs);
    run->pairs = NULL;
    return rks_shuffle_seal(run->spans, err);
}
