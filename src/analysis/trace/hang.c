#include "analysis/trace/hang.h"

#include "analysis/trace/hang_threads.h"
#include "base/text.h"
#include <signal.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_EVIDENCE = 6, MOST_ROWS = 200, TERMINAL_ROWS = 8 };

/* A rank that was last seen this long before the others had ended by itself. */
static const double ENDED_BEFORE_S = 3;

/* One waiter does not wait for itself, but several alike may wait for each other. */
static rks_words whom(const rks_telling *t, const rks_last_thread *thread, bool are_many)
{
    rks_words words = {""};
    for (size_t is_any = 0; is_any < 2; is_any++) {
        size_t size;
        size_t count = 0;
        const uint64_t *members = rks_last_group(t->defs, thread->awaited[is_any], &size);
        for (size_t at = 0; at < RKS_MIN(size, t->defs->location_count); at++) {
            uint32_t rank =
                members[at] == RKS_NONE ? RKS_NONE : t->defs->locations[members[at]].rank;
            if (rank != RKS_NONE && (size == 1 || are_many || !is_any || rank != thread->rank))
                t->ranks[count++] = rank;
        }
        count = rks_settle_ranks(t, count);
        if (count > 0)
            rks_words_add(&words, "%s%s%s", *words.text ? ", and " : "",
                          is_any && count > 1 ? "one of " : "",
                          rks_ranks_words(t->ranks, count).text);
    }
    return words;
}

static bool is_gone(const rks_telling *t, const rks_last_thread *thread)
{
    return thread->state == RKS_LAST_ENDED ||
           (!t->is_running && thread->seen_s + ENDED_BEFORE_S < t->end_s);
}

static int by_place(const void *left, const void *right)
{
    const rks_last_thread *a = *(const rks_last_thread *const *)left;
    const rks_last_thread *b = *(const rks_last_thread *const *)right;
    const uint32_t ours[] = {a->state, a->context, a->awaited[0], a->awaited[1], a->location};
    const uint32_t theirs[] = {b->state, b->context, b->awaited[0], b->awaited[1], b->location};
    for (size_t at = 0; at < RKS_COUNT(ours); at++)
        if (ours[at] != theirs[at]) return ours[at] < theirs[at] ? -1 : 1;
    return 0;
}

/* How many of the chosen threads from `first` on are in one state at one place. */
static size_t alike(const rks_telling *t, size_t first, bool with_partners)
{
    const rks_last_thread *a = t->chosen[first];
    size_t at = first + 1;
    while (at < t->count && t->chosen[at]->state == a->state &&
           t->chosen[at]->context == a->context &&
           (!with_partners || memcmp(t->chosen[at]->awaited, a->awaited, sizeof a->awaited) == 0))
        at++;
    return at - first;
}

/* One line for each kind of the chosen threads, up to `room`. Returns the room that is left. */
static size_t tell_waits(rks_telling *t, rks_node *finding, size_t room)
{
    qsort((void *)t->chosen, t->count, sizeof(rks_last_thread *), by_place);
    size_t at = 0;
    for (size_t count; at < t->count && room > 0; at += count, room--) {
        const rks_last_thread *thread = t->chosen[at];
        count = alike(t, at, true);
        rks_words waiters = rks_who(t, t->chosen + at, count);
        rks_finding_evidence(finding, "%s %s%s for %s in %s, for %s.", waiters.text,
                             thread->state == RKS_LAST_POLLING ? "poll" : "wait",
                             count == 1 ? "s" : "", whom(t, thread, count > 1).text,
                             rks_context_place(t->defs, thread->context).text,
                             rks_seconds(thread->lasted_s).text);
    }
    if (at < t->count)
        rks_finding_evidence(finding, "%s more wait likewise.",
                             rks_count((double)(t->count - at)).text);
    return room;
}

static bool is_deadlocked(const rks_telling *t, const rks_last_thread *thread)
{
    return t->graph.fates[thread->rank] == RKS_RANK_DEADLOCKED;
}

static bool is_behind_deadlock(const rks_telling *t, const rks_last_thread *thread)
{
    return t->graph.fates[thread->rank] == RKS_RANK_BEHIND_DEADLOCK;
}

static const char *deadlock_advice(const rks_telling *t)
{
    for (size_t at = 0; at < t->count; at++) {
        uint32_t context = t->chosen[at]->context;
        uint32_t region = context == RKS_NONE ? RKS_NONE : t->defs->contexts[context].region;
        if (region != RKS_NONE && t->defs->regions[region].role == RKS_ROLE_MPI_FINALIZE)
            return "A rank reached MPI_Finalize while others still needed it. Look in the job's "
                   "output for an error or exception on that rank, and check that all ranks leave "
                   "their loops after the same number of steps.";
    }
    return "Check that every rank makes the same collective calls in the same order, and that tags "
           "and peers agree. Where ranks send to each other or receive from each other first, use "
           "MPI_Sendrecv, or post MPI_Irecv beforehand. End a window's lock or epoch before "
           "waiting for a rank that needs it.";
}

static bool tell_deadlock(rks_telling *t)
{
    double seconds = rks_choose(t, is_behind_deadlock);
    seconds += rks_choose(t, is_deadlocked);
    /* A loop of polls may end for a reason that we do not see, such as a time limit of its own. */
    bool is_certain = true;
    for (size_t at = 0; at < t->count; at++) {
        if (t->chosen[at]->state != RKS_LAST_POLLING) continue;
        if (!rks_last_is_overdue(t->chosen[at])) return false;
        is_certain = false;
    }
    if (t->count == 0) return false;
    rks_words ranks = rks_who(t, t->chosen, t->count);
    rks_node *finding = rks_report_finding(
        t->report,
        &(rks_finding){"deadlock", is_certain ? RKS_LEVEL_HIGH : RKS_LEVEL_WARN, seconds,
                       deadlock_advice(t), .leads = true},
        "%s %s %s; rank %u is in %s.", ranks.text, t->count == 1 ? "is" : "are",
        is_certain ? "deadlocked" : "probably deadlocked, in part by polling", t->chosen[0]->rank,
        rks_context_place(t->defs, t->chosen[0]->context).text);
    rks_point_at_chosen(t, finding);
    size_t room = tell_waits(t, finding, MOST_EVIDENCE);
    rks_choose(t, is_behind_deadlock);
    tell_waits(t, finding, RKS_MAX(room, 1));
    return true;
}

static bool is_waiting(const rks_telling *t, const rks_last_thread *thread)
{
    return rks_last_awaits(thread) && !is_gone(t, thread);
}

static bool holds_others_up(const rks_telling *t, const rks_last_thread *thread)
{
    return t->graph.is_awaited[thread->rank] &&
           (is_gone(t, thread) || (!rks_last_awaits(thread) && rks_last_is_overdue(thread)));
}

/* A rank may compute for as long as it likes while nobody waits for it. A process without MPI is
 * overdue only while it does not run. */
static bool stands_still(const rks_telling *t, const rks_last_thread *thread)
{
    return rks_last_is_overdue(thread) && !rks_last_awaits(thread) &&
           (thread->state != RKS_LAST_WORKING || t->defs->mpi_rank_count == 0);
}

static bool may_go_on(const rks_telling *t, const rks_last_thread *thread)
{
    return thread->state != RKS_LAST_ENDED && !stands_still(t, thread) &&
           !(rks_last_awaits(thread) && rks_last_is_overdue(thread));
}

static rks_words plight_of(const rks_telling *t, const rks_last_thread *thread, bool are_many)
{
    rks_words words = {""};
    const char *has = !t->is_running ? "had" : are_many ? "have" : "has";
    rks_figure lasted = rks_seconds(thread->lasted_s);
    rks_words place = rks_context_place(t->defs, thread->context);
    if (is_gone(t, thread))
        rks_words_add(&words, "ended after %s", rks_seconds(thread->seen_s).text);
    else if (thread->state == RKS_LAST_WORKING && t->defs->mpi_rank_count > 0)
        rks_words_add(&words, "%s made no MPI call for %s, last seen in %s", has, lasted.text,
                      place.text);
    else
        rks_words_add(&words, "%s been %s %s for %s", has,
                      thread->state == RKS_LAST_POLLING ? "polling with" : "in", place.text,
                      lasted.text);
    return words;
}

static bool tell_stall(rks_telling *t)
{
    double seconds = rks_choose(t, is_waiting);
    size_t waiting = rks_ranks_of(t, t->chosen, t->count);
    rks_choose(t, holds_others_up);
    if (t->count == 0) {
        rks_choose(t, may_go_on);
        if (t->count > 0) return false;
        seconds += rks_choose(t, stands_still);
        if (t->count == 0) return false;
    }
    const rks_last_thread *first = t->chosen[0];
    if (rks_has_left(t, first) && is_gone(t, first)) return false;
    size_t count = alike(t, 0, false);
    rks_words summary =
        t->defs->rank_count > 1 ? rks_who(t, t->chosen, count) : (rks_words){"The program"};
    rks_words_add(&summary, " %s", plight_of(t, first, rks_ranks_of(t, t->chosen, count) > 1).text);
    if (waiting > 0)
        rks_words_add(&summary, ", while %s %s", rks_count((double)waiting).text,
                      waiting == 1 ? "other rank waited" : "other ranks waited");
    const char *advice =
        is_gone(t, first)
            ? "Look in the job's output for why it ended before the others."
            : "Look at that line for a loop that does not end, or for a file, lock or "
              "input that is waited for. If the step is only long, give the job more "
              "time or share the work.";
    rks_node *finding = rks_report_finding(
        t->report, &(rks_finding){"stalled", RKS_LEVEL_HIGH, seconds, advice, .leads = true}, "%s.",
        summary.text);
    rks_point_at_chosen(t, finding);
    for (size_t at = 0, room = MOST_EVIDENCE / 2; at < t->count && room > 0; at += count, room--) {
        count = alike(t, at, false);
        if (t->chosen[at]->context == RKS_NONE) continue;
        rks_words label = {""};
        if (t->defs->rank_count > 1)
            label = rks_who(t, t->chosen + at, count);
        else
            rks_words_add(&label, "Thread %u", t->defs->locations[t->chosen[at]->location].thread);
        rks_finding_evidence(finding, "%s: %s", label.text,
                             rks_context_stack(t->defs, t->chosen[at]->context).text);
    }
    if (first->longest_s > 0 && !is_gone(t, first))
        rks_finding_evidence(finding, "Before that, its longest such stretch took %s.",
                             rks_seconds(first->longest_s).text);
    rks_choose(t, is_waiting);
    tell_waits(t, finding, MOST_EVIDENCE / 2);
    return true;
}

/* A hang explains why ranks were ended from outside, or gave up. A crash explains a stall. */
static void tell_fate(rks_telling *t)
{
    bool crashed = rks_tell_crash(t, rks_has_crashed);
    if (tell_deadlock(t) || crashed) return;
    if (!tell_stall(t)) rks_tell_crash(t, rks_has_left);
}

static const char *const state_names[] = {[RKS_LAST_ENDED] = "ended",
                                          [RKS_LAST_WORKING] = "outside MPI",
                                          [RKS_LAST_BLOCKED] = "in MPI",
                                          [RKS_LAST_POLLING] = "polling"};

static void show_states(rks_telling *t)
{
    static const rks_column columns[] = {{"Ranks", RKS_UNIT_TEXT},
                                         {"State", RKS_UNIT_TEXT},
                                         {"For at least", RKS_UNIT_SECONDS},
                                         {"Call path", RKS_UNIT_TEXT},
                                         {0}};
    rks_node *section =
        rks_report_section(t->report, "last_states",
                           t->is_running ? "Where the job is now" : "Where the job was last");
    rks_node *table = rks_section_table(section, "", columns, TERMINAL_ROWS);
    rks_node *list = rks_put_list(rks_report_data(t->report), "last_states");
    rks_choose(t, NULL);
    qsort((void *)t->chosen, t->count, sizeof(rks_last_thread *), by_place);
    size_t rows = 0;
    for (size_t at = 0, count; at < t->count; at += count) {
        const rks_last_thread *thread = t->chosen[at];
        count = alike(t, at, false);
        double least = thread->lasted_s;
        for (size_t other = at; other < at + count; other++)
            least = RKS_MIN(least, t->chosen[other]->lasted_s);
        size_t ranks = rks_ranks_of(t, t->chosen + at, count);
        rks_node *entry = rks_put_object(list, NULL);
        rks_node *members = rks_put_list(entry, "ranks");
        for (size_t i = 0; i < ranks; i++)
            rks_put_integer(members, NULL, t->ranks[i]);
        rks_put_text(entry, "state", state_names[thread->state]);
        rks_put_number(entry, "for_s", least);
        rks_put_context(entry, t->defs, thread->context);
        if (rows++ >= MOST_ROWS) continue;
        rks_words names = rks_ranks_words(t->ranks, ranks);
        rks_cell_text(table, strchr(names.text, ' ') + 1);
        rks_cell_text(table, state_names[thread->state]);
        rks_cell(table, least);
        rks_cell_text(table, thread->state == RKS_LAST_ENDED
                                 ? ""
                                 : rks_context_stack(t->defs, thread->context).text);
    }
    rks_section_cut(section, &(rks_cut){RKS_CUT_OMITTED, (double)RKS_MIN(rows, MOST_ROWS),
                                        (double)rows, "places", "--json has all"});
}

static rks_status tell(rks_telling *t, rks_error *err)
{
    RKS_TRY(rks_hang_graph_read(t->defs, &t->graph, err));
    if (t->graph.threads.count == 0) return RKS_OK;
    t->chosen = (const rks_last_thread **)calloc(t->graph.threads.count, sizeof(rks_last_thread *));
    t->ranks = calloc(t->defs->location_count, sizeof *t->ranks);
    if (!t->chosen || !t->ranks) return rks_fail_memory(err);
    for (size_t at = 0; at < t->graph.threads.count; at++) {
        t->end_s = RKS_MAX(t->end_s, t->graph.threads.items[at].seen_s);
        t->has_survivor |= t->graph.threads.items[at].signal != SIGKILL;
    }
    tell_fate(t);
    show_states(t);
    return RKS_OK;
}

rks_status rks_report_hang(const rks_defs *defs, rks_report *report, rks_error *err)
{
    const char *condition = rks_defs_property(defs, RKS_PROPERTY_UNFINISHED);
    if (!*condition) return RKS_OK;
    rks_telling t = {defs, report, .is_running = strcmp(condition, "running") == 0};
    rks_put_text(rks_report_data(report), "unfinished", t.is_running ? "running" : "killed");
    rks_status status = tell(&t, err);
    rks_finding crash;
    rks_fact_text(rks_report_headline(report), "Job",
                  t.is_running                                 ? "still running"
                  : rks_report_find(report, "crashed", &crash) ? "ended early"
                                                               : "killed");
    rks_hang_graph_release(&t.graph);
    free((void *)t.chosen);
    free(t.ranks);
    return status;
}

bool rks_report_has_hang(const rks_report *report)
{
    rks_finding found;
    return (rks_report_find(report, "crashed", &found) && found.level == RKS_LEVEL_HIGH) ||
           rks_report_find(report, "deadlock", &found) ||
           rks_report_find(report, "stalled", &found);
}
