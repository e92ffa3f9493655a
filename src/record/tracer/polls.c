/* Folds the failed polls of a loop into one event for each call site.
 *
 * Reading the clock would cost more than the poll itself, so only some are timed. Their share falls
 * to one in 64 while polls follow each other closely. It is back at all of them when they do not,
 * because the span of the polls ends with the last one that was timed. */
#include "record/tracer/events.h"

enum { LONGEST_STRIDE = 64, CLOSE_NS = 20000 };

static rks_raw_event *event_of(rks_traced *thread, uint32_t site)
{
    return &thread->chunk->events[thread->final + site];
}

static uint64_t mean_ns(const struct rks_polling_site *site)
{
    return site->timed_ns / site->timed;
}

/* The polls that were not timed cannot have taken more than the rest of the span. */
static void estimate(rks_traced *thread)
{
    const rks_polling *polling = &thread->polling;
    uint64_t left = event_of(thread, 0)->end - event_of(thread, 0)->start;
    for (uint32_t i = 0; i < polling->site_count; i++) {
        rks_raw_event *event = event_of(thread, i);
        const struct rks_polling_site *site = &polling->sites[i];
        uint64_t ns = site->timed_ns + (event->count - site->timed) * mean_ns(site);
        event->ns = ns < left ? ns : left;
        left -= event->ns;
    }
}

void rks_polls_end(rks_traced *thread)
{
    estimate(thread);
    thread->polling.site_count = 0;
    rks_event_commit(thread);
}

void rks_poll_time(rks_traced *thread, rks_poll *poll)
{
    poll->path = rks_path_of_caller(thread, *poll->caller);
    poll->site = RKS_POLLING_SITES;
    for (uint32_t i = 0; i < thread->polling.site_count; i++) {
        const rks_raw_event *event = event_of(thread, i);
        if (event->path == poll->path && event->function == poll->function) poll->site = i;
    }
    poll->start = rks_now();
}

static rks_raw_event *add_site(rks_traced *thread, const rks_poll *poll)
{
    rks_polling *polling = &thread->polling;
    rks_raw_event *event;
    if (polling->site_count == 0 || polling->site_count == RKS_POLLING_SITES) {
        event = rks_event_begin(thread, poll->path, poll->function, RKS_RAW_POLLS);
        event->start = event->end = poll->start;
        polling->stride = 1;
    } else {
        event = rks_event_add(thread, poll->function, RKS_RAW_POLLS, RKS_RAW_DETAIL);
        event->path = poll->path;
    }
    polling->sites[polling->site_count++] =
        (struct rks_polling_site){(uint64_t)poll->caller->frame[1], poll->caller->sp};
    return event;
}

rks_raw_event *rks_poll_fold(rks_traced *thread, const rks_poll *poll)
{
    uint64_t now = rks_now();
    rks_polling *polling = &thread->polling;
    rks_raw_event *added = poll->site == RKS_POLLING_SITES ? add_site(thread, poll) : NULL;
    uint32_t index = added ? polling->site_count - 1 : poll->site;
    rks_raw_event *span = event_of(thread, 0);
    if (now - span->end > CLOSE_NS)
        polling->stride = 1;
    else if (!added && polling->stride < LONGEST_STRIDE)
        polling->stride *= 2;
    span->end = now;

    struct rks_polling_site *site = &polling->sites[index];
    site->untimed = polling->stride - 1;
    site->timed++;
    site->timed_ns += now - poll->start;
    event_of(thread, index)->count++;
    estimate(thread);
    rks_event_show(thread);
    return added;
}

rks_raw_event *rks_poll_succeeded(rks_traced *thread, const rks_poll *poll, rks_raw_kind kind)
{
    uint64_t now = rks_now();
    uint64_t start = poll->start;
    uint32_t path = poll->path;
    if (!start) {
        rks_raw_event *span = event_of(thread, 0);
        uint64_t usual = mean_ns(&thread->polling.sites[poll->site]);
        start = now - span->end > usual ? now - usual : span->end;
        if (start - span->end <= CLOSE_NS) span->end = start;
        path = rks_path_of_caller(thread, *poll->caller);
    }
    rks_raw_event *event = rks_event_begin(thread, path, poll->function, kind);
    event->start = start;
    event->end = now;
    return event;
}
