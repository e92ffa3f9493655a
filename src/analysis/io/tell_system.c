/* In words: the causes that lie in the system, or in how the work is spread over it. */
#include "analysis/io/tell.h"

#include <inttypes.h>

static const char *places(const rks_io_subject *s, const rks_io_blame *culprits, bool hosts)
{
    const char *list = "";
    for (size_t i = 0; i < culprits->listed; i++) {
        int64_t which = culprits->worst[i].which;
        list = SAY("%s%s%s", list, i ? ", " : "",
                   hosts ? s->job->hosts.texts.items[which] : SAY("%" PRId64, which));
    }
    if (culprits->count == culprits->listed) return list;
    return SAY("%s and %zu more", list, culprits->count - culprits->listed);
}

rks_io_story rks_io_tell_slow_ost(const rks_io_subject *s)
{
    const rks_io_outliers *osts = &s->page->diagnosis->osts;
    const char *list = places(s, &osts->culprits, false);
    bool one = osts->culprits.count == 1;
    return (rks_io_story){
        SAY("OST %s, %s of the file system's storage targets, %s slow. The %s on %s take %s to %s "
            "each; the other %s, of equal size, at most %s.",
            list, one ? "one" : "some", one ? "is" : "are", COUNTED(s->finding->uses.count, "file"),
            one ? "it" : "them", TIME(s->finding->least_seconds), TIME(s->finding->most_seconds),
            rks_count((double)osts->others).text, TIME(osts->others_seconds)),
        SAY("This is the system, not your code. Tell the administrators: OST %s of %s, during job "
            "%" PRId64 ". Until it is mended, create files on other OSTs.",
            list, s->file->mount, s->job->id),
        SAY("lfs getstripe %s    # shows each file's OSTs\n"
            "lfs setstripe -o LIST FILE    # creates FILE on the OSTs that you list",
            rks_io_shell_word(s, true))};
}

rks_io_story rks_io_tell_slow_host(const rks_io_subject *s)
{
    const rks_io_outliers *hosts = &s->page->diagnosis->hosts;
    const char *list = places(s, &hosts->culprits, true);
    return (rks_io_story){
        SAY("I/O is slow on %s. The %s there take up to %s; the other %s, with as much data, at "
            "most %s.",
            list, COUNTED(s->finding->ranks.count, "rank"), TIME(hosts->culprits.worst[0].seconds),
            rks_count((double)hosts->others).text, TIME(hosts->others_seconds)),
        "This is the system, not your code. Tell the administrators, and keep the next job off "
        "that node.",
        "sbatch --exclude=NODE job.sh"};
}

static bool has_one_mover(const rks_io_use *posix)
{
    return posix && posix->busiest_bytes > 0.9 * rks_io_both(posix->sums.bytes);
}

static const char *lone_mover(const rks_io_subject *s, const char *about_file)
{
    double bytes = rks_io_both(s->posix->sums.bytes);
    return SAY("Rank %" PRId64 " %s %s %s of %s%s in %s, for %s.", s->posix->busiest_rank,
               s->posix->sums.bytes[RKS_IO_READ] == 0 ? "writes" : "moves",
               s->posix->busiest_bytes == bytes ? "all" : "practically all", SIZE(bytes),
               s->file->name, about_file, TIME(s->posix->slowest_seconds),
               COUNTED(s->use->ranks, "rank"));
}

rks_io_story rks_io_tell_few_stripes(const rks_io_subject *s)
{
    double width = rks_io_useful_width(s->thresholds, s->use);
    uint32_t count = s->file->stripe_count;
    rks_io_story story = {
        has_one_mover(s->posix) ? lone_mover(s, SAY(", which has stripe count %" PRIu32 ",", count))
                                : SAY("%s move %s through %s, which has stripe count %" PRIu32 ".",
                                      COUNTED(s->use->ranks, "rank"),
                                      SIZE(rks_io_both(s->use->sums.bytes)), s->file->name, count),
        SAY("Spread the file over %.0f storage targets: set the stripe count on its folder, then "
            "create the file anew. An existing file keeps its layout.",
            width),
        SAY("lfs setstripe -c %.0f %s", width, rks_io_shell_word(s, true))};
    story.evidence[0] = SAY("The stripe count is the number of storage targets (OSTs) that hold a "
                            "file.%s",
                            s->use->layer == RKS_IO_MPIIO
                                ? " MPI-IO picks as many ranks to do the work, and the others wait."
                                : "");
    return story;
}

rks_io_story rks_io_tell_one_writer(const rks_io_subject *s)
{
    double width = rks_io_useful_width(s->thresholds, s->use);
    if (rks_io_both(s->use->sums.collective) > 0)
        return (rks_io_story){lone_mover(s, ""),
                              SAY("The collective calls go through one aggregator. Ask for %.0f, "
                                  "and at most a few on each node.",
                                  width),
                              rks_io_hint_example(s, "cb_nodes", SAY("%.0f", width))};
    return (rks_io_story){
        lone_mover(s, ""),
        SAY("Let each rank %s its own part, in one collective call.", rks_io_verbs[s->side]),
        rks_io_collective_example(s, s->side)};
}

static int64_t worst_rank(const rks_io_subject *s)
{
    return s->finding->ranks.listed ? s->finding->ranks.worst[0].which : s->use->slowest_rank;
}

/* Whether the blamed rank is slow in POSIX while all wait for it in MPI-IO. */
static bool is_aggregator(const rks_io_subject *s)
{
    return rks_io_both(s->use->sums.collective) > 0 && s->posix &&
           s->posix->movers < s->use->ranks && s->posix->slowest_rank == worst_rank(s);
}

rks_io_story rks_io_tell_imbalance(const rks_io_subject *s)
{
    if (is_aggregator(s))
        return (rks_io_story){
            SAY("Rank %" PRId64 " has more data than the other aggregators, and so keeps all ranks "
                "waiting %s longer.",
                worst_rank(s), TIME(s->finding->seconds)),
            "MPI-IO divides each call's range of the file evenly among the aggregators. Leave no "
            "large gaps in that range."};
    return (rks_io_story){
        SAY("Rank %" PRId64 " has more data than the mean rank, and so takes %s longer.",
            worst_rank(s), TIME(s->finding->seconds)),
        rks_io_both(s->use->sums.collective) > 0 || s->use->layer == RKS_IO_STDIO
            ? "Divide the data more evenly among the ranks."
            : "Divide the data evenly among the ranks; collective calls do that for you."};
}

rks_io_story rks_io_tell_stragglers(const rks_io_subject *s)
{
    return (rks_io_story){
        SAY("Rank %" PRId64 " takes %s longer than the mean %s, with no more data.", worst_rank(s),
            TIME(s->finding->seconds), is_aggregator(s) ? "aggregator" : "rank"),
        "Ranks compete for storage, with each other and with other jobs. Run again: if the same "
        "ranks are slow, tell the administrators.",
        "rankscope diff FIRST.darshan SECOND.darshan"};
}

rks_io_story rks_io_tell_taking_turns(const rks_io_subject *s)
{
    static const char *const sources[] = {[RKS_IO_FROM_TIMESTAMPS] = "The records' timestamps show",
                                          [RKS_IO_FROM_HEATMAP] = "The heat map shows",
                                          [RKS_IO_FROM_TRACE] = "The trace shows",
                                          [RKS_IO_FROM_RECORDER] = "The recorder's clock shows"};
    const rks_io_turns *turns = &s->job->turns;
    bool shared = s->use->ranks > 1;
    rks_io_story story = {
        SAY("%s take turns: they %s %s one after another, which takes %s, while none needs more "
            "than %s.",
            COUNTED(turns->ranks, "rank"), rks_io_verbs[s->side], rks_io_files_text(s),
            TIME(turns->total_seconds), TIME(turns->longest_seconds)),
        shared
            ? SAY("Let all ranks %s at once, each at its own offset.", rks_io_verbs[s->side])
            : SAY("Each rank has its own file, so remove the barriers or the token, and let them "
                  "%s at once.",
                  rks_io_verbs[s->side]),
        shared ? rks_io_collective_example(s, s->side) : NULL};
    rks_io_add_evidence(
        &story, SAY("%s that each starts as the one before it stops.", sources[turns->source]));
    return story;
}
