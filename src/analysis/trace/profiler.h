/* One worker's way through the calls of a location: it books each moment to a call path. */
#ifndef RKS_ANALYSIS_TRACE_PROFILER_H
#define RKS_ANALYSIS_TRACE_PROFILER_H

#include "analysis/trace/profile.h"
#include "analysis/trace/timeline.h"
#include "base/budget.h"
#include "trace/events.h"
#include "trace/scope.h"

typedef struct rks_frame {
    uint64_t enter;
    uint32_t path;
    bool resumed; /* after a task switch or by a sample, so not a call to be counted */
} rks_frame;

enum { RKS_BURST_PATHS = 4 };

/* Calls that only start requests, in a row, with their caller's time between them. Such a burst is
 * most of a typical timeline, and nobody waits in it. So each of its paths goes to the timeline
 * once, with its sum, which moves time within the burst by a few microseconds. */
typedef struct rks_burst {
    uint64_t until; /* the latest time that it may end at; 0 outside a burst */
    uint32_t count;
    uint32_t paths[RKS_BURST_PATHS];
    uint64_t ticks[RKS_BURST_PATHS];
} rks_burst;

/* Starts as {0}. A failure is kept in `failure`, and time then goes to the root. */
typedef struct rks_profiler {
    uint64_t now;
    uint32_t current;
    uint32_t depth;
    rks_scope window;            /* only its times; empty for a location out of scope */
    uint64_t paused_until;       /* the tracer has the time up to here */
    RKS_ARRAY(rks_frame) frames; /* frame 0 is the root */
    uint32_t *recent;            /* per region, its latest path */
    rks_call_tree tree;
    rks_spreader exclusive;
    rks_timeline_writer *timeline; /* or NULL */
    rks_burst burst;

    rks_context *ctx;
    const char *input;
    rks_reservation memory; /* for `tree` and `counts` */
    size_t reserved_paths;
    const rks_defs *defs;
    uint32_t paused_region;
    bool paused_is_new;

    const rks_counters *counters;
    RKS_ARRAY(uint64_t) counts;
    struct rks_reading {
        bool known;
        uint64_t time;
        uint64_t value;
    } readings[RKS_MOST_COUNTERS];

    uint32_t *final_paths; /* after rks_profile_merge(): the profile's number for each path */
    size_t final_count;
    rks_error failure;
} rks_profiler;

void rks_counters_choose(const rks_defs *defs, rks_counters *counters);

rks_status rks_profiler_open(rks_profiler *profiler, rks_context *ctx, rks_trace *trace,
                             const rks_counters *counters, rks_error *err);
/* Frees what only the finding of paths needs. */
rks_status rks_profiler_close_tree(rks_profiler *profiler, rks_error *err);
/* Frees all but `final_paths`. */
void rks_profiler_shrink(rks_profiler *profiler);
void rks_profiler_release(rks_profiler *profiler);

/* `scope` is NULL for a location outside it. */
void rks_profiler_start(rks_profiler *profiler, const rks_scope *scope, uint64_t first);

uint32_t rks_profiler_find(rks_profiler *profiler, uint32_t parent, uint32_t region);
void rks_profiler_book_pause(rks_profiler *profiler, uint64_t time);

void rks_profiler_end_burst(rks_profiler *profiler);

static inline bool rks_burst_add(rks_burst *burst, uint32_t path, uint64_t ticks)
{
    uint32_t at = 0;
    while (at < burst->count && burst->paths[at] != path)
        at++;
    if (at == RKS_BURST_PATHS) return false;
    if (at == burst->count) burst->paths[burst->count++] = path;
    burst->ticks[at] += ticks;
    return true;
}

__attribute__((always_inline)) static inline void rks_profiler_book(rks_profiler *profiler,
                                                                    uint32_t path, uint64_t time)
{
    if (time <= profiler->now) return;
    uint64_t ticks = rks_scope_overlap(&profiler->window, profiler->now, time);
    rks_call_path *sums = &profiler->tree.paths.items[path];
    sums->exclusive += ticks;
    rks_spreader_add(&profiler->exclusive, sums->region, ticks);
    if (time > profiler->burst.until ||
        !rks_burst_add(&profiler->burst, path, time - profiler->now)) {
        if (profiler->burst.until) rks_profiler_end_burst(profiler);
        if (profiler->timeline) rks_timeline_add(profiler->timeline, path, time - profiler->now);
    }
    profiler->now = time;
}

__attribute__((always_inline)) static inline void rks_profiler_advance(rks_profiler *profiler,
                                                                       uint64_t time)
{
    if (profiler->paused_until > profiler->now) rks_profiler_book_pause(profiler, time);
    rks_profiler_book(profiler, profiler->current, time);
}

/* `frames` must have room. `region` is the first of its name. */
static inline void rks_profiler_enter(rks_profiler *profiler, uint32_t region, uint64_t time,
                                      bool resumed)
{
    rks_profiler_advance(profiler, time);
    uint32_t parent = profiler->frames.items[profiler->depth].path;
    uint32_t path = profiler->recent[region];
    if (profiler->tree.paths.items[path].parent != parent)
        path = rks_profiler_find(profiler, parent, region);
    profiler->frames.items[++profiler->depth] = (rks_frame){time, path, resumed};
    profiler->current = path;
}

/* Whether something from `begin` to `end` lies in the window, not just next to it. */
static inline bool rks_window_holds(const rks_scope *window, uint64_t begin, uint64_t end)
{
    return (begin >= window->begin || end > window->begin) &&
           (end <= window->end || begin < window->end);
}

/* Returns the call that ended. */
static inline const rks_frame *rks_profiler_leave(rks_profiler *profiler, uint64_t time)
{
    rks_profiler_advance(profiler, time);
    const rks_frame *frame = &profiler->frames.items[profiler->depth--];
    profiler->tree.paths.items[frame->path].calls +=
        !frame->resumed && rks_window_holds(&profiler->window, frame->enter, time);
    profiler->current = frame[-1].path;
    return frame;
}

/* Gives the time from `time` to `until` to RKS_REGION_FLUSH or RKS_REGION_OFF. */
void rks_profiler_pause(rks_profiler *profiler, uint32_t extra_region, uint64_t time,
                        uint64_t until);
void rks_profiler_resume(rks_profiler *profiler, uint64_t time);
/* False if the event holds none of the profile's counters. */
bool rks_profiler_count(rks_profiler *profiler, uint64_t time, const struct rks_Metric *event);

/* Sums the profilers of all workers and processes into `profile`, whose counters are chosen. */
rks_status rks_profile_merge(rks_context *ctx, rks_profiler *const *profilers, size_t count,
                             rks_profile *profile, rks_error *err);

#endif
