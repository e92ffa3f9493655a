#include "analysis/trace/history.h"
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
    for (size_t path = 0; path < history->path_count; path++)
        free(history->paths[path].notes.items);
    free(history->paths);
}

void rks_history_clear(rks_history *history)
{
    for (uint32_t path = history->newest; path != RKS_NONE; path = history->paths[path].older) {
        rks_path_history *own = &history->paths[path];
        own->total = own->stays = own->counted = own->noted_at = 0;
        own->notes.count = 0;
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

static bool grow_notes(rks_path_history *own)
{
    uint32_t capacity = own->notes.capacity ? 2 * own->notes.capacity : 1;
    rks_note *notes = capacity ? realloc(own->notes.items, capacity * sizeof *notes) : NULL;
    if (!notes) return false;
    own->notes.items = notes;
    own->notes.capacity = capacity;
    return true;
}

void rks_history_note(rks_history *history, uint32_t path, uint64_t time)
{
    rks_path_history *own = &history->paths[path];
    if (own->notes.count == own->notes.capacity && !grow_notes(own)) {
        history->out_of_memory = true;
        return;
    }
    rks_note *note = &own->notes.items[own->notes.count];
    if (own->notes.count) {
        note[-1].longest.begin = own->longest.begin;
        note[-1].longest.length = own->longest.length;
    }
    note->time = time;
    note->total = own->total;
    note->stays = own->stays;
    note->covers = ++own->notes.count;
    make_newest(history, path);
    own->noted_at = time + 1;
    own->longest.length = 0;
    history->notes++;
}

/* The last note is known to be one. Most marks are recent, so the search starts from the end. */
static size_t first_since(const rks_note *notes, size_t count, uint64_t mark)
{
    size_t found = count - 1;
    size_t step = 1;
    for (; step <= found && notes[found - step].time >= mark; step *= 2)
        found -= step;
    while (step /= 2)
        found -= step <= found && notes[found - step].time >= mark ? step : 0;
    return found;
}

bool rks_history_since(const rks_history *history, uint64_t mark, uint32_t *next, rks_spent *spent)
{
    if (*next == RKS_NONE || history->paths[*next].noted_at <= mark) return false;
    const rks_path_history *own = &history->paths[*next];
    spent->path = *next;
    spent->note = first_since(own->notes.items, own->notes.count, mark);
    spent->ticks = own->total - own->notes.items[spent->note].total;
    spent->stays = own->stays - own->notes.items[spent->note].stays;
    *next = own->older;
    return true;
}

static rks_stay longer(rks_stay earlier, rks_stay later)
{
    return later.length > earlier.length ? later : earlier;
}

/* Each step doubles what a note covers, so that asking again is quick. */
rks_stay rks_history_longest(rks_history *history, const rks_spent *spent)
{
    const rks_path_history *own = &history->paths[spent->path];
    rks_note *notes = own->notes.items;
    size_t last = own->notes.count - 1;
    rks_stay longest = {0};
    for (size_t at = spent->note; at < last; at = notes[at].covers) {
        size_t next = notes[at].covers;
        if (next < last) {
            notes[at].longest = longer(notes[at].longest, notes[next].longest);
            notes[at].covers = notes[next].covers;
        }
        longest = longer(longest, notes[at].longest);
    }
    return longer(longest, own->longest);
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

/* Keeps the first note after each mark, and the latest. */
static void thin_out(rks_path_history *own, const uint64_t *marks, size_t count)
{
    rks_note *notes = own->notes.items;
    size_t kept = 0;
    size_t served = 0;
    for (size_t i = 0; i < own->notes.count; i++) {
        if ((served < count && marks[served] <= notes[i].time) || i + 1 == own->notes.count) {
            served += marks_until(marks + served, count - served, notes[i].time);
            notes[kept] = notes[i];
            notes[kept].covers = kept + 1;
            kept++;
        } else if (kept) {
            notes[kept - 1].longest = longer(notes[kept - 1].longest, notes[i].longest);
        }
    }
    own->notes.count = (uint32_t)kept;
}

void rks_history_keep(rks_history *history, const uint64_t *marks, size_t count)
{
    history->notes = 0;
    for (uint32_t path = history->newest; path != RKS_NONE; path = history->paths[path].older) {
        thin_out(&history->paths[path], marks, count);
        history->notes += history->paths[path].notes.count;
    }
}
