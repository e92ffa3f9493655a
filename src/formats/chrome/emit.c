/* Turns each row's spans, now in order, into events that nest.
 *
 * On a call stack, two spans that cross cannot both keep their length: the one that loses less is
 * clipped. Where spans run side by side, as kernels may, one that does not fit gets another lane.
 */
#include "base/parallel.h"
#include "formats/chrome/define.h"
#include "formats/chrome/lane.h"
#include <stdlib.h>

enum { MOST_LANES = 16 };

static const struct track_rule {
    bool nests;
    size_t lanes;
} track_rules[RKS_TRACKS] = {
    [RKS_TRACK_CALLS] = {true, 1},
    [RKS_TRACK_PYTHON] = {true, 1},
    [RKS_TRACK_GLOO] = {false, MOST_LANES},
    [RKS_TRACK_GLOO_CALLS] = {true, 1},
    [RKS_TRACK_ASYNC] = {true, MOST_LANES},
    [RKS_TRACK_PROFILER] = {true, 1},
    [RKS_TRACK_STREAM] = {false, MOST_LANES},
    [RKS_TRACK_GPU_ANNOTATIONS] = {true, MOST_LANES},
    [RKS_TRACK_GPU_SYNC] = {true, MOST_LANES},
    [RKS_TRACK_COUNTERS] = {false, 1},
};

typedef struct emitter {
    rks_chrome_run *run;
    rks_chrome_file *file;
    rks_chrome_row *row;
    rks_chrome_lane lanes[MOST_LANES];
    size_t lane_count;
    const rks_chrome_operation *operation; /* the row's next one */
    const rks_chrome_operation *operations_end;
    rks_map sum_of_name;
    RKS_ARRAY(uint64_t) sums;
    uint64_t clipped;
} emitter;

static rks_chrome_frame *top_of(const rks_chrome_lane *lane)
{
    return lane->open.count ? &lane->open.items[lane->open.count - 1] : NULL;
}

static void leave(rks_chrome_lane *lane, int64_t time)
{
    if (lane->pending.count) rks_chrome_infer_wait(lane, time);
    const rks_chrome_frame *frame = &lane->open.items[--lane->open.count];
    if (frame->operation) rks_chrome_record_end(lane, frame->operation, time);
    uint64_t region = lane->run->definition_of_name[frame->name];
    rks_chrome_lane_put(lane, RKS_EVENT_LEAVE, time, &region);
}

static void leave_until(rks_chrome_lane *lane, int64_t time)
{
    while (lane->open.count && top_of(lane)->end <= time)
        leave(lane, top_of(lane)->end);
}

static rks_chrome_lane *add_lane(emitter *e)
{
    rks_chrome_lane *lane = &e->lanes[e->lane_count++];
    *lane = (rks_chrome_lane){.run = e->run, .file = e->file, .now = e->file->first};
    return lane;
}

static void clip(emitter *e, rks_chrome_lane *lane, rks_chrome_span *span)
{
    for (const rks_chrome_frame *top; (top = top_of(lane)) && span->end > top->end; e->clipped++) {
        if (span->end - top->end > top->end - span->begin)
            leave(lane, span->begin);
        else
            span->end = top->end;
    }
}

static rks_chrome_lane *choose_lane(emitter *e, rks_chrome_span *span)
{
    const struct track_rule *rule = &track_rules[e->row->track];
    rks_chrome_lane *lane = e->lanes;
    for (; lane < e->lanes + e->lane_count; lane++) {
        leave_until(lane, span->begin);
        if (!lane->open.count || (rule->nests && span->end <= top_of(lane)->end)) return lane;
    }
    if (e->lane_count < rule->lanes) return add_lane(e);
    clip(e, --lane, span);
    return lane;
}

static size_t list_attributes(const emitter *e, const rks_chrome_span *span,
                              rks_attribute_value *attributes)
{
    size_t count = 0;
    for (uint32_t left = span->present; left; left &= left - 1) {
        unsigned detail = (unsigned)__builtin_ctz(left);
        rks_type type = rks_chrome_attributes[detail].type;
        uint64_t value = span->details[detail];
        if (type == RKS_TYPE_STRING) value = e->run->definition_of_name[value];
        if (detail == RKS_DETAIL_LAUNCH_THREAD) value = e->file->rows.items[value].thread;
        attributes[count++] =
            (rks_attribute_value){.attribute = detail, .type = (uint8_t)type, .value = value};
    }
    return count;
}

static void start_operations(emitter *e, rks_chrome_lane *lane, const rks_chrome_span *span)
{
    while (e->operation < e->operations_end && rks_chrome_arrival(e->operation) <= span->begin) {
        const rks_chrome_operation *operation = e->operation++;
        rks_chrome_record_start(lane, operation);
        if (operation->mark != RKS_MARK_NCCL_KERNEL) continue;
        top_of(lane)->operation = operation;
        return;
    }
}

static rks_status enter(emitter *e, rks_chrome_span *span, rks_error *err)
{
    rks_chrome_lane *lane = choose_lane(e, span);
    if (lane->pending.count) rks_chrome_infer_wait(lane, span->begin);
    if (!rks_array_push(&lane->open, (rks_chrome_frame){span->begin, span->end, span->name}))
        return rks_fail_memory(err);
    rks_attribute_value attributes[RKS_DETAILS];
    uint64_t region = e->run->definition_of_name[span->name];
    lane->now = RKS_MAX(lane->now, span->begin);
    RKS_TRY(rks_spool_put(&lane->spool, e->run->spools.store, RKS_EVENT_ENTER,
                          rks_chrome_tick(e->run, e->file, lane->now), &region, attributes,
                          list_attributes(e, span, attributes), err));
    if (span->mark == RKS_MARK_ENQUEUE || span->mark == RKS_MARK_NCCL_KERNEL)
        start_operations(e, lane, span);
    return RKS_OK;
}

static rks_status add_up(emitter *e, rks_chrome_span *sample, rks_error *err)
{
    size_t at = rks_map_get(&e->sum_of_name, sample->name);
    if (at == RKS_NONE) {
        at = e->sums.count;
        if (!rks_array_push(&e->sums, 0) ||
            !rks_map_put(&e->sum_of_name, sample->name, (uint32_t)at))
            return rks_fail_memory(err);
    }
    sample->details[RKS_DETAIL_VALUE] = e->sums.items[at] += sample->details[RKS_DETAIL_VALUE];
    return RKS_OK;
}

static rks_status put_sample(emitter *e, rks_chrome_span *sample, rks_error *err)
{
    if (sample->class == RKS_CLASS_MEMORY_CHANGE) RKS_TRY(add_up(e, sample, err));
    bool has_two = sample->class == RKS_CLASS_MEMORY;
    rks_type type = sample->class == RKS_CLASS_COUNTER ? RKS_TYPE_DOUBLE : RKS_TYPE_INT64;
    const uint64_t fields[] = {e->run->definition_of_name[sample->name],
                               1 + has_two,
                               type,
                               sample->details[RKS_DETAIL_VALUE],
                               type,
                               has_two ? sample->details[RKS_DETAIL_SECOND_VALUE] : 0};
    rks_chrome_lane_put(e->lanes, RKS_EVENT_METRIC, sample->begin, fields);
    return RKS_OK;
}

static void put_message(emitter *e, const rks_chrome_span *end)
{
    const struct rks_MpiSend message = {
        .receiver = e->file->rows.items[end->details[RKS_DETAIL_PEER_ROW]].rank,
        .msgTag = (uint32_t)end->details[RKS_DETAIL_TAG],
        .msgLength = end->details[RKS_DETAIL_BYTES]};
    leave_until(e->lanes, end->begin - 1);
    rks_chrome_lane_put(e->lanes,
                        end->class == RKS_CLASS_SEND ? RKS_EVENT_MPI_SEND : RKS_EVENT_MPI_RECV,
                        end->begin, (const uint64_t *)&message);
}

static rks_status take_span(emitter *e, rks_chrome_span *span, rks_error *err)
{
    if (e->row->track == RKS_TRACK_COUNTERS) return put_sample(e, span, err);
    if (span->class != RKS_CLASS_SEND && span->class != RKS_CLASS_RECEIVE)
        return enter(e, span, err);
    put_message(e, span);
    return RKS_OK;
}

static void find_operations(emitter *e, uint32_t row)
{
    e->operation = e->operations_end = NULL;
    if (!e->file->operations.count) return;
    const rks_chrome_operation *end = e->file->operations.items + e->file->operations.count;
    e->operation = e->file->operations.items;
    while (e->operation < end && rks_chrome_recording_row(e->operation) < row)
        e->operation++;
    e->operations_end = e->operation;
    while (e->operations_end < end && rks_chrome_recording_row(e->operations_end) == row)
        e->operations_end++;
}

static rks_status finish_lane(emitter *e, rks_chrome_lane *lane, rks_error *err)
{
    leave_until(lane, INT64_MAX);
    rks_chrome_infer_wait(lane, e->file->last);
    RKS_TRY(rks_error_pass(&lane->failure, err));
    RKS_TRY(rks_spool_finish(&lane->spool, e->run->spools.store, err));
    if (!rks_array_push(&e->row->lanes, lane->spool)) return rks_fail_memory(err);
    lane->spool = (rks_spool){0};
    return RKS_OK;
}

static rks_status emit_row(emitter *e, rks_shuffled *record, rks_error *err)
{
    uint32_t bucket = record->bucket;
    uint32_t row = (uint32_t)record->words[0];
    e->file = &e->run->files[bucket / RKS_CHROME_BUCKETS_PER_FILE];
    e->row = &e->file->rows.items[row];
    e->lane_count = e->clipped = 0;
    add_lane(e);
    find_operations(e, row);
    rks_status status = RKS_OK;
    for (; status == RKS_OK && record->bucket == bucket && record->words[0] == row;
         rks_shuffle_next(record)) {
        rks_chrome_span span;
        rks_chrome_take_span(record, &span);
        status = take_span(e, &span, err);
    }
    for (rks_chrome_lane *lane = e->lanes; lane < e->lanes + e->lane_count; lane++) {
        if (status == RKS_OK) status = finish_lane(e, lane, err);
        rks_spool_release(&lane->spool);
        free(lane->open.items);
        free((void *)lane->pending.items);
    }
    rks_map_release(&e->sum_of_name);
    __atomic_fetch_add(&e->file->counts.clipped, e->clipped, __ATOMIC_RELAXED);
    return status;
}

static rks_status emit_part(void *job, size_t part, unsigned worker, rks_error *err)
{
    emitter e = {.run = job};
    rks_shuffled *record = rks_shuffle_read(e.run->spans, worker, part);
    rks_status status = RKS_OK;
    while (status == RKS_OK && record->bucket != RKS_SHUFFLE_END)
        status = emit_row(&e, record, err);
    free(e.sums.items);
    rks_progress_add(e.run->ctx, 1);
    return status == RKS_OK ? rks_shuffle_check(record, err) : status;
}

rks_status rks_chrome_emit(rks_chrome_run *run, rks_error *err)
{
    RKS_TRY(rks_spools_open(run->ctx, &run->spools, err));
    size_t parts = rks_shuffle_parts(run->spans);
    rks_progress_begin(run->ctx, "Sorting events", parts);
    RKS_TRY(rks_parallel(run->ctx, rks_workers(run->alone), parts, emit_part, run, err));
    rks_shuffle_close(run->spans);
    run->spans = NULL;
    return RKS_OK;
}
