/* Failed tests and probes arrive folded: a span, a count and the time inside MPI.
 *
 * A loop that does nothing but poll and pause is waiting, however little of it lies inside MPI. It
 * becomes one long call. A loop that works between its polls becomes two short calls, at the ends
 * of the span, with the samples of that work between them. */
#include "record/archive/converter.h"

enum {
    /* Less than this between two polls is only the loop itself. */
    LOOP_NS = 100,
    /* A loop goes on after a pause or another fold if no more than this lies between. */
    RESUME_NS = 50000,
    MOST_TAKEN_SAMPLES = 4096,
};

static void put_call(converter *c, thread *t, const poll_loop *loop)
{
    if (loop->count > 1)
        rks_otf2_encode_attribute(&t->out, advance(t, loop->start), RKS_ATTRIBUTE_CALLS,
                                  loop->count);
    rks_emit_enter(c, t, loop->context, loop->start);
    rks_emit_leave(c, t, loop->context, loop->end);
}

void rks_polls_flush(converter *c, thread *t)
{
    if (t->polls.count > 0) put_call(c, t, &t->polls);
    t->polls.count = 0;
}

/* Whether code at `path` is the polling function itself or one of its callers. */
static bool is_in_loop(converter *c, uint32_t path, uint32_t poll_path)
{
    uint32_t function = rks_paths_resolve(c->paths, path)->function;
    return rks_paths_leads_to(c->paths, function, rks_paths_resolve(c->paths, poll_path)->own);
}

static bool goes_on(const thread *t, uint64_t start)
{
    return t->polls.count > 0 && start - RKS_MIN(start, t->polls.end) <= RESUME_NS;
}

bool rks_polls_take_sleep(converter *c, thread *t, const rks_raw_event *sleep)
{
    if (!goes_on(t, sleep->start) || !is_in_loop(c, sleep->path, t->polls.path)) return false;
    t->polls.end = sleep->end ? sleep->end : c->raw->process.end;
    t->polled_until = t->polls.end;
    return true;
}

/* Takes the samples of the span, and returns how many nanoseconds of work they show. */
static uint64_t take_samples(converter *c, thread *t, const rks_raw_event *polls, uint64_t end,
                             bool is_tight)
{
    uint64_t work = 0;
    t->taken_samples.count = 0;
    for (const rks_raw_event *next;
         t->taken_samples.count < MOST_TAKEN_SAMPLES && (next = stream_peek(&t->samples)) &&
         next->kind == RKS_RAW_SAMPLE && !(next->flags & RKS_RAW_DETAIL) && next->start < end;
         stream_advance(c, &t->samples)) {
        if (!converter_check(c, rks_array_push(&t->taken_samples, *next))) break;
        bool may_be_loop = is_tight || next->flags & RKS_RAW_OFF_CPU;
        if (next->start >= polls->start &&
            (!may_be_loop || !is_in_loop(c, next->path, polls->path)))
            work += next->ns;
    }
    return work;
}

void rks_convert_polls(converter *c, thread *t, const rks_raw_event *polls)
{
    uint64_t end = RKS_MAX(polls->end ? polls->end : c->raw->process.end, polls->start);
    poll_loop loop = {RKS_MAX(polls->count, 1), polls->start, end,
                      rks_call_context(c, t, polls->path, polls->function), polls->path};
    uint64_t inside = polls->ns;
    for (rks_raw_event other; take_detail(c, t, &other);) {
        if (other.kind != RKS_RAW_POLLS) continue;
        loop.count += other.count;
        inside += other.ns;
    }
    if (!goes_on(t, loop.start)) {
        rks_polls_flush(c, t);
        rks_emit_samples(c, t, loop.start);
    }
    t->last_poll = *polls;
    t->polled_until = end;
    t->last_path = polls->path;

    uint64_t span = end - loop.start;
    inside = RKS_MIN(inside, span);
    bool is_tight = (span - inside) / RKS_MAX(loop.count, 1) < LOOP_NS;
    uint64_t work = take_samples(c, t, polls, end, is_tight);
    bool has_evidence = span / 4 > c->raw->process.sample_period_ns;
    if (loop.count < 2 || (has_evidence ? work < span / 8 : inside >= span / 2)) {
        if (t->polls.count == 0) {
            t->polls = loop;
        } else {
            t->polls.count += loop.count;
            t->polls.end = end;
        }
        return;
    }
    rks_polls_flush(c, t);
    put_call(c, t, &(poll_loop){loop.count - 1, loop.start, loop.start + inside / 2, loop.context});
    uint64_t last = end - inside / 2;
    /* The two calls stand for all the polls, so the samples keep their order but move between. */
    double scale = span ? (double)(span - inside) / (double)span : 0;
    for (size_t at = 0; at < t->taken_samples.count; at++) {
        rks_raw_event sample = t->taken_samples.items[at];
        if (sample.start < loop.start) continue;
        sample.start =
            loop.start + inside / 2 + (uint64_t)((double)(sample.start - loop.start) * scale);
        rks_emit_sample(c, t, &sample);
    }
    rks_emit_samples(c, t, last);
    put_call(c, t, &(poll_loop){1, last, end, loop.context});
}
