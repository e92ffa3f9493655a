/* The waits and the critical path as a trace of their own, for the viewer to lay over the run. */
#include "analysis/trace/analysis.h"
#include "analysis/trace/gpu_steps.h"
#include "analysis/trace/show.h"
#include "trace/define.h"
#include "trace/source.h"
#include <stdlib.h>

/* The labels of the overlay's timelines are the kinds of waits, and these. After a wait come two
 * words: its causer plus 1, and the time of its cause. */
enum { LABEL_CRITICAL = RKS_WAIT_KINDS, LABEL_NOTHING };
enum { PARAMETER_CAUSE = 0, ATTRIBUTE_CAUSE_TIME = 0 };

struct painter {
    rks_work *work;
    rks_shuffle *critical;
    uint64_t now;
    rks_timeline_writer line;
};

static bool paint(struct painter *p, uint32_t label, uint64_t begin, uint64_t end)
{
    begin = RKS_MAX(begin, p->now);
    if (end <= begin) return false;
    if (begin > p->now) rks_timeline_add(&p->line, LABEL_NOTHING, begin - p->now);
    rks_timeline_add(&p->line, label, end - begin);
    p->now = end;
    return true;
}

static void paint_path_until(struct painter *p, rks_shuffled *record, uint64_t time)
{
    const rks_piece_of_path *piece = RKS_RECORD(rks_piece_of_path, record);
    for (; record->bucket == p->line.location && piece->begin < time; rks_shuffle_next(record))
        paint(p, LABEL_CRITICAL, piece->begin, piece->begin + piece->length);
}

static rks_status paint_part(void *job, size_t part, unsigned worker, rks_error *err)
{
    struct painter *p = (struct painter *)job + worker;
    const rks_study *study = p->work->study;
    rks_shuffled *links = rks_shuffle_read(p->work->links, worker, part);
    rks_shuffled *pieces = rks_shuffle_read(p->critical, worker, part);
    const rks_link *link = RKS_RECORD(rks_link, links);
    for (uint32_t location = rks_shuffle_part_start(p->critical, part);
         location < rks_shuffle_part_start(p->critical, part + 1); location++) {
        rks_timeline_begin(&p->line, study->overlay, location);
        p->now = study->run_begin;
        for (; links->bucket == location; rks_shuffle_next(links)) {
            paint_path_until(p, pieces, link->end);
            if (!paint(p, (uint32_t)link->kind, link->end - link->length, link->end)) continue;
            rks_timeline_add_word(&p->line, link->causer);
            rks_timeline_add_word(&p->line, link->cause_time);
        }
        paint_path_until(p, pieces, UINT64_MAX);
        RKS_TRY(rks_timeline_end(&p->line, study->run_begin, err));
    }
    RKS_TRY(rks_shuffle_check(links, err));
    return rks_shuffle_check(pieces, err);
}

rks_status rks_draw_overlay(rks_work *work, rks_error *err)
{
    if (work->depth != RKS_STUDY_OVERLAY) return RKS_OK;
    RKS_TRY(rks_shuffle_seal(work->links, err));
    RKS_TRY(rks_timelines_open(work->ctx, work->defs->location_count, work->memory / 32,
                               &work->study->overlay, err));
    struct painter *painters = calloc(work->workers, sizeof *painters);
    if (!painters) return rks_fail_memory(err);
    rks_shuffle *moved = NULL;
    rks_status st = work->gpu_places ? rks_place_gpu_overlay(work, &moved, err) : RKS_OK;
    for (unsigned worker = 0; worker < work->workers; worker++) {
        painters[worker].work = work;
        painters[worker].critical = moved ? moved : work->critical;
    }
    if (st == RKS_OK) st = rks_for_parts(work, work->critical, paint_part, painters, err);
    rks_shuffle_close(moved);
    free(painters);
    rks_drop_shuffle(&work->links);
    return st;
}

struct cursor {
    const rks_timelines *timelines;
    rks_timeline_reader line;
};

static rks_status open_cursor(void *state, rks_trace *trace, void **out, rks_error *err)
{
    (void)trace;
    struct cursor *cursor = *out = calloc(1, sizeof *cursor);
    if (!cursor) return rks_fail_memory(err);
    cursor->timelines = state;
    return RKS_OK;
}

static rks_status start(void *state, uint32_t location, rks_error *err)
{
    (void)err;
    struct cursor *cursor = state;
    rks_timeline_read(&cursor->line, cursor->timelines, location);
    return RKS_OK;
}

/* An event of its own lies outside the tiles that every picture of the waits fetches. */
static bool add_cause(rks_timeline_reader *line, rks_events *events)
{
    uint64_t begin = line->begin;
    uint64_t causer = rks_timeline_next_word(line);
    uint64_t time = rks_timeline_next_word(line);
    const uint64_t fields[] = {PARAMETER_CAUSE, causer - 1};
    return !causer || (rks_events_add(events, RKS_EVENT_PARAMETER_UNSIGNED_INT, begin, fields) &&
                       rks_events_attach(events, ATTRIBUTE_CAUSE_TIME, RKS_TYPE_UINT64, time));
}

static rks_status next(void *state, rks_events *events, rks_error *err)
{
    rks_timeline_reader *line = &((struct cursor *)state)->line;
    while (events->count + 3 <= RKS_BATCH_EVENTS && rks_timeline_next(line)) {
        const uint64_t region = line->label;
        if (region != LABEL_NOTHING &&
            !(rks_events_add(events, RKS_EVENT_ENTER, line->begin, &region) &&
              (region == LABEL_CRITICAL || add_cause(line, events)) &&
              rks_events_add(events, RKS_EVENT_LEAVE, line->end, &region)))
            return rks_fail_memory(err);
    }
    return rks_timeline_check(line, err);
}

static uint64_t estimate(void *state, uint32_t location)
{
    return rks_timeline_bytes(state, location) / 3;
}

static void close_state(void *state)
{
    rks_timelines_close(state);
}

/* Region n has label n. */
static void define_regions(rks_defs *defs)
{
    for (rks_wait_kind kind = 0; kind < RKS_WAIT_KINDS; kind++) {
        const rks_wait_state *state = &rks_wait_states[kind];
        rks_define_region(
            defs, state->name, state->within_rank ? OTF2_PARADIGM_OPENMP : OTF2_PARADIGM_MPI,
            state->point_to_point ? OTF2_REGION_ROLE_POINT2POINT : OTF2_REGION_ROLE_BARRIER, NULL,
            0);
    }
    rks_define_region(defs, "Critical path", OTF2_PARADIGM_USER, OTF2_REGION_ROLE_FUNCTION, NULL,
                      0);
}

/* The records that decide the order of rows, with indices as their ids. */
static void copy_locations(rks_defs *defs, const rks_defs *run)
{
    for (uint32_t process = 0; process < run->process_count; process++) {
        struct rks_def_LocationGroup fields =
            *RKS_DEF_FIELDS(LocationGroup, rks_defs_record(run, RKS_TYPE_LOCATION_GROUP, process));
        fields.name = rks_define_string(defs, run->processes[process].name);
        fields.systemTreeParent = RKS_NONE;
        rks_define(defs, RKS_DEF_LOCATION_GROUP, (const uint64_t *)&fields);
    }
    for (const rks_location *location = run->locations;
         location < run->locations + run->location_count; location++)
        rks_define_location(defs, location->name, location->type, location->process, 0);
}

static rks_status define_overlay(const rks_defs *run, rks_defs *defs, rks_error *err)
{
    uint32_t *world = calloc((size_t)run->mpi_rank_count + 1, sizeof *world);
    if (!world) return rks_fail_memory(err);
    for (uint32_t rank = 0; rank < run->mpi_rank_count; rank++)
        world[rank] = run->ranks[rank].locations[0];
    rks_define_clock(defs, run->ticks_per_second, run->origin, run->declared_length,
                     run->wall_origin_ns);
    copy_locations(defs, run);
    if (run->mpi_rank_count) rks_define_world(defs, OTF2_PARADIGM_MPI, world, run->mpi_rank_count);
    free(world);
    define_regions(defs);
    const uint64_t cause[] = {rks_define_string(defs, "cause"), OTF2_PARAMETER_TYPE_UINT64};
    rks_define(defs, RKS_DEF_PARAMETER, cause);
    rks_define_attribute(defs, "cause_time", RKS_TYPE_UINT64);
    return rks_defs_finish(defs, err);
}

rks_status rks_analysis_overlay(rks_context *ctx, rks_trace *trace, const rks_listener *listener,
                                rks_report *report, rks_trace **overlay, rks_error *err)
{
    static const rks_source source = {.open_cursor = open_cursor,
                                      .start = start,
                                      .next = next,
                                      .close_cursor = free,
                                      .estimate = estimate,
                                      .close = close_state};
    rks_study *study;
    rks_defs *defs = NULL;
    *overlay = NULL;
    RKS_TRY(rks_study_run(ctx, trace, RKS_STUDY_OVERLAY, listener, &study, err));
    rks_status st = rks_show_study(ctx, study, report, err);
    if (st == RKS_OK) st = rks_defs_open(&defs, err);
    if (st == RKS_OK) st = define_overlay(study->defs, defs, err);
    if (st == RKS_OK) {
        st = rks_trace_create(ctx, study->name, defs, &source, study->overlay, overlay, err);
        study->overlay = NULL;
        defs = NULL;
    }
    if (st == RKS_OK) rks_trace_set_extent(*overlay, study->run_begin, study->run_end);
    rks_defs_close(defs);
    rks_study_close(study);
    return st;
}
