/* Tells how one location spent its time since any of the moments marked so far. A question costs
 * time by the call paths in its answer, and memory grows with the marks still in use, so neither
 * depends on how long ago the mark lies. */
#ifndef RKS_ANALYSIS_TRACE_HISTORY_H
#define RKS_ANALYSIS_TRACE_HISTORY_H

#include "base/error.h"
#include "base/map.h"

typedef struct rks_stay {
    uint64_t begin;
    uint64_t length;
} rks_stay;

/* Made when a path first runs after a mark. */
typedef struct rks_note {
    uint64_t time;
    uint64_t total;   /* the path's, until then */
    uint64_t stays;   /* likewise */
    rks_stay longest; /* from here up to note `covers`; the latest note's is kept apart */
    size_t covers;
} rks_note;

typedef struct rks_path_history {
    uint64_t total;
    uint64_t stays;
    uint64_t counted;  /* the part of `total` that its user chose */
    uint64_t noted_at; /* the time of its latest note, plus 1; 0 if it has none */
    rks_stay longest;  /* since then */
    uint32_t newer;    /* neighbours in order of that time */
    uint32_t older;
    /* Not an RKS_ARRAY, whose least capacity is too much for a million paths of one note each. */
    struct {
        rks_note *items;
        uint32_t count;
        uint32_t capacity;
    } notes;
} rks_path_history;

typedef struct rks_history {
    rks_path_history *paths;
    size_t path_count;
    uint32_t newest;
    uint64_t latest_mark;
    size_t notes; /* made since the last clean-up, and kept by it */
    bool out_of_memory;
} rks_history;

/* A path's time since a mark. */
typedef struct rks_spent {
    uint32_t path;
    uint64_t ticks;
    uint64_t stays;
    size_t note;
} rks_spent;

rks_status rks_history_open(rks_history *history, size_t paths, rks_error *err);
void rks_history_release(rks_history *history);
/* Starts a location, with a mark at time 0. */
void rks_history_clear(rks_history *history);

/* Time must only move on: nothing added may end after `time`, or later begin before it. */
static inline void rks_history_mark(rks_history *history, uint64_t time)
{
    history->latest_mark = time;
}

void rks_history_note(rks_history *history, uint32_t path, uint64_t time);

/* Adds the part from `begin` on of a stay that began at `stay_begin`. */
static inline void rks_history_add(rks_history *history, uint32_t path, uint64_t stay_begin,
                                   uint64_t begin, uint64_t length)
{
    rks_path_history *own = &history->paths[path];
    if (own->noted_at <= history->latest_mark) rks_history_note(history, path, begin);
    own->total += length;
    own->stays++;
    /* Lengths are too random for a branch. */
    uint64_t longer = 0 - (uint64_t)(length > own->longest.length);
    own->longest.begin ^= (own->longest.begin ^ stay_begin) & longer;
    own->longest.length ^= (own->longest.length ^ length) & longer;
}

/* Goes through the paths that ran since `mark`. Start with `*next` = `history->newest`. */
bool rks_history_since(const rks_history *history, uint64_t mark, uint32_t *next, rks_spent *spent);
/* The longest stay in that time. */
rks_stay rks_history_longest(rks_history *history, const rks_spent *spent);

/* Forgets all marks but these, which ascend. */
void rks_history_keep(rks_history *history, const uint64_t *marks, size_t count);

#endif
