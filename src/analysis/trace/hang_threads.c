#include "analysis/trace/hang_threads.h"

#include <stdlib.h>

static int ascending(const void *left, const void *right)
{
    uint32_t a = *(const uint32_t *)left;
    uint32_t b = *(const uint32_t *)right;
    return (a > b) - (a < b);
}

size_t rks_settle_ranks(const rks_telling *t, size_t count)
{
    qsort(t->ranks, count, sizeof *t->ranks, ascending);
    size_t kept = 0;
    for (size_t at = 0; at < count; at++)
        if (kept == 0 || t->ranks[at] != t->ranks[kept - 1]) t->ranks[kept++] = t->ranks[at];
    return kept;
}

size_t rks_ranks_of(const rks_telling *t, const rks_last_thread *const *threads, size_t count)
{
    for (size_t at = 0; at < count; at++)
        t->ranks[at] = threads[at]->rank;
    return rks_settle_ranks(t, count);
}

rks_words rks_who(const rks_telling *t, const rks_last_thread *const *threads, size_t count)
{
    rks_words words = rks_ranks_words(t->ranks, rks_ranks_of(t, threads, count));
    words.text[0] = 'R';
    return words;
}

double rks_choose(rks_telling *t, rks_choice_fn *fits)
{
    double seconds = 0;
    t->count = 0;
    for (size_t at = 0; at < t->graph.threads.count; at++) {
        const rks_last_thread *thread = &t->graph.threads.items[at];
        if (fits && !fits(t, thread)) continue;
        t->chosen[t->count++] = thread;
        seconds += thread->lasted_s;
    }
    return seconds;
}

void rks_point_at_chosen(const rks_telling *t, rks_node *finding)
{
    const rks_last_thread *first = t->chosen[0];
    rks_finding_moment(finding, first->seen_s - first->lasted_s,
                       first->lasted_s > 0 ? first->seen_s : t->end_s, first->rank);
    rks_put_context(finding, t->defs, first->context);
    rks_node *list = rks_put_list(finding, "ranks");
    for (size_t at = 0, count = rks_ranks_of(t, t->chosen, t->count); at < count; at++)
        rks_put_integer(list, NULL, t->ranks[at]);
}
