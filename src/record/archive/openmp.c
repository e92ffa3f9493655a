/* OpenMP's constructs, with the regions and records that Score-P gives them. */
#include "record/archive/converter.h"

#include "base/text.h"
#include <stdlib.h>
#include <string.h>

/* Deeper constructs mean that their ends were lost. */
enum { MOST_SCOPES = 1 << 12 };

static const struct construct {
    OTF2_RegionRole role;
    OTF2_RegionRole inner_role; /* of the code that runs under its lock */
} constructs[] = {
    [RKS_RAW_OMP_PARALLEL] = {OTF2_REGION_ROLE_PARALLEL},
    [RKS_RAW_OMP_BARRIER] = {OTF2_REGION_ROLE_BARRIER},
    [RKS_RAW_OMP_IMPLICIT_BARRIER] = {OTF2_REGION_ROLE_IMPLICIT_BARRIER},
    [RKS_RAW_OMP_TASKWAIT] = {OTF2_REGION_ROLE_TASK_WAIT},
    [RKS_RAW_OMP_TASKGROUP] = {OTF2_REGION_ROLE_TASK_WAIT},
    [RKS_RAW_OMP_TASK] = {OTF2_REGION_ROLE_TASK},
    [RKS_RAW_OMP_CRITICAL] = {OTF2_REGION_ROLE_CRITICAL, OTF2_REGION_ROLE_CRITICAL_SBLOCK},
    [RKS_RAW_OMP_ATOMIC] = {OTF2_REGION_ROLE_ATOMIC, OTF2_REGION_ROLE_CRITICAL_SBLOCK},
    [RKS_RAW_OMP_ORDERED] = {OTF2_REGION_ROLE_ORDERED, OTF2_REGION_ROLE_ORDERED_SBLOCK},
};

static bool is_construct(uint16_t function)
{
    return function < RKS_COUNT(constructs) && constructs[function].role;
}

static uint32_t define_region(converter *c, uint16_t function, bool is_inner, uint32_t path)
{
    const rks_defs *defs = c->table.defs;
    const rks_path_contexts *place = rks_paths_resolve(c->paths, path);
    const char *kind = rks_raw_function_name(function);
    const char *suffix = is_inner ? " sblock" : "";
    const char *file = NULL;
    uint32_t line = 0;
    char *name;
    if (place->source != RKS_NONE) {
        const struct rks_def_SourceCodeLocation *source =
            RKS_DEF_FIELDS(SourceCodeLocation,
                           rks_defs_record(defs, RKS_TYPE_SOURCE_CODE_LOCATION, place->source));
        file = rks_defs_string(defs, source->file);
        line = (uint32_t)source->lineNumber;
        name = rks_format("!$omp %s%s @%s:%u", kind, suffix, basename(file), line);
    } else {
        name = rks_format("!$omp %s%s @%s", kind, suffix, rks_paths_name(c->paths, place->own));
    }
    if (!converter_check(c, name)) return RKS_NONE;
    uint32_t region = rks_intern_region(
        &c->table, name, OTF2_PARADIGM_OPENMP,
        is_inner ? constructs[function].inner_role : constructs[function].role, file, line);
    free(name);
    return region;
}

static uint32_t region_of(converter *c, uint16_t function, bool is_inner, uint32_t path)
{
    uint64_t key = (uint64_t)path << 32 | (uint32_t)function << 1 | is_inner;
    uint32_t region = rks_map_get(&c->construct_regions, key);
    if (region != RKS_NONE) return region;
    region = define_region(c, function, is_inner, path);
    if (region != RKS_NONE) converter_check(c, rks_map_put(&c->construct_regions, key, region));
    return region;
}

/* NULL if it cannot be opened. The result is valid until the next scope opens. */
static scope *open_scope(converter *c, thread *t, uint16_t function, uint32_t region,
                         uint32_t begun_at, uint64_t time)
{
    rks_book_between_calls(c, t, time);
    if (t->scopes.count == MOST_SCOPES) rks_close_scopes(c, t, 0, time);
    uint32_t context =
        rks_paths_child(c->paths, rks_context_in_scope(c, t, begun_at), region, RKS_NONE);
    if (!converter_check(c,
                         rks_array_push(&t->scopes, (scope){context, begun_at, .function = function,
                                                            .team = RKS_NONE, .lock = RKS_NONE})))
        return NULL;
    rks_emit_enter(c, t, context, time);
    return &t->scopes.items[t->scopes.count - 1];
}

/* A construct goes by the line of its body, where that is known. */
static uint32_t naming_path(converter *c, const rks_raw_event *event)
{
    bool has_body = event->function == RKS_RAW_OMP_TASK || event->kind == RKS_RAW_TEAM_BEGIN;
    if (!has_body || event->body == 0 || event->body >= c->raw->path_count) return event->path;
    uint32_t body = (uint32_t)event->body;
    return event->path == 0 || rks_paths_resolve(c->paths, body)->source != RKS_NONE ? body
                                                                                     : event->path;
}

static scope *open_construct(converter *c, thread *t, const rks_raw_event *event, uint16_t function)
{
    uint32_t path = naming_path(c, event);
    uint32_t region = region_of(c, function, false, path);
    scope *made = open_scope(c, t, function, region, rks_paths_resolve(c->paths, event->path)->own,
                             event->start);
    if (made) made->path = path;
    return made;
}

void rks_close_scopes(converter *c, thread *t, size_t depth, uint64_t time)
{
    rks_book_between_calls(c, t, time);
    while (t->scopes.count > depth) {
        const scope *inner = &t->scopes.items[--t->scopes.count];
        if (inner->lock != RKS_NONE)
            EMIT(t, THREAD_RELEASE_LOCK, time, OTF2_PARADIGM_OPENMP, inner->lock, inner->order);
        rks_emit_leave(c, t, inner->context, time);
        if (inner->team != RKS_NONE) EMIT(t, THREAD_TEAM_END, time, inner->team);
    }
}

static parallel_run *find_run(converter *c, uint32_t number)
{
    for (size_t at = c->runs.count; at-- > 0;)
        if (c->runs.items[at].run == number) return &c->runs.items[at];
    return NULL;
}

/* The depth of the scope of a parallel region's run, or 0. */
static size_t depth_of_run(const thread *t, uint32_t run)
{
    size_t depth = t->scopes.count;
    while (depth > 0 && (t->scopes.items[depth - 1].function != RKS_RAW_OMP_PARALLEL ||
                         t->scopes.items[depth - 1].run != run))
        depth--;
    return depth;
}

static void add_member(converter *c, parallel_run *run, uint32_t number, int32_t position)
{
    if (!converter_check(c, rks_array_reserve(&run->members, 1) &&
                                rks_array_reserve(&c->positions, run->members.count + 1)))
        return;
    size_t at = run->members.count++;
    for (; at > 0 && c->positions.items[at - 1] > position; at--) {
        run->members.items[at] = run->members.items[at - 1];
        c->positions.items[at] = c->positions.items[at - 1];
    }
    run->members.items[at] = number;
    c->positions.items[at] = position;
}

/* A waiting worker records nothing, so when the first member begins, the others' next events are
 * their beginnings. Threads that the fork created are not open yet. */
static void find_team(converter *c, parallel_run *run, const thread *first,
                      const rks_raw_event *begin)
{
    size_t size = (size_t)RKS_MAX(begin->tag, 1);
    run->has_team = true;
    add_member(c, run, first->number, begin->peer);
    for (size_t at = 0, opened = 0; run->members.count < size; at++) {
        if (at == c->live.count && (opened++ > 2 * size || !rks_converter_open_thread(c))) break;
        const thread *other = c->live.items[at];
        const rks_raw_event *next = stream_peek(&other->calls);
        if (other != first && next && next->kind == RKS_RAW_TEAM_BEGIN && next->object == run->run)
            add_member(c, run, other->number, next->peer);
    }
    run->team = rks_define_team(c, run->members.items, run->members.count);
}

static void begin_team(converter *c, thread *t, const rks_raw_event *event)
{
    /* The join was lost. */
    while (t->scopes.count > 1 && t->scopes.items[t->scopes.count - 1].is_closing)
        rks_close_scopes(c, t, t->scopes.count - 2, t->now);
    t->is_worker |= event->peer > 0 && t->scopes.count == 0;
    parallel_run *run = find_run(c, event->object);
    if (run && !run->has_team) find_team(c, run, t, event);
    uint32_t team = RKS_NONE;
    for (size_t at = 0; run && at < run->members.count; at++)
        if (run->members.items[at] == t->number) team = run->team;
    if (team != RKS_NONE) EMIT(t, THREAD_TEAM_BEGIN, event->start, team);
    scope *made = open_construct(c, t, event, RKS_RAW_OMP_PARALLEL);
    if (!made) return;
    made->run = event->object;
    made->team = team;
}

static void enter_closing_barrier(converter *c, thread *t, size_t depth, uint64_t time)
{
    if (t->scopes.count > depth && t->scopes.items[depth].is_closing) return;
    rks_close_scopes(c, t, depth, time);
    scope region = t->scopes.items[depth - 1];
    scope *made = open_scope(c, t, RKS_RAW_OMP_IMPLICIT_BARRIER,
                             region_of(c, RKS_RAW_OMP_IMPLICIT_BARRIER, false, region.path),
                             region.begun_at, time);
    if (made) made->is_closing = true;
}

static void end_body(converter *c, thread *t, const rks_raw_event *event)
{
    size_t depth = depth_of_run(t, event->object);
    if (depth == 0) return;
    if (t->scopes.items[depth - 1].team != RKS_NONE)
        enter_closing_barrier(c, t, depth, event->start);
    else
        rks_close_scopes(c, t, depth - 1, event->start);
}

static void leave_team(converter *c, thread *t, uint32_t run, uint64_t time)
{
    size_t depth = depth_of_run(t, run);
    if (depth == 0) return;
    rks_polls_flush(c, t);
    rks_emit_samples(c, t, time);
    enter_closing_barrier(c, t, depth, time);
    rks_close_scopes(c, t, depth - 1, time);
}

static void join(converter *c, thread *t, const rks_raw_event *event)
{
    leave_team(c, t, event->object, event->start);
    parallel_run *found = find_run(c, event->object);
    if (!found) return;
    parallel_run run = *found;
    *found = c->runs.items[--c->runs.count];
    for (size_t at = 0; at < run.members.count; at++) {
        thread *member = c->threads[run.members.items[at]];
        if (!member || member == t) continue;
        leave_team(c, member, run.run, event->start);
        rks_converter_retire(c, member);
    }
    free(run.members.items);
    EMIT(t, THREAD_JOIN, event->start, OTF2_PARADIGM_OPENMP);
}

static uint32_t lock_at(converter *c, uint64_t address)
{
    uint32_t lock = rks_map_get(&c->locks_by_address, address);
    if (lock != RKS_NONE) return lock;
    lock = (uint32_t)c->acquisitions.count;
    return converter_check(c, rks_array_push(&c->acquisitions, 0) &&
                                  rks_map_put(&c->locks_by_address, address, lock))
               ? lock
               : RKS_NONE;
}

static void acquire(converter *c, thread *t, const rks_raw_event *event)
{
    uint32_t lock = lock_at(c, event->address);
    if (lock == RKS_NONE) return;
    uint32_t order = ++c->acquisitions.items[lock];
    if (!is_construct(event->function) || !constructs[event->function].inner_role) {
        uint32_t context = rks_call_context(c, t, event->path, event->function);
        rks_emit_enter(c, t, context, event->start);
        EMIT(t, THREAD_ACQUIRE_LOCK, event->end, OTF2_PARADIGM_OPENMP, lock, order);
        rks_emit_leave(c, t, context, event->end);
        return;
    }
    scope *outer = open_construct(c, t, event, event->function);
    if (!outer) return;
    outer->lock = lock;
    outer->order = order;
    EMIT(t, THREAD_ACQUIRE_LOCK, event->end, OTF2_PARADIGM_OPENMP, lock, order);
    open_scope(c, t, event->function, region_of(c, event->function, true, event->path),
               outer->begun_at, event->end);
}

static void release(converter *c, thread *t, const rks_raw_event *event)
{
    uint32_t lock = rks_map_get(&c->locks_by_address, event->address);
    if (lock == RKS_NONE) return;
    for (size_t depth = t->scopes.count; depth-- > 0;) {
        if (t->scopes.items[depth].lock != lock) continue;
        rks_close_scopes(c, t, depth, event->start);
        return;
    }
    if (!is_construct(event->function))
        EMIT(t, THREAD_RELEASE_LOCK, event->start, OTF2_PARADIGM_OPENMP, lock,
             c->acquisitions.items[lock]);
}

static void leave(converter *c, thread *t, const rks_raw_event *event)
{
    if (t->scopes.count == 0) return;
    const scope *inner = &t->scopes.items[t->scopes.count - 1];
    if (inner->function != RKS_RAW_OMP_PARALLEL && !inner->is_closing &&
        !constructs[inner->function].inner_role)
        rks_close_scopes(c, t, t->scopes.count - 1, event->start);
}

void rks_convert_openmp(converter *c, thread *t, const rks_raw_event *event)
{
    if (c->counts && !c->part.head.began_mpi) rks_note_progress(c, t, event->start, event->end);
    switch (event->kind) {
    case RKS_RAW_FORK:
        EMIT(t, THREAD_FORK, event->start, OTF2_PARADIGM_OPENMP, (uint32_t)RKS_MAX(event->peer, 0));
        if (c->runs.count < MOST_SCOPES)
            converter_check(c, rks_array_push(&c->runs, (parallel_run){event->object}));
        break;
    case RKS_RAW_TEAM_BEGIN: begin_team(c, t, event); break;
    case RKS_RAW_BODY_END: end_body(c, t, event); break;
    case RKS_RAW_JOIN: join(c, t, event); break;
    case RKS_RAW_ENTER:
        if (is_construct(event->function)) open_construct(c, t, event, event->function);
        break;
    case RKS_RAW_LEAVE: leave(c, t, event); break;
    case RKS_RAW_LOCK: acquire(c, t, event); break;
    default: release(c, t, event);
    }
}
