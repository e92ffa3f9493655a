/* Writes a thread's events, and finds their calling contexts. */
#include "record/archive/converter.h"

void rks_emit_enter(converter *c, thread *t, uint32_t context, uint64_t time)
{
    rks_book_between_calls(c, t, time);
    EMIT(t, CALLING_CONTEXT_ENTER, time, context,
         RKS_MAX(rks_paths_distance(c->paths, t->context, context), 2));
    t->context = context;
}

void rks_emit_leave(converter *c, thread *t, uint32_t context, uint64_t time)
{
    EMIT(t, CALLING_CONTEXT_LEAVE, time, context);
    t->context = rks_paths_parent(c->paths, context);
    t->booked_until = t->now;
}

static const scope *innermost(const thread *t)
{
    return t->scopes.count ? &t->scopes.items[t->scopes.count - 1] : NULL;
}

uint32_t rks_context_in_scope(converter *c, const thread *t, uint32_t context)
{
    const scope *inner = innermost(t);
    return inner ? rks_paths_graft(c->paths, context, inner->begun_at, inner->context) : context;
}

static bool is_current(site *known, const thread *t, uint16_t function)
{
    uint32_t around = t->scopes.count ? innermost(t)->context : RKS_NONE;
    if (known->is_known && known->scope == around && known->function == function) return true;
    *known = (site){RKS_NONE, around, function, true};
    return false;
}

uint32_t rks_call_context(converter *c, const thread *t, uint32_t path, uint16_t function)
{
    site *known = &c->call_sites[path];
    if (is_current(known, t, function)) return known->context;
    uint32_t caller = rks_context_in_scope(c, t, rks_paths_resolve(c->paths, path)->own);
    return known->context =
               rks_paths_child(c->paths, caller, rks_function_info(c, function)->region, RKS_NONE);
}

uint32_t rks_sample_context(converter *c, const thread *t, uint32_t path)
{
    site *known = &c->sample_sites[path];
    if (is_current(known, t, 0)) return known->context;
    uint32_t leaf = rks_paths_resolve(c->paths, path)->leaf;
    return known->context = leaf == RKS_NONE ? RKS_NONE : rks_context_in_scope(c, t, leaf);
}

static bool is_idle(const thread *t)
{
    const scope *inner = innermost(t);
    if (!inner) return t->is_worker;
    return inner->function == RKS_RAW_OMP_BARRIER ||
           inner->function == RKS_RAW_OMP_IMPLICIT_BARRIER ||
           inner->function == RKS_RAW_OMP_TASKWAIT || inner->function == RKS_RAW_OMP_TASKGROUP;
}

void rks_book_between_calls(converter *c, thread *t, uint64_t time)
{
    if (time <= t->booked_until) return;
    if (!is_idle(t) && !c->part.head.ended_mpi) t->unseen_ns += time - t->booked_until;
    if (!is_idle(t)) t->since_sample_ns += time - t->booked_until;
    t->booked_until = time;
}

/* Where the system hides the stack of a sleeping thread, the time goes under the last path. */
static uint32_t hidden_context(converter *c, const thread *t)
{
    if (t->last_path == 0) return RKS_NONE;
    uint32_t region = rks_intern_region(&c->table, "[off the CPU]", OTF2_PARADIGM_SAMPLING,
                                        OTF2_REGION_ROLE_WRAPPER, NULL, 0);
    uint32_t caller = rks_context_in_scope(c, t, rks_paths_resolve(c->paths, t->last_path)->own);
    return rks_paths_child(c->paths, caller, region, RKS_NONE);
}

/* A thread that sits in the system, on a futex or a socket, has no work. But where the main thread
 * is alone or a rank, that is what takes the time, unless it waits for another thread's work. */
static uint32_t mark_blocked(converter *c, const thread *t, uint32_t context, bool awaits_thread)
{
    bool is_decisive =
        t->number == 0 && !awaits_thread && (c->raw->thread_count == 1 || c->part.head.began_mpi);
    if (is_decisive || t->scopes.count > 0 ||
        rks_role_of_name(rks_paths_name(c->paths, context)) != RKS_ROLE_WORK)
        return context;
    uint32_t region = rks_intern_region(&c->table, "[blocked]", OTF2_PARADIGM_SAMPLING,
                                        OTF2_REGION_ROLE_WRAPPER, NULL, 0);
    return rks_paths_child(c->paths, context, region, RKS_NONE);
}

static void put_sample(converter *c, thread *t, uint32_t context, uint64_t time)
{
    EMIT(t, CALLING_CONTEXT_SAMPLE, time, context,
         rks_paths_distance(c->paths, t->context, context), 0);
    t->context = context;
}

void rks_emit_sample(converter *c, thread *t, const rks_raw_event *sample)
{
    bool is_off_cpu = sample->flags & RKS_RAW_OFF_CPU;
    if (sample->kind != RKS_RAW_SAMPLE || sample->flags & RKS_RAW_DETAIL) {
        rks_count_dropped(c, t, sample);
        return;
    }
    if (!is_off_cpu) c->part.head.cpu_ns += sample->ns;
    bool is_between_calls = sample->start >= t->now && !is_idle(t);
    if (is_between_calls) rks_book_between_calls(c, t, sample->start);
    uint64_t without_core = t->since_sample_ns - RKS_MIN(t->since_sample_ns, sample->ns);
    t->since_sample_ns = 0;
    if (!is_between_calls) return;
    if (!c->part.head.ended_mpi) t->unseen_ns -= sample->ns;
    uint32_t context = sample->path == 0 && is_off_cpu ? hidden_context(c, t)
                                                       : rks_sample_context(c, t, sample->path);
    if (context == RKS_NONE) return;
    if (is_off_cpu) context = mark_blocked(c, t, context, sample->flags & RKS_RAW_AWAITS_THREAD);
    if (!c->part.head.began_mpi && (!is_off_cpu || context != t->context))
        rks_note_progress(c, t, sample->start, sample->start);
    if (sample->path) t->last_path = sample->path;
    /* A moment goes to the nearest sample, so a long stretch needs one at each end. A thread that
     * loses its core gets the timer's signal only when it runs again, at the place where it stood.
     */
    uint64_t latest = RKS_MAX(t->now, c->raw->threads[t->number].start);
    uint64_t since = sample->start - RKS_MIN(latest, sample->start);
    uint64_t period = c->raw->process.sample_period_ns;
    uint64_t stood = is_off_cpu ? sample->ns : RKS_MIN(since, without_core);
    if (stood > (is_off_cpu ? 2 * period : period / 2))
        put_sample(c, t, context, sample->start - RKS_MIN(since, stood));
    put_sample(c, t, context, sample->start);
}

void rks_emit_samples(converter *c, thread *t, uint64_t time)
{
    for (const rks_raw_event *next;
         (next = stream_peek(&t->samples)) && (next->flags & RKS_RAW_DETAIL || next->start < time);
         stream_advance(c, &t->samples))
        rks_emit_sample(c, t, next);
}
