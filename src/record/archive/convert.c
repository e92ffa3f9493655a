/* The threads of a process are converted together, in order of time, because one thread's events
 * bear on another's: a join ends the workers' barrier, and locks are numbered as they are taken. */
#include "record/archive/converter.h"

#include "base/text.h"
#include <stdlib.h>

void rks_stream_refill(converter *c, stream *in)
{
    size_t count = 0;
    in->at = in->end = NULL;
    rks_error failure;
    if (c->failure.status == RKS_OK) (void)rks_check_cancel(c->ctx, &c->failure);
    if (in->cursor && c->failure.status == RKS_OK &&
        rks_raw_next(in->cursor, &in->at, &count, &failure) != RKS_OK) {
        count = 0;
        if (failure.status == RKS_ERR_FORMAT)
            c->part.head.is_damaged = true;
        else
            c->failure = failure;
    }
    if (count > 0) {
        in->end = in->at + count;
        return;
    }
    rks_raw_cursor_close(in->cursor);
    *in = (stream){0};
}

static void open_stream(converter *c, uint32_t number, rks_raw_stream which, stream *in)
{
    if (c->failure.status == RKS_OK &&
        rks_raw_cursor_open(c->raw, number, which, &in->cursor, &c->failure) == RKS_OK)
        rks_stream_refill(c, in);
}

/* A lock counts from when it was taken. */
static uint64_t turn_of(const thread *t)
{
    const rks_raw_event *next = stream_peek(&t->calls);
    if (!next) return 0;
    return next->kind == RKS_RAW_LOCK ? RKS_MAX(next->start, next->end) : next->start;
}

static void enqueue(converter *c, thread *t)
{
    if (!converter_check(c, rks_array_reserve(&c->queue, 1))) return;
    thread **heap = c->queue.items;
    size_t at = c->queue.count++;
    for (; at > 0 && turn_of(t) < turn_of(heap[(at - 1) / 2]); at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = t;
    t->is_queued = true;
}

static thread *dequeue(converter *c)
{
    thread **heap = c->queue.items;
    thread *first = heap[0];
    thread *last = heap[--c->queue.count];
    size_t at = 0;
    for (size_t child; (child = 2 * at + 1) < c->queue.count; at = child) {
        child += child + 1 < c->queue.count && turn_of(heap[child + 1]) < turn_of(heap[child]);
        if (turn_of(last) <= turn_of(heap[child])) break;
        heap[at] = heap[child];
    }
    heap[at] = last;
    first->is_queued = false;
    return first;
}

/* Scalasca wants a region for the program that a ProgramBegin names. */
static void begin_program(converter *c, thread *t)
{
    const rks_raw_process *process = &c->raw->process;
    rks_intern_region(&c->table, process->program, OTF2_PARADIGM_MEASUREMENT_SYSTEM,
                      OTF2_REGION_ROLE_ARTIFICIAL, NULL, 0);
    EMIT(t, PROGRAM_BEGIN, process->start, rks_define_string(c->table.defs, process->program), 0);
}

bool rks_converter_open_thread(converter *c)
{
    if (c->opened == c->raw->thread_count) return false;
    thread *t = rks_array_reserve(&c->live, 1) ? calloc(1, sizeof *t) : NULL;
    char *path = c->folder ? rks_format(RKS_PART_EVENTS, c->folder, (unsigned)c->opened) : NULL;
    bool fits = t && (path || !c->folder) && rks_otf2_encoder_open(&t->out, path, NULL) == RKS_OK;
    free(path);
    if (!fits) {
        if (t) rks_otf2_encoder_close(&t->out);
        free(t);
        return converter_check(c, false);
    }
    t->number = (uint32_t)c->opened++;
    t->context = RKS_NONE;
    t->booked_until = c->raw->threads[t->number].start;
    c->threads[t->number] = c->live.items[c->live.count++] = t;
    c->part.threads.items[t->number] =
        (rks_part_thread){.context = RKS_NONE, .since = c->raw->threads[t->number].start};
    open_stream(c, t->number, RKS_RAW_CALLS, &t->calls);
    open_stream(c, t->number, RKS_RAW_SAMPLES, &t->samples);
    if (t->number == 0) begin_program(c, t);
    enqueue(c, t);
    return true;
}

static void free_thread(converter *c, thread *t)
{
    size_t at = c->live.count - 1;
    while (c->live.items[at] != t)
        at--;
    c->live.items[at] = c->live.items[--c->live.count];
    c->threads[t->number] = NULL;
    rks_raw_cursor_close(t->calls.cursor);
    rks_raw_cursor_close(t->samples.cursor);
    rks_otf2_encoder_close(&t->out);
    free(t->taken_samples.items);
    free(t->scopes.items);
    free(t);
}

static void finish_thread(converter *c, thread *t)
{
    const rks_raw_process *process = &c->raw->process;
    rks_polls_flush(c, t);
    rks_emit_samples(c, t, UINT64_MAX);
    rks_note_thread_end(c, t);
    /* A thread is not known to have run after its last event. */
    rks_book_between_calls(c, t, t->now);
    t->booked_until = UINT64_MAX;
    rks_close_scopes(c, t, 0, process->end);
    if (t->number == 0) EMIT(t, PROGRAM_END, process->end, (uint64_t)OTF2_UNDEFINED_INT64);
    c->part.threads.items[t->number].events = t->out.events;
    c->part.threads.items[t->number].last = t->now;
    if ((int64_t)t->unseen_ns > 0) c->part.threads.items[t->number].unseen_ns = t->unseen_ns;
    if (c->failure.status == RKS_OK) (void)rks_otf2_encoder_finish(&t->out, &c->failure);
    free_thread(c, t);
}

void rks_converter_retire(converter *c, thread *t)
{
    if (!t->is_queued && t->scopes.count == 0) finish_thread(c, t);
}

static void convert_event(converter *c, thread *t)
{
    rks_raw_event event = *stream_peek(&t->calls);
    stream_advance(c, &t->calls);
    if (event.flags & RKS_RAW_DETAIL || event.kind == RKS_RAW_SAMPLE) return;
    if (event.kind == RKS_RAW_POLLS) {
        rks_convert_polls(c, t, &event);
        return;
    }
    if (t->polls.count > 0) {
        if (event.kind == RKS_RAW_SLEEP && rks_polls_take_sleep(c, t, &event)) return;
        rks_polls_flush(c, t);
    }
    rks_emit_samples(c, t, event.start);
    bool is_plain_lock =
        event.kind == RKS_RAW_LOCK && (event.function == RKS_RAW_MUTEX_LOCK || event.end == 0);
    if (event.kind == RKS_RAW_GAP)
        rks_convert_gap(c, t, &event);
    else if (event.kind >= RKS_RAW_FORK && !is_plain_lock)
        rks_convert_openmp(c, t, &event);
    else
        rks_convert_call(c, t, &event);
}

static bool can_go_on(const converter *c)
{
    return c->failure.status == RKS_OK && !c->table.defs->out_of_memory &&
           (!c->part.head.has_gaps || c->omissions || c->survey);
}

/* When something else has to come first. */
static uint64_t next_turn(const converter *c)
{
    uint64_t turn = c->queue.count ? turn_of(c->queue.items[0]) : UINT64_MAX;
    if (c->opened < c->raw->thread_count) turn = RKS_MIN(turn, c->raw->threads[c->opened].start);
    return turn;
}

static void convert_threads(converter *c)
{
    while (can_go_on(c) && (c->queue.count > 0 || c->opened < c->raw->thread_count)) {
        if (c->queue.count == 0 || next_turn(c) < turn_of(c->queue.items[0])) {
            rks_converter_open_thread(c);
            continue;
        }
        thread *t = dequeue(c);
        for (bool is_first = true;
             stream_peek(&t->calls) && can_go_on(c) && (is_first || turn_of(t) <= next_turn(c));
             is_first = false)
            convert_event(c, t);
        if (stream_peek(&t->calls))
            enqueue(c, t);
        else
            rks_converter_retire(c, t);
    }
    while (can_go_on(c) && c->live.count > 0)
        finish_thread(c, c->live.items[c->live.count - 1]);
}

static void describe_process(converter *c)
{
    const rks_raw *raw = c->raw;
    rks_part_head *head = &c->part.head;
    head->process = raw->process;
    head->is_damaged = raw->damaged;
    head->began_mpi = raw->process.rank >= 0;
    if (raw->anchor_count > 0) {
        head->first_anchor = raw->anchors[0];
        head->last_anchor = raw->anchors[raw->anchor_count - 1];
    }
    for (size_t at = 1; at < raw->object_count; at++)
        if (raw->objects[at].kind == RKS_RAW_WORLD) head->world = raw->objects[at].key;
}

static rks_status run(converter *c, rks_error *err)
{
    const rks_raw *raw = c->raw;
    RKS_TRY(rks_defs_open(&c->table.defs, err));
    c->paths = rks_paths_open(c->ctx, raw, &c->table);
    c->call_sites = calloc(raw->path_count + 1, sizeof *c->call_sites);
    c->sample_sites = calloc(raw->path_count + 1, sizeof *c->sample_sites);
    c->objects = calloc(raw->object_count + 1, sizeof *c->objects);
    c->threads = (thread **)calloc(raw->thread_count + 1, sizeof(thread *));
    c->part.threads.items = calloc(raw->thread_count + 1, sizeof *c->part.threads.items);
    if (!c->paths || !c->call_sites || !c->sample_sites || !c->objects || !c->threads ||
        !c->part.threads.items)
        return rks_fail_memory(err);
    c->part.threads.count = RKS_MAX(raw->thread_count, 1);
    c->counts = raw->process.fate != RKS_RAW_EXITED || c->omissions || c->survey;
    describe_process(c);
    rks_define_basics(c);
    convert_threads(c);
    rks_note_process_end(c);
    RKS_TRY(rks_error_pass(&c->failure, err));
    return c->table.defs->out_of_memory ? rks_fail_memory(err) : RKS_OK;
}

static void release(converter *c)
{
    while (c->live.count > 0)
        free_thread(c, c->live.items[c->live.count - 1]);
    for (size_t at = 0; at < c->runs.count; at++)
        free(c->runs.items[at].members.items);
    rks_paths_close(c->paths);
    rks_interned_release(&c->table);
    rks_part_release(&c->part);
    rks_channels_release(&c->channels);
    rks_map *maps[] = {&c->comms_by_key, &c->construct_regions, &c->locks_by_address,
                       &c->pending_by_request, &c->totals_by_context};
    for (size_t at = 0; at < RKS_COUNT(maps); at++)
        rks_map_release(maps[at]);
    void *blocks[] = {c->call_sites,      c->sample_sites,       c->objects,
                      (void *)c->threads, (void *)c->live.items, (void *)c->queue.items,
                      c->runs.items,      c->positions.items,    c->acquisitions.items,
                      c->pending.items};
    for (size_t at = 0; at < RKS_COUNT(blocks); at++)
        free(blocks[at]);
}

rks_status rks_convert_process(rks_context *ctx, const rks_raw *raw, const rks_omissions *omissions,
                               const char *folder, rks_error *err)
{
    converter c = {.ctx = ctx, .raw = raw, .folder = folder, .omissions = omissions};
    rks_status status = run(&c, err);
    if (status == RKS_OK) {
        rks_part whole = c.part;
        for (size_t at = 0; at < whole.threads.count; at++)
            whole.head.kept_threads += whole.threads.items[at].events > 0;
        whole.defs = c.table.defs;
        whole.channels.items = c.channels.all.items;
        whole.channels.count = raw->process.fate == RKS_RAW_EXITED ? 0 : c.channels.all.count;
        status = rks_part_store(&whole, folder, err);
    }
    release(&c);
    return status;
}

rks_status rks_survey_gaps(rks_context *ctx, const rks_raw *raw, rks_omissions *omissions,
                           rks_error *err)
{
    converter c = {.ctx = ctx, .raw = raw, .survey = omissions};
    rks_status status = run(&c, err);
    release(&c);
    return status;
}
