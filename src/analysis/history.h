/* Tells how one location spent its time since any of the moments marked so far. A question costs
 * time by the call paths in its answer, and memory grows with the marks still in use, so neither
 * depends on how long ago the mark lies. */
#ifndef RKS_ANALYSIS_HISTORY_H
#define RKS_ANALYSIS_HISTORY_H

#include "base/error.h"
#include "base/map.h"

typedef struct rks_note {
    uint64_t time;
    uint64_t value;
    uint64_t stay_begin;
} rks_note;

typedef RKS_ARRAY(rks_note) rks_notes;

typedef struct rks_path_history {
    uint64_t total;
    uint64_t noted_at; /* the time of its latest total, plus 1; 0 if it has none */
    uint32_t newer;    /* neighbours in order of that */
    uint32_t older;
    rks_notes totals; /* `total` when the path first ran after a mark */
    rks_notes peaks;  /* stays that are longer than all later ones */
} rks_path_history;

typedef struct rks_history {
    rks_path_history *paths;
    size_t path_count;
    uint32_t newest;
    uint64_t latest_mark;
    size_t notes; /* made since the last clean-up, and kept by it */
    bool out_of_memory;
} rks_history;

/* A path's time since a mark, and its longest stay in that time. */
typedef struct rks_spent {
    uint32_t path;
    uint64_t ticks;
    uint64_t stay_begin;
    uint64_t stay_length;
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

bool rks_history_note_total(rks_history *history, uint32_t path, uint64_t time);

/* Adds the part from `begin` on of a stay that began at `stay_begin`. */
static inline void rks_history_add(rks_history *history, uint32_t path, uint64_t stay_begin,
                                   uint64_t begin, uint64_t length)
{
    rks_path_history *own = &history->paths[path];
    if (own->noted_at <= history->latest_mark && !rks_history_note_total(history, path, begin))
        return;
    own->total += length;
    rks_note *peaks = own->peaks.items;
    size_t count = own->peaks.count;
    while (count && peaks[count - 1].value < length)
        count--;
    if (!count || peaks[count - 1].time < history->latest_mark)
        peaks[count++] = (rks_note){begin, length, stay_begin};
    own->peaks.count = count;
}

/* Goes through the paths that ran since `mark`. Start with `*next` = `history->newest`. */
bool rks_history_since(const rks_history *history, uint64_t mark, uint32_t *next, rks_spent *spent);

/* Forgets all marks but these, which ascend. */
void rks_history_keep(rks_history *history, const uint64_t *marks, size_t count);

#endif
