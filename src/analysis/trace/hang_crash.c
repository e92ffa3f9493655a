/* The finding `crashed`: which rank ended the job, how, and where it was. */
#include "analysis/trace/hang_threads.h"

#include "base/text.h"
#include <signal.h>
#include <stdlib.h>

/* The signals that a process brings upon itself. */
static const struct fault {
    int signal;
    const char *name;
    const char *advice;
} faults[] = {
    {SIGSEGV, "SIGSEGV",
     "It used memory that it does not own, or ran out of stack. Run it with "
     "-fsanitize=address or -fcheck=bounds, or open its core file."},
    {SIGBUS, "SIGBUS", "Check for a mapped file that was cut short, and whether /dev/shm is full."},
    {SIGFPE, "SIGFPE", "Look there for a division by zero or a floating-point trap."},
    {SIGILL, "SIGILL", "Check that the program was built for this node's processor."},
    {SIGABRT, "SIGABRT",
     "Look in the job's output for a failed assertion or an uncaught exception."},
    {SIGTRAP, "SIGTRAP", "Look in the job's output for a failed check."},
    {SIGXFSZ, "SIGXFSZ", "A file grew past the limit; see ulimit -f."},
};

static const struct fault *fault_of(const rks_last_thread *thread)
{
    for (size_t at = 0; at < RKS_COUNT(faults); at++)
        if (faults[at].signal == thread->signal) return &faults[at];
    return NULL;
}

bool rks_has_crashed(const rks_telling *t, const rks_last_thread *thread)
{
    (void)t;
    return fault_of(thread) || thread->has_aborted;
}

/* SIGKILL counts only if some rank ended in another way. Otherwise the whole job was killed. */
bool rks_has_left(const rks_telling *t, const rks_last_thread *thread)
{
    return thread->exit_status || (thread->signal == SIGKILL && t->has_survivor);
}

static int by_end(const void *left, const void *right)
{
    const rks_last_thread *a = *(const rks_last_thread *const *)left;
    const rks_last_thread *b = *(const rks_last_thread *const *)right;
    if (a->seen_s != b->seen_s) return a->seen_s < b->seen_s ? -1 : 1;
    return (a > b) - (a < b);
}

/* Keeps the first of the chosen threads to end, and those that ended in the same way and place. */
static void keep_first_to_end(rks_telling *t)
{
    qsort((void *)t->chosen, t->count, sizeof(rks_last_thread *), by_end);
    const rks_last_thread *first = t->chosen[0];
    size_t kept = 1;
    for (size_t at = 1; at < t->count; at++)
        if (t->chosen[at]->signal == first->signal && t->chosen[at]->context == first->context &&
            t->chosen[at]->exit_status == first->exit_status)
            t->chosen[kept++] = t->chosen[at];
    t->count = kept;
}

bool rks_tell_crash(rks_telling *t, rks_choice_fn *has_ended)
{
    rks_choose(t, has_ended);
    if (t->count == 0) return false;
    keep_first_to_end(t);
    const rks_last_thread *first = t->chosen[0];
    const struct fault *fault = fault_of(first);
    const char *advice = fault ? fault->advice : "Look in the job's output for why it ended.";
    bool is_in_call = first->state == RKS_LAST_BLOCKED;
    rks_words summary =
        t->defs->rank_count > 1 ? rks_who(t, t->chosen, t->count) : (rks_words){"The program"};
    if (fault) {
        rks_words_add(&summary, " crashed with %s", fault->name);
    } else if (first->has_aborted) {
        rks_words_add(&summary, " aborted the job");
    } else if (first->signal) {
        rks_words_add(&summary, " died of SIGKILL");
        advice = "If nobody sent that signal, the node ran out of memory: see dmesg or the batch "
                 "system's log.";
    } else {
        rks_words_add(&summary, " exited with status %d and without MPI_Finalize",
                      first->exit_status - 1);
    }
    rks_words_add(&summary, " after %s", rks_seconds(first->seen_s).text);
    if (first->context != RKS_NONE)
        rks_words_add(&summary, ", %sin %s", is_in_call ? "" : "last seen ",
                      rks_context_place(t->defs, first->context).text);
    bool is_harmless =
        first->exit_status == 1 && rks_ranks_of(t, t->chosen, t->count) == t->defs->rank_count;
    rks_node *finding = rks_report_finding(
        t->report,
        &(rks_finding){
            "crashed", is_harmless ? RKS_LEVEL_INFO : RKS_LEVEL_HIGH,
            .advice = is_harmless ? "Call MPI_Finalize, or the launcher may end slower ranks early."
                                  : advice,
            .leads = !is_harmless},
        "%s.", summary.text);
    rks_point_at_chosen(t, finding);
    if (first->context == RKS_NONE) return true;
    rks_finding_evidence(finding, "Call path: %s", rks_context_stack(t->defs, first->context).text);
    if (!is_in_call)
        rks_finding_evidence(
            finding, "That is its last sample or call, so it may have got a little further.");
    return true;
}
