#include "formats/otf2/export.h"
#include "base/output.h"
#include "formats/otf2/strays.h"
#include "formats/otf2/writer.h"
#include "trace/pass.h"
#include "trace/source.h"
#include <stdlib.h>
#include <string.h>

/* How far down the stack a closing event looks for its opening one, and how many events may wait
 * for a collective to end. */
enum { SEARCH_DEPTH = 256, MOST_HELD_EVENTS = 1 << 16 };
#define NOWHERE SIZE_MAX

/* The switch to an OpenMP task. Kind 0 is the time before any switch. */
typedef struct task {
    uint64_t kind;
    uint64_t fields[3];
} task;

/* An event that something must follow to close. Its fields and attributes are in `opened`. */
typedef struct frame {
    task owner;
    bool is_closed;
} frame;

typedef struct cutter {
    const rks_defs *defs;
    rks_scope scope;
    rks_strays strays;
    rks_otf2_writer *writer;
    uint32_t location;
    rks_events opened;
    RKS_ARRAY(frame) frames;
    task running;
    bool in_window;
    bool in_collective;
    size_t collective_at; /* its begin in `output`, which is held back until its end is known */
    rks_events output;
} cutter;

/* The kind that closes this one, or 0. Its field is the first of the opening event. */
static unsigned closer_of(unsigned kind)
{
    switch (kind) {
    case RKS_EVENT_ENTER: return RKS_EVENT_LEAVE;
    case RKS_EVENT_CALLING_CONTEXT_ENTER: return RKS_EVENT_CALLING_CONTEXT_LEAVE;
    case RKS_EVENT_THREAD_FORK: return RKS_EVENT_THREAD_JOIN;
    case RKS_EVENT_THREAD_TEAM_BEGIN: return RKS_EVENT_THREAD_TEAM_END;
    default: return 0;
    }
}

static bool is_closer(unsigned kind)
{
    return kind == RKS_EVENT_LEAVE || kind == RKS_EVENT_CALLING_CONTEXT_LEAVE ||
           kind == RKS_EVENT_THREAD_JOIN || kind == RKS_EVENT_THREAD_TEAM_END;
}

static bool same_task(const task *a, const task *b)
{
    return memcmp(a, b, sizeof *a) == 0;
}

static void pop_closed_frames(cutter *c)
{
    rks_events *opened = &c->opened;
    for (; c->frames.count > 0 && c->frames.items[c->frames.count - 1].is_closed; c->frames.count--)
        if (!rks_event_is_call(opened->kinds[--opened->count]))
            opened->fields.count = opened->args[opened->count];
    while (opened->attributes.count > 0 &&
           opened->attributes.items[opened->attributes.count - 1].event >= opened->count)
        opened->attributes.count--;
}

/* Several tasks may be inside the same region, so a frame of the running one is preferred. */
static void close_frame(cutter *c, unsigned kind, uint64_t subject)
{
    rks_batch opened = rks_events_batch(&c->opened);
    frame *found = NULL;
    for (size_t at = opened.count; at-- > 0 && opened.count - at <= SEARCH_DEPTH;) {
        frame *candidate = &c->frames.items[at];
        uint64_t region;
        if (candidate->is_closed || closer_of(opened.kinds[at]) != kind ||
            rks_batch_fields(&opened, at, &region)[0] != subject)
            continue;
        bool is_own = same_task(&candidate->owner, &c->running);
        if (!found || is_own) found = candidate;
        if (is_own) break;
    }
    if (found) found->is_closed = true;
    pop_closed_frames(c);
}

static bool follow(cutter *c, const rks_batch *batch, size_t at, size_t attribute)
{
    unsigned kind = batch->kinds[at];
    uint64_t region;
    const uint64_t *fields = rks_batch_fields(batch, at, &region);
    if (closer_of(kind))
        return rks_events_copy(&c->opened, batch, at, &attribute) &&
               rks_array_push(&c->frames, (frame){c->running, false});
    if (is_closer(kind)) close_frame(c, kind, fields[0]);
    if (kind == RKS_EVENT_OMP_TASK_SWITCH || kind == RKS_EVENT_THREAD_TASK_SWITCH) {
        c->running = (task){.kind = kind};
        memcpy(c->running.fields, fields, rks_event_layouts[kind].count * sizeof *fields);
    }
    if (kind == RKS_EVENT_MPI_COLLECTIVE_BEGIN || kind == RKS_EVENT_MPI_COLLECTIVE_END)
        c->in_collective = kind == RKS_EVENT_MPI_COLLECTIVE_BEGIN;
    return true;
}

static bool switch_task(cutter *c, task *current, const task *next, uint64_t time)
{
    if (same_task(current, next) || (!current->kind && !next->kind)) return true;
    task target = *next;
    if (!target.kind) {
        /* The implicit task, which has number 0. */
        target = *current;
        target.fields[rks_event_layouts[target.kind].count - 1] = 0;
    }
    *current = *next;
    return rks_events_add(&c->output, (rks_event_kind)target.kind, time, target.fields);
}

static bool enter_window(cutter *c)
{
    rks_batch opened = rks_events_batch(&c->opened);
    task current = {0};
    size_t attribute = 0;
    c->in_window = true;
    for (size_t at = 0; at < opened.count; at++) {
        if (c->frames.items[at].is_closed) continue;
        if (!switch_task(c, &current, &c->frames.items[at].owner, c->scope.begin) ||
            !rks_events_copy(&c->output, &opened, at, &attribute))
            return false;
        c->output.times[c->output.count - 1] = c->scope.begin;
    }
    if (!switch_task(c, &current, &c->running, c->scope.begin)) return false;
    if (!c->in_collective) return true;
    c->collective_at = c->output.count;
    return rks_events_add(&c->output, RKS_EVENT_MPI_COLLECTIVE_BEGIN, c->scope.begin, NULL);
}

static void drop_collective(cutter *c)
{
    if (c->collective_at != NOWHERE) c->output.kinds[c->collective_at] = 0;
    c->collective_at = NOWHERE;
}

static bool leave_window(cutter *c)
{
    rks_batch opened = rks_events_batch(&c->opened);
    drop_collective(c);
    for (size_t at = opened.count; at-- > 0;) {
        uint64_t region;
        if (!c->frames.items[at].is_closed &&
            !(switch_task(c, &c->running, &c->frames.items[at].owner, c->scope.end) &&
              rks_events_add(&c->output, closer_of(opened.kinds[at]), c->scope.end,
                             rks_batch_fields(&opened, at, &region))))
            return false;
    }
    return true;
}

static bool keep(cutter *c, const rks_batch *batch, size_t at, size_t attribute)
{
    unsigned kind = batch->kinds[at];
    bool is_stray = rks_strays_take(&c->strays, c->defs, &c->scope, c->location, batch, at);
    if (kind == RKS_EVENT_MPI_COLLECTIVE_BEGIN) c->collective_at = c->output.count;
    if (kind == RKS_EVENT_MPI_COLLECTIVE_END) {
        if (is_stray) drop_collective(c);
        c->collective_at = NOWHERE;
    }
    return is_stray || rks_events_copy(&c->output, batch, at, &attribute);
}

/* Moves a batch's part of the window to the output. False if memory is short. */
static bool cut(cutter *c, const rks_batch *batch, bool *is_past)
{
    size_t attribute = 0;
    for (size_t at = 0; at < batch->count; at++) {
        while (attribute < batch->attribute_count && batch->attributes[attribute].event < at)
            attribute++;
        if (!c->in_window && batch->times[at] >= c->scope.begin && !enter_window(c)) return false;
        if ((*is_past = batch->times[at] > c->scope.end)) return leave_window(c);
        if (!follow(c, batch, at, attribute) || (c->in_window && !keep(c, batch, at, attribute)))
            return false;
    }
    return true;
}

static rks_status flush(cutter *c, rks_error *err)
{
    rks_batch batch = rks_events_batch(&c->output);
    rks_events_clear(&c->output);
    c->collective_at = NOWHERE;
    return rks_otf2_write_events(c->writer, c->location, &batch, err);
}

static rks_status begin_location(void *user, const rks_visit *visit, rks_error *err)
{
    (void)err;
    cutter *c = user;
    c->location = visit->location;
    rks_events_clear(&c->opened);
    c->frames.count = 0;
    c->running = (task){0};
    c->in_window = c->in_collective = false;
    return RKS_OK;
}

static rks_status copy_batch(void *user, rks_visit *visit, const rks_batch *batch, rks_error *err)
{
    cutter *c = user;
    if (!c->scope.has_window) return rks_otf2_write_events(c->writer, c->location, batch, err);
    if (!cut(c, batch, &visit->has_enough)) return rks_fail_memory(err);
    bool is_held = c->collective_at != NOWHERE && c->output.count <= MOST_HELD_EVENTS;
    return is_held ? RKS_OK : flush(c, err);
}

static rks_status end_location(void *user, const rks_visit *visit, rks_error *err)
{
    cutter *c = user;
    RKS_TRY(flush(c, err));
    return rks_otf2_end_location(c->writer, visit->location, err);
}

static rks_status write_archive(rks_context *ctx, rks_trace *trace, cutter *c, rks_error *err)
{
    rks_pass pass = {trace,
                     {c, copy_batch, begin_location, end_location},
                     .stage = "Writing OTF2",
                     .threads = 1,
                     .locations = c->scope.locations,
                     .location_count = c->scope.location_count};
    RKS_TRY(rks_pass_run(ctx, &pass, err));
    for (uint32_t location = 0; location < c->defs->location_count; location++)
        if (!rks_scope_has(&c->scope, c->defs, location))
            RKS_TRY(rks_otf2_end_location(c->writer, location, err));
    if (c->scope.has_window && rks_otf2_writer_is_empty(c->writer))
        return rks_fail(err, RKS_ERR_USAGE,
                        "nothing happens between --begin and --end; `rankscope info` gives the "
                        "trace's duration");
    /* These promise other tools that every partner of a message or thread is in the trace. */
    static const char *const promises[] = {
        "OTF2::MPI_COMMUNICATION_COMPLETE", "OTF2::THREAD_FORK_JOIN_EVENT_COMPLETE",
        "OTF2::THREAD_CREATE_WAIT_EVENT_COMPLETE", "OTF2::THREAD_LOCK_EVENT_COMPLETE"};
    bool is_part = c->scope.has_window || c->scope.rank_count < c->defs->rank_count ||
                   rks_context_damaged(ctx);
    for (size_t at = 0; is_part && at < RKS_COUNT(promises); at++)
        RKS_TRY(rks_otf2_write_property(c->writer, promises[at], "false", err));
    return rks_otf2_writer_finish(c->writer, err);
}

rks_status rks_export_otf2(rks_context *ctx, rks_trace *trace, const char *output, rks_error *err)
{
    cutter c = {.defs = rks_trace_defs(trace), .collective_at = NOWHERE};
    rks_output *folder = NULL;
    rks_status status = rks_scope_read(ctx, c.defs, &c.scope, err);
    if (status == RKS_OK) status = rks_output_begin_folder(output, &folder, err);
    if (status == RKS_OK) status = rks_strays_count(&c.strays, trace, &c.scope, err);
    if (status == RKS_OK)
        status = rks_otf2_writer_open(rks_output_staging(folder), "traces", output, c.defs,
                                      &c.writer, err);
    if (status == RKS_OK) status = write_archive(ctx, trace, &c, err);
    if (status == RKS_OK) status = rks_output_commit(folder, err);
    rks_otf2_writer_close(c.writer);
    rks_output_close(folder);
    rks_events_release(&c.opened);
    rks_events_release(&c.output);
    free(c.frames.items);
    rks_strays_release(&c.strays);
    rks_scope_release(&c.scope);
    return status;
}
