#include "analysis/history.h"
#include <stdlib.h>

rks_status rks_history_open(rks_history *history, size_t paths, rks_error *err)
{
    *history = (rks_history){.paths = calloc(paths, sizeof *history->paths), .newest = RKS_NONE};
    if (!history->paths) return rks_fail_memory(err);
    history->path_count = paths;
    return RKS_OK;
}

void rks_history_release(rks_history *history)
{
    for (size_t path = 0; path < history->path_count; path++) {
        free(history->paths[path].totals.items);
        free(history->paths[path].peaks.items);
    }
    free(history->paths);
}

void rks_history_clear(rks_history *history)
{
    for (uint32_t path = history->newest; path != RKS_NONE; path = history->paths[path].older) {
        rks_path_history *own = &history->paths[path];
        own->total = own->noted_at = 0;
        own->totals.count = own->peaks.count = 0;
    }
    history->newest = RKS_NONE;
    history->latest_mark = history->notes = 0;
}

static void make_newest(rks_history *history, uint32_t path)
{
    rks_path_history *own = &history->paths[path];
    if (history->newest == path) return;
    if (own->noted_at) {
        history->paths[own->newer].older = own->older;
        if (own->older != RKS_NONE) history->paths[own->older].newer = own->newer;
    }
    own->older = history->newest;
    if (own->older != RKS_NONE) history->paths[own->older].newer = path;
    history->newest = path;
}

/* Also makes room for the one peak that the time up to the next mark can add. */
bool rks_history_note_total(rks_history *history, uint32_t path, uint64_t time)
{
    rks_path_history *own = &history->paths[path];
    if (!rks_array_reserve(&own->peaks, 1) ||
        !rks_array_push(&own->totals, (rks_note){.time = time, .value = own->total})) {
        history->out_of_memory = true;
        return false;
    }
    make_newest(history, path);
    own->noted_at = time + 1;
    history->notes++;
    return true;
}

/* The last note is known to be one. Most marks are recent, so the search starts from the end. */
static const rks_note *first_since(const rks_notes *notes, uint64_t mark)
{
    size_t found = notes->count - 1;
    size_t step = 1;
    for (; step <= found && notes->items[found - step].time >= mark; step *= 2)
        found -= step;
    while (step /= 2)
        if (step <= found && notes->items[found - step].time >= mark) found -= step;
    return &notes->items[found];
}

bool rks_history_since(const rks_history *history, uint64_t mark, uint32_t *next, rks_spent *spent)
{
    if (*next == RKS_NONE || history->paths[*next].noted_at <= mark) return false;
    const rks_path_history *own = &history->paths[*next];
    const rks_note *peak = first_since(&own->peaks, mark);
    *spent = (rks_spent){.path = *next,
                         .ticks = own->total - first_since(&own->totals, mark)->value,
                         .stay_begin = peak->stay_begin,
                         .stay_length = peak->value};
    *next = own->older;
    return true;
}

/* How many of the ascending marks are at or before `time`. */
static size_t marks_until(const uint64_t *marks, size_t count, uint64_t time)
{
    size_t low = 0;
    while (low < count) {
        size_t middle = low + (count - low) / 2;
        if (marks[middle] <= time)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

/* Keeps the first note after each mark. */
static void thin_out(rks_notes *notes, const uint64_t *marks, size_t count)
{
    size_t kept = 0;
    size_t served = 0;
    for (size_t i = 0; i < notes->count && served < count; i++) {
        if (marks[served] > notes->items[i].time) continue;
        served += marks_until(marks + served, count - served, notes->items[i].time);
        notes->items[kept++] = notes->items[i];
    }
    notes->count = kept;
}

void rks_history_keep(rks_history *history, const uint64_t *marks, size_t count)
{
    history->notes = 0;
    for (uint32_t path = history->newest; path != RKS_NONE; path = history->paths[path].older) {
        rks_path_history *own = &history->paths[path];
        thin_out(&own->totals, marks, count);
        thin_out(&own->peaks, marks, count);
        history->notes += own->totals.count + 1;
    }
}
