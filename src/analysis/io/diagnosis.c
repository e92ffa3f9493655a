#include "analysis/io/diagnosis.h"

#include "analysis/io/clock.h"
#include "analysis/io/outliers.h"
#include "analysis/io/rules.h"
#include <math.h>
#include <string.h>

/* A file or rank is blamed if it loses at least this share of what the worst one does. */
static const double BLAMED_SHARE = 0.01;
/* Of `negligible_seconds`: below this, nothing is worth a reader's time. */
static const double LISTED_PART = 0.1;

typedef struct ledger {
    const rks_io_job *job;
    const rks_io_thresholds *thresholds;
    double (*left)[RKS_IO_KINDS]; /* by share */
    double *ost_excess, *host_excess;
    rks_io_clock clock;  /* of what is left */
    rks_io_means *means; /* by step */
    /* What the current cause takes. */
    double *use_cut; /* the most from one rank */
    rks_io_clock cut;
} ledger;

void rks_io_blame_add(rks_io_blame *blame, int64_t which, double seconds)
{
    blame->count++;
    size_t at = blame->listed;
    if (blame->listed < RKS_IO_BLAMED) blame->listed++;
    for (; at > 0 && blame->worst[at - 1].seconds < seconds; at--)
        if (at < RKS_IO_BLAMED) blame->worst[at] = blame->worst[at - 1];
    if (at < RKS_IO_BLAMED) blame->worst[at] = (struct rks_io_culprit){which, seconds};
}

static bool may_lack_ranks(const rks_io_job *job)
{
    return rks_io_lacks_records(job, RKS_IO_POSIX) || rks_io_lacks_records(job, RKS_IO_STDIO);
}

static void find_means(ledger *book, rks_io_mean of)
{
    const rks_io_job *job = book->job;
    memset(book->means, 0, job->step_count * sizeof *book->means);
    for (size_t r = 0; r < job->ranks.count; r++) {
        const rks_io_rank *rank = &job->ranks.items[r];
        rks_io_means *means = &book->means[rank->step];
        means->left += book->clock.own[r];
        means->bytes += rank->bytes;
        means->active += rank->bytes > 0;
    }
    for (uint32_t step = 0; step < job->step_count; step++) {
        rks_io_means *means = &book->means[step];
        double active = fmax(fmax(means->active, job->steps[step].sharers), 1);
        /* A rank without records is idle only if the log is whole. */
        double processes = may_lack_ranks(job) ? active : (double)job->steps[step].processes;
        means->left /= of == RKS_IO_MEAN_OF_ACTIVE ? active : processes;
        means->bytes /= processes;
    }
}

/* Spares a pass over the records for a cause that the log cannot show. */
static bool is_possible(const rks_io_job *job, rks_io_cause cause)
{
    switch (rks_io_causes[cause].needs) {
    case RKS_IO_NEEDS_LUSTRE:
    case RKS_IO_NEEDS_LIKE_FILES: return job->modules[RKS_DARSHAN_LUSTRE].region.readable;
    case RKS_IO_NEEDS_HOSTS: return job->hosts.texts.count > 0;
    case RKS_IO_NEEDS_MPIIO: return job->modules[RKS_DARSHAN_MPIIO].records > 0;
    default: return !rks_io_causes[cause].mean || job->processes > 1;
    }
}

/* Returns whether the cause took anything. */
static bool apply(ledger *book, rks_io_cause cause, rks_io_finding *finding)
{
    const rks_io_job *job = book->job;
    rks_io_case c = {job, book->thresholds, .means = book->means};
    if (rks_io_causes[cause].mean) find_means(book, rks_io_causes[cause].mean);
    double worst_shared = 0;
    int64_t worst_rank = 0;
    bool any = false;
    for (size_t i = 0; i < job->shares.count; i++) {
        double *left = book->left[i];
        if (rks_io_all(left) == 0) continue;
        c.share = &job->shares.items[i];
        c.use = &job->uses.items[c.share->use];
        c.posix = rks_io_posix_under(job, c.use);
        c.file = &job->files.items[c.use->file];
        c.left = left;
        c.ost_excess = book->ost_excess[c.use->file];
        bool shared = c.share->rank == RKS_NONE;
        c.host_excess = shared ? 0 : book->host_excess[c.share->rank];
        c.rank_left = shared ? 0 : book->clock.own[c.share->rank];
        double cut[RKS_IO_KINDS] = {0};
        c.blamed_rank = c.share->number;
        rks_io_rules[cause](&c, cut);
        if (cut[RKS_IO_READ] <= 0 && cut[RKS_IO_WRITE] <= 0 && cut[RKS_IO_META] <= 0) continue;
        double taken = 0;
        for (int kind = 0; kind < RKS_IO_KINDS; kind++) {
            double part = cut[kind] > 0 ? left[kind] * RKS_MIN(cut[kind], 1) : 0;
            left[kind] -= part;
            finding->kinds[kind] += part;
            taken += part;
        }
        if (taken == 0) continue;
        any = true;
        book->use_cut[c.share->use] = RKS_MAX(book->use_cut[c.share->use], taken);
        bool elsewhere = c.blamed_rank != c.share->number;
        if (!elsewhere) rks_io_clock_add(&book->cut, c.share, taken);
        if ((shared || elsewhere) && taken > worst_shared) {
            worst_shared = taken;
            worst_rank = c.blamed_rank;
        }
    }
    if (worst_shared > 0) {
        uint32_t known = rks_map_get(&job->rank_index, (uint64_t)worst_rank);
        if (known != RKS_NONE)
            book->cut.own[known] += worst_shared;
        else if (worst_shared >= BLAMED_SHARE * rks_io_clock_read(&book->cut))
            rks_io_blame_add(&finding->ranks, worst_rank, worst_shared);
    }
    return any;
}

static void blame_use(const rks_io_job *job, size_t index, double seconds, rks_io_finding *finding)
{
    const rks_io_use *use = &job->uses.items[index];
    const rks_io_use *posix = rks_io_posix_under(job, use);
    rks_io_blame_add(&finding->uses, (int64_t)index, seconds);
    rks_io_sums_add(&finding->outer, &use->sums);
    if (posix) rks_io_sums_add(&finding->posix, &posix->sums);
    for (int side = 0; side < 2; side++)
        finding->extent[side] += (posix ? posix : use)->extent[side];
    const rks_supplement_file *recorded = job->files.items[use->file].recorded;
    for (int call = 0; recorded && call < RKS_SUPPLEMENT_CALLS; call++) {
        finding->other_calls[call].count += recorded->calls[call].count;
        finding->other_calls[call].seconds += recorded->calls[call].seconds;
    }
    bool first = finding->uses.count == 1;
    finding->least_seconds = fmin(first ? INFINITY : finding->least_seconds, use->slowest_seconds);
    finding->most_seconds = fmax(finding->most_seconds, use->slowest_seconds);
    finding->begin = fmin(first ? INFINITY : finding->begin, use->begin);
    finding->end = fmax(finding->end, use->end);
}

/* Books the cuts, and clears them for the next cause. */
static void book_cuts(ledger *book, rks_io_finding *finding)
{
    const rks_io_job *job = book->job;
    double before = rks_io_clock_read(&book->clock);
    rks_io_clock_reset(&book->clock);
    for (size_t i = 0; i < job->shares.count; i++)
        rks_io_clock_add(&book->clock, &job->shares.items[i], rks_io_all(book->left[i]));
    finding->seconds = fmax(0, before - rks_io_clock_read(&book->clock));

    double worst = 0;
    double sum = 0;
    double count = 0;
    for (size_t i = 0; i < job->uses.count; i++) {
        worst = RKS_MAX(worst, book->use_cut[i]);
        sum += book->use_cut[i];
        count += book->use_cut[i] > 0;
    }
    /* Very many files can each lose little beside the worst, and most of the time together. */
    double least = fmin(BLAMED_SHARE * worst, 10 * BLAMED_SHARE * sum / count);
    for (size_t i = 0; i < job->uses.count; i++) {
        if (book->use_cut[i] > least) blame_use(job, i, book->use_cut[i], finding);
        book->use_cut[i] = 0;
    }
    for (size_t r = 0; r < job->ranks.count; r++)
        if (book->cut.own[r] > least)
            rks_io_blame_add(&finding->ranks, job->ranks.items[r].number, book->cut.own[r]);
    rks_io_clock_reset(&book->cut);
}

static void inside_library(const rks_io_job *job, rks_io_diagnosis *diagnosis)
{
    rks_io_finding *finding = &diagnosis->findings[RKS_IO_INSIDE_LIBRARY];
    finding->seconds = job->outer_seconds[RKS_IO_HDF5] + job->outer_seconds[RKS_IO_PNETCDF];
    for (size_t i = 0; i < job->uses.count; i++) {
        const rks_io_use *use = &job->uses.items[i];
        if (use->layer < RKS_IO_MPIIO && job->outer_seconds[use->layer] > 0)
            blame_use(job, i, rks_io_all(use->sums.seconds) / use->ranks, finding);
    }
    if (finding->uses.count == 0) return;
    /* HDF5 also needs time of its own to make the many calls that these causes are about. */
    static const rks_io_cause roots[] = {RKS_IO_DATASET_LAYOUT, RKS_IO_SMALL_REQUESTS};
    uint32_t file = job->uses.items[finding->uses.worst[0].which].file;
    for (size_t i = 0; i < RKS_COUNT(roots); i++) {
        rks_io_finding *root = &diagnosis->findings[roots[i]];
        if (root->uses.count == 0 || job->uses.items[root->uses.worst[0].which].file != file ||
            root->seconds < (job->io_seconds - finding->seconds) / 2 ||
            rks_io_call_growth(job, file) < RKS_IO_MANY_TIMES)
            continue;
        root->seconds += finding->seconds;
        *finding = (rks_io_finding){0};
        return;
    }
}

static void taking_turns(const rks_io_job *job, rks_io_diagnosis *diagnosis)
{
    rks_io_finding *finding = &diagnosis->findings[RKS_IO_TAKING_TURNS];
    finding->seconds = job->turns.seconds;
    if (finding->seconds == 0) return;
    const rks_io_use *one = &job->uses.items[job->turns.use];
    for (size_t i = 0; i < job->uses.count; i++) {
        const rks_io_use *use = &job->uses.items[i];
        if (use->layer == one->layer &&
            job->files.items[use->file].pattern == job->files.items[one->file].pattern)
            blame_use(job, i, use->slowest_seconds, finding);
    }
    finding->begin = job->turns.window.begin;
    finding->end = job->turns.window.end;
}

/* The kernel counts unseen bytes, but not their time, so they are taken to be slow. A mapping may
 * never be touched, and so weighs less. */
static bool unseen_matters(const rks_io_job *job, const rks_io_thresholds *thresholds)
{
    static const double UNSEEN_WEIGHT = 10;
    const rks_io_unseen *unseen = &job->unseen;
    if (!job->logs->supplement.present) return unseen->mapped_files > 0;
    double bytes = UNSEEN_WEIGHT * unseen->bytes +
                   (unseen->causes & RKS_UNSEEN_MAPPED ? unseen->mapped_bytes : 0);
    return (unseen->causes & RKS_UNSEEN_RING) ||
           (bytes > 0 && bytes >= thresholds->slow_rate * rks_io_notable_seconds(thresholds, job));
}

static void weigh_evidence(const rks_io_job *job, const rks_io_thresholds *thresholds,
                           rks_io_diagnosis *diagnosis)
{
    double notable = rks_io_notable_seconds(thresholds, job);
    double excluded = job->unseen.excluded_seconds;
    bool lacks_records = false;
    for (rks_io_layer layer = RKS_IO_MPIIO; layer < RKS_IO_LAYERS; layer++)
        lacks_records |= rks_io_lacks_records(job, layer);
    diagnosis->seems_negligible = job->io_seconds < notable;
    diagnosis->has_unseen = unseen_matters(job, thresholds);
    diagnosis->has_excluded = excluded >= fmax(notable / 2, job->io_seconds / 10) &&
                              job->io_seconds + excluded >= notable;
    diagnosis->doubt = job->damaged              ? RKS_IO_DOUBT_DAMAGED
                       : lacks_records           ? RKS_IO_DOUBT_PARTIAL
                       : diagnosis->has_unseen   ? RKS_IO_DOUBT_UNSEEN
                       : diagnosis->has_excluded ? RKS_IO_DOUBT_EXCLUDED
                       : job->turns.possible_seconds > 0 && job->most_seconds >= notable
                           ? RKS_IO_DOUBT_TURNS
                           : RKS_IO_NO_DOUBT;
    diagnosis->negligible = diagnosis->seems_negligible && !diagnosis->doubt;
}

static void grade(const rks_io_job *job, const rks_io_thresholds *thresholds, bool negligible,
                  rks_io_finding *finding)
{
    double seconds = finding->seconds;
    /* Even a short test run tells of a habit of very many calls, or one that takes most of it. */
    double share = seconds / job->run_time;
    double very_many = (share >= thresholds->high_share ? 10 : 100) * thresholds->many_calls;
    bool matters = job->io_seconds >= thresholds->negligible_seconds || share > 0.5 ||
                   rks_io_both(finding->outer.calls) > very_many;
    finding->listed = matters && seconds > 0 && finding->uses.count > 0 &&
                      seconds >= LISTED_PART * thresholds->negligible_seconds &&
                      seconds >= thresholds->listed_share * job->io_seconds;
    finding->level = RKS_LEVEL_INFO;
    if (negligible) return;
    if (isnan(share) || share >= thresholds->warn_share) finding->level = RKS_LEVEL_WARN;
    if (share >= thresholds->high_share && seconds >= thresholds->negligible_seconds)
        finding->level = RKS_LEVEL_HIGH;
}

static rks_status open_ledger(ledger *book, rks_arena *arena, rks_io_diagnosis *diagnosis,
                              rks_error *err)
{
    const rks_io_job *job = book->job;
    size_t ranks = job->ranks.count;
    double *room = rks_arena_alloc(
        arena, RKS_IO_KINDS * job->shares.count + job->files.count + job->uses.count + ranks + 1,
        sizeof *room);
    book->means = rks_arena_alloc(arena, job->step_count, sizeof *book->means);
    if (!room || !book->means || !rks_io_clock_open(job, arena, &book->clock) ||
        !rks_io_clock_open(job, arena, &book->cut))
        return rks_fail_memory(err);
    book->host_excess = room;
    book->ost_excess = book->host_excess + ranks;
    book->use_cut = book->ost_excess + job->files.count;
    book->left = (double(*)[RKS_IO_KINDS])(book->use_cut + job->uses.count);
    for (size_t i = 0; i < job->shares.count; i++) {
        const rks_io_share *share = &job->shares.items[i];
        if (!job->uses.items[share->use].outermost) continue;
        memcpy(book->left[i], share->seconds, sizeof share->seconds);
        rks_io_clock_add(&book->clock, share, rks_io_all(share->seconds));
    }
    double factor = book->thresholds->slow_factor;
    RKS_TRY(rks_io_find_slow_osts(job, factor, book->ost_excess, &diagnosis->osts, err));
    return rks_io_find_slow_hosts(job, factor, book->host_excess, &diagnosis->hosts, err);
}

rks_status rks_io_diagnose(const rks_io_job *job, const rks_io_thresholds *thresholds,
                           rks_io_diagnosis *diagnosis, rks_error *err)
{
    static void (*const job_rules[RKS_IO_CAUSES])(const rks_io_job *, rks_io_diagnosis *) = {
        RKS_IO_JOB_CAUSES(RKS_IO_RULE_ENTRY)};
    memset(diagnosis, 0, sizeof *diagnosis);
    diagnosis->io_share = job->io_seconds / job->run_time;
    weigh_evidence(job, thresholds, diagnosis);
    rks_arena arena = {0};
    ledger book = {job, thresholds};
    rks_status status = open_ledger(&book, &arena, diagnosis, err);
    for (rks_io_cause cause = 0; cause < RKS_IO_CAUSES && status == RKS_OK; cause++) {
        rks_io_finding *finding = &diagnosis->findings[cause];
        if (job_rules[cause])
            job_rules[cause](job, diagnosis);
        else if (is_possible(job, cause) && apply(&book, cause, finding))
            book_cuts(&book, finding);
    }
    for (rks_io_cause cause = 0; cause < RKS_IO_CAUSES; cause++) {
        rks_io_finding *finding = &diagnosis->findings[cause];
        grade(job, thresholds, diagnosis->seems_negligible, finding);
        if (cause == RKS_IO_REPEATED_WRITES && finding->level == RKS_LEVEL_HIGH &&
            rks_io_may_append(job, &job->uses.items[finding->uses.worst[0].which]))
            finding->level = RKS_LEVEL_WARN;
        if (finding->listed) diagnosis->lost_seconds += finding->seconds;
    }
    rks_arena_release(&arena);
    return status;
}

rks_io_cause rks_io_main_cause(const rks_io_diagnosis *diagnosis)
{
    rks_io_cause worst = RKS_IO_CAUSES;
    for (rks_io_cause cause = 0; cause < RKS_IO_CAUSES; cause++)
        if (diagnosis->findings[cause].listed &&
            (worst == RKS_IO_CAUSES ||
             diagnosis->findings[cause].seconds > diagnosis->findings[worst].seconds))
            worst = cause;
    return worst;
}
