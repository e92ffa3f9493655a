/* Fitting spans is scheduling on one processor: at each moment, work on the open span whose window
 * ends first. No other order gets more done. So if some seconds are left when their window ends,
 * the calls must have been made side by side, by several threads.
 *
 * Four spans of 2 s within the window from 0 to 2 s shrink to 0.5 s each. A span of 10 s within 0
 * to 100 s and one of 50 s within 20 to 70 s both fit. */
#include "analysis/io/spans.h"

#include <math.h>
#include <stdlib.h>

typedef struct open_span {
    double key; /* the smallest is on top */
    double end, left;
} open_span;

typedef RKS_ARRAY(open_span) heap;

static bool push(heap *open, open_span span)
{
    if (!rks_array_push(open, span)) return false;
    size_t at = open->count - 1;
    for (; at && open->items[(at - 1) / 2].key > span.key; at = (at - 1) / 2)
        open->items[at] = open->items[(at - 1) / 2];
    open->items[at] = span;
    return true;
}

static void pop(heap *open)
{
    open_span last = open->items[--open->count];
    size_t at = 0;
    for (size_t child; (child = 2 * at + 1) < open->count; at = child) {
        child += child + 1 < open->count && open->items[child + 1].key < open->items[child].key;
        if (last.key <= open->items[child].key) break;
        open->items[at] = open->items[child];
    }
    open->items[at] = last;
}

static int by_group_and_begin(const void *left, const void *right)
{
    const rks_io_span *a = left;
    const rks_io_span *b = right;
    if (a->group != b->group) return a->group < b->group ? -1 : 1;
    if (a->begin != b->begin) return a->begin < b->begin ? -1 : 1;
    if (a->rank != b->rank) return a->rank < b->rank ? -1 : 1;
    return (a->item > b->item) - (a->item < b->item);
}

void rks_io_sort_spans(rks_io_span *spans, size_t count)
{
    /* A log usually has its records in this order already. */
    for (size_t i = 1; i < count; i++) {
        if (by_group_and_begin(&spans[i - 1], &spans[i]) <= 0) continue;
        qsort(spans, count, sizeof *spans, by_group_and_begin);
        return;
    }
}

size_t rks_io_group_length(const rks_io_span *spans, size_t count)
{
    size_t length = 0;
    while (length < count && spans[length].group == spans[0].group)
        length++;
    return length;
}

double rks_io_span_seconds(const rks_io_span *spans, size_t count)
{
    double seconds = 0;
    for (size_t i = 0; i < count; i++)
        seconds += spans[i].seconds;
    return seconds;
}

double rks_io_covered_seconds(const rks_io_span *spans, size_t count)
{
    double covered = 0;
    double reached = -INFINITY;
    for (size_t i = 0; i < count; i++) {
        covered += fmax(0, spans[i].end - fmax(spans[i].begin, reached));
        reached = fmax(reached, spans[i].end);
    }
    return covered;
}

/* Works from the first span until none is open, and shrinks all those spans alike. Returns their
 * number, or 0 if memory is short. */
static size_t fit_busy_period(rks_io_span *spans, size_t count, heap *open)
{
    double now = spans->begin;
    double done = 0;
    size_t next = 0;
    do {
        for (; next < count && spans[next].begin <= now; next++)
            if (!push(open, (open_span){spans[next].end, spans[next].end, spans[next].seconds}))
                return 0;
        open_span *first = open->items;
        double until = fmax(now, fmin(first->end, next < count ? spans[next].begin : INFINITY));
        double worked = fmin(first->left, until - now);
        bool finished = worked == first->left;
        done += worked;
        first->left -= worked;
        now = finished ? now + worked : until;
        if (finished || now >= first->end) pop(open);
    } while (open->count);
    double factor = rks_io_ratio(done, rks_io_span_seconds(spans, next));
    for (size_t i = 0; i < next; i++)
        spans[i].seconds *= fmin(factor, 1);
    return next;
}

bool rks_io_fit_spans(rks_io_span *spans, size_t count)
{
    heap open = {0};
    for (size_t fitted = 1; count && fitted; spans += fitted, count -= fitted)
        fitted = fit_busy_period(spans, count, &open);
    free(open.items);
    return count == 0;
}

double rks_io_overlapped_seconds(const rks_io_span *spans, size_t count)
{
    heap open = {0}; /* the densest on top */
    double seconds = 0;
    double now = 0;
    for (size_t next = 0; !isnan(seconds) && (next < count || open.count);) {
        if (!open.count) now = spans[next].begin;
        for (; next < count && spans[next].begin <= now; next++) {
            const rks_io_span *span = &spans[next];
            double density = fmin(1, rks_io_ratio(span->seconds, span->end - span->begin));
            if (!push(&open, (open_span){-density, span->end})) seconds = NAN;
        }
        if (!open.count) continue;
        double until = fmin(open.items->end, next < count ? spans[next].begin : INFINITY);
        if (until > now && open.items->key < 0) seconds -= open.items->key * (until - now);
        now = fmax(now, until);
        if (now >= open.items->end) pop(&open);
    }
    free(open.items);
    return seconds;
}
