#include "analysis/io/rules.h"

#include <math.h>

/* A sync after less than this is mostly latency. */
static const double SYNC_BYTES = 16 << 20;
/* A rank with this much more than the mean has more data, rather than bad luck. */
static const double MORE_DATA = 1.25;

/* A sync takes as long as this many buffered writes, at most. */
static const double WRITES_PER_SYNC = 1000;

const rks_io_use *rks_io_posix_under(const rks_io_job *job, const rks_io_use *use)
{
    if (use->layer != RKS_IO_MPIIO) return use->layer == RKS_IO_POSIX ? use : NULL;
    const rks_io_use *posix = rks_io_use_of(job, use->file, RKS_IO_POSIX);
    if (!posix || rks_io_both(posix->sums.bytes) == 0) return NULL;
    bool lacking = rks_io_lacks_records(job, RKS_IO_POSIX) &&
                   rks_io_both(posix->sums.bytes) < 0.95 * rks_io_both(use->sums.bytes);
    return lacking ? NULL : posix;
}

/* In a collective call all ranks wait for the aggregators, and in an independent one a rank waits
 * for its own POSIX calls. So seconds of the slowest rank in POSIX are lost in MPI-IO too. Returns
 * them as a share of the record's reads or writes, and blames the aggregator. */
static double waited_for(rks_io_case *c, double posix_seconds, int side)
{
    if (posix_seconds <= 0) return 0;
    if (c->share->is_collective) c->blamed_rank = c->posix->slowest_rank;
    return rks_io_ratio(posix_seconds, fmax(c->share->seconds[side], c->use->slowest_parts[side]));
}

static bool is_mpiio_on_posix(const rks_io_case *c)
{
    return c->use->layer == RKS_IO_MPIIO && c->posix;
}

static double small_share(const rks_io_sums *sums, int side)
{
    return rks_io_ratio(sums->small_seconds[side], sums->seconds[side]);
}

static void cut_all(double cut[RKS_IO_KINDS], double share)
{
    cut[RKS_IO_READ] = cut[RKS_IO_WRITE] = cut[RKS_IO_META] = share;
}

static void slow_ost(rks_io_case *c, double cut[RKS_IO_KINDS])
{
    cut_all(cut, c->ost_excess);
}

static void slow_host(rks_io_case *c, double cut[RKS_IO_KINDS])
{
    cut_all(cut, c->host_excess);
}

double rks_io_useful_width(const rks_io_thresholds *thresholds, const rks_io_use *use)
{
    double bytes = fmax(use->sums.bytes[RKS_IO_READ], use->sums.bytes[RKS_IO_WRITE]);
    double width = fmin(use->ranks, bytes / fmax(thresholds->stripe_bytes, 1));
    return floor(fmin(exp2(floor(log2(fmax(width, 1)))), thresholds->most_stripes));
}

/* More targets or writers speed up the large calls only. */
static void widen(const rks_io_case *c, double now, double cut[RKS_IO_KINDS])
{
    double useful = rks_io_useful_width(c->thresholds, c->use);
    if (useful < 4 * now) return;
    const rks_io_sums *sums = c->posix ? &c->posix->sums : &c->use->sums;
    for (int side = 0; side < 2; side++)
        cut[side] = (1 - now / useful) * (1 - small_share(sums, side));
}

static bool has_few_stripes(const rks_io_case *c)
{
    /* Reading a small file many times does not make it large. */
    double size = c->posix ? rks_io_file_size(c->job, c->use->file) : INFINITY;
    double count = c->file->stripe_count;
    return count > 0 && size >= 4 * count * c->thresholds->stripe_bytes &&
           rks_io_useful_width(c->thresholds, c->use) >= 4 * count;
}

static void few_stripes(rks_io_case *c, double cut[RKS_IO_KINDS])
{
    if (has_few_stripes(c)) widen(c, c->file->stripe_count, cut);
}

static void one_writer(rks_io_case *c, double cut[RKS_IO_KINDS])
{
    /* The other writers may be among the ranks that the log lacks. */
    bool has_all = c->use->layer == RKS_IO_MPIIO || c->use->ranks == (double)c->job->processes ||
                   !rks_io_lacks_records(c->job, RKS_IO_POSIX);
    if (has_all && c->posix && c->posix->busiest_bytes > 0.9 * rks_io_both(c->posix->sums.bytes) &&
        !has_few_stripes(c))
        widen(c, 1, cut);
}

double rks_io_call_growth(const rks_io_job *job, uint32_t file)
{
    const rks_io_use *asked = rks_io_use_of(job, file, RKS_IO_HDF5);
    const rks_io_use *done = rks_io_use_of(job, file, RKS_IO_POSIX);
    if (!asked || !done || rks_io_both(asked->sums.calls) == 0) return 0;
    return rks_io_both(done->sums.calls) / (rks_io_both(asked->sums.calls) + asked->sums.opens);
}

/* What calls cost, as the bytes that take as long. */
static double price_of(const rks_io_case *c, const rks_io_sums *sums, double more_calls)
{
    return (rks_io_both(sums->calls) + more_calls) * c->thresholds->call_bytes +
           rks_io_both(sums->bytes);
}

/* A selection that cuts across the layout makes HDF5 move each element with its own call, or with
 * a whole chunk or sieve buffer around it. */
static void dataset_layout(rks_io_case *c, double cut[RKS_IO_KINDS])
{
    static const double CALLS_PER_OPEN = 4; /* for a dataset's header and index */
    if (c->use->layer != RKS_IO_POSIX || !rks_io_is_hdf5(c->job, c->use->file)) return;
    const rks_io_sums *done = &c->use->sums;
    const rks_io_use *hdf5 = rks_io_use_of(c->job, c->use->file, RKS_IO_HDF5);
    double needed;
    if (hdf5 && rks_io_both(hdf5->sums.calls) > 0) {
        /* Calls outside H5Dread() and H5Dwrite() are for attributes and groups. */
        if (rks_io_both(hdf5->sums.seconds) < rks_io_both(done->seconds) / 2) return;
        needed = price_of(c, &hdf5->sums, CALLS_PER_OPEN * hdf5->sums.opens);
    } else {
        /* Without HDF5's records, only writing shows it: each piece is read and written back. */
        double writes = done->calls[RKS_IO_WRITE];
        if (writes < c->thresholds->many_calls || done->switches < writes) return;
        needed = c->use->extent[RKS_IO_WRITE];
    }
    if (price_of(c, done, 0) >= RKS_IO_MANY_TIMES * needed)
        cut[RKS_IO_READ] = cut[RKS_IO_WRITE] = 1 - needed / price_of(c, done, 0);
}

static double repeated_share(const rks_io_case *c, int side)
{
    const rks_io_use *offsets = c->use->layer == RKS_IO_MPIIO ? c->posix : c->use;
    double bytes = c->use->sums.bytes[side];
    if (!offsets || c->file->is_stream || offsets->extent[side] == 0) return 0;
    if (bytes <= fmax(c->thresholds->repeat_factor, 1) * offsets->extent[side]) return 0;
    return 1 - offsets->extent[side] / bytes;
}

static void repeated_reads(rks_io_case *c, double cut[RKS_IO_KINDS])
{
    cut[RKS_IO_READ] = repeated_share(c, RKS_IO_READ);
}

bool rks_io_may_append(const rks_io_job *job, const rks_io_use *use)
{
    return !job->logs->supplement.present && use->layer == RKS_IO_POSIX &&
           !rks_io_is_hdf5(job, use->file) &&
           use->sums.bytes[RKS_IO_WRITE] <= use->sums.opens * use->extent[RKS_IO_WRITE];
}

static void repeated_writes(rks_io_case *c, double cut[RKS_IO_KINDS])
{
    /* Darshan counts from 0 each time that a file is opened to append. */
    bool appends = (rks_io_flags(c->file) & RKS_FILE_APPEND) && c->file->recorded->truncations == 0;
    if (c->use->layer != RKS_IO_STDIO && !appends)
        cut[RKS_IO_WRITE] = repeated_share(c, RKS_IO_WRITE);
}

/* With one for each write if the file was opened with O_SYNC or O_DSYNC. */
static double syncs_of(const rks_io_job *job, const rks_io_use *use)
{
    bool each_write = rks_io_flags(&job->files.items[use->file]) & (RKS_FILE_SYNC | RKS_FILE_DSYNC);
    if (use->layer == RKS_IO_STDIO) return 0;
    return fmax(use->sums.syncs, each_write ? use->sums.calls[RKS_IO_WRITE] : 0);
}

static double synced_share(const rks_io_case *c, const rks_io_use *use)
{
    double syncs = syncs_of(c->job, use);
    if (syncs < 10 * fmax(use->layer == RKS_IO_MPIIO ? use->ranks : use->movers, 1)) return 0;
    return (1 - use->sums.bytes[RKS_IO_WRITE] / syncs / SYNC_BYTES) *
           fmin(1, WRITES_PER_SYNC * syncs / fmax(use->sums.calls[RKS_IO_WRITE], 1));
}

static void frequent_syncs(rks_io_case *c, double cut[RKS_IO_KINDS])
{
    cut[RKS_IO_WRITE] = synced_share(c, c->use);
    /* MPI_File_sync() counts once for each rank, also in POSIX, and was judged above. */
    if (is_mpiio_on_posix(c) && c->use->sums.syncs == 0)
        cut[RKS_IO_WRITE] = waited_for(
            c, c->posix->slowest_parts[RKS_IO_WRITE] * synced_share(c, c->posix), RKS_IO_WRITE);
}

/* Of the slowest rank under MPI-IO. Reads that nobody asked for are another cause's. */
static double small_posix_seconds(const rks_io_case *c, int side)
{
    if (!is_mpiio_on_posix(c) || c->use->sums.calls[side] == 0) return 0;
    return c->posix->slowest_parts[side] * small_share(&c->posix->sums, side);
}

static bool goes_backwards(const rks_io_thresholds *thresholds, const rks_io_use *posix, int side)
{
    return rks_io_ratio(posix->sums.backward[side], posix->sums.calls[side]) >
           thresholds->random_share;
}

/* Whether the file has room for only a few of its calls. */
static bool stays_in_place(const rks_io_use *posix, int side)
{
    enum { FEW_PLACES = 16 };
    return posix->extent[side] <
           FEW_PLACES * rks_io_ratio(posix->sums.bytes[side], posix->sums.calls[side]);
}

bool rks_io_is_random(const rks_io_thresholds *thresholds, const rks_io_use *posix, int side)
{
    return goes_backwards(thresholds, posix, side) && !stays_in_place(posix, side);
}

/* Tiny files, or one that is opened for each line: the opens and the small calls have one cause. */
static bool is_opened_for_each_piece(const rks_io_case *c)
{
    const rks_io_sums *sums = &c->use->sums;
    double calls = rks_io_both(sums->calls);
    return c->use->layer == RKS_IO_POSIX && calls > 0 && rks_io_both(sums->small_calls) == calls &&
           fmax(calls, sums->stats) <= 4 * sums->opens;
}

/* That cause goes by the name of the part that took longer in the whole job. */
static bool opens_take_longer(const rks_io_job *job)
{
    const double *seconds = job->layer_sums[RKS_IO_POSIX].seconds;
    return seconds[RKS_IO_META] > rks_io_both(seconds);
}

static void small_requests(rks_io_case *c, double cut[RKS_IO_KINDS])
{
    if (is_opened_for_each_piece(c)) {
        if (!opens_take_longer(c->job)) cut_all(cut, 1);
        return;
    }
    for (int side = 0; side < 2; side++) {
        /* A buffer does not help a record that is written over and over. */
        if (c->use->layer == RKS_IO_POSIX && goes_backwards(c->thresholds, c->use, side) &&
            repeated_share(c, side) > 0 && stays_in_place(c->use, side))
            continue;
        cut[side] = small_share(&c->use->sums, side);
        double below = small_posix_seconds(c, side);
        if (below > cut[side] * c->use->slowest_parts[side]) cut[side] = waited_for(c, below, side);
    }
}

bool rks_io_waits_for_late_rank(const rks_io_use *mpiio, const rks_io_use *posix)
{
    return rks_io_both(mpiio->sums.collective) > 0 && mpiio->ranks > 1 &&
           fmax(mpiio->fastest_seconds, posix->slowest_seconds) <
               rks_io_all(mpiio->sums.seconds) / mpiio->ranks / 2;
}

static void inside_mpiio(rks_io_case *c, double cut[RKS_IO_KINDS])
{
    if (c->use->layer != RKS_IO_MPIIO || !c->posix) return;
    double below = c->posix->slowest_seconds - small_posix_seconds(c, RKS_IO_READ) -
                   small_posix_seconds(c, RKS_IO_WRITE);
    double inside = rks_io_all(c->left) - below;
    if (rks_io_waits_for_late_rank(c->use, c->posix)) c->blamed_rank = c->use->fastest_rank;
    cut[RKS_IO_READ] = cut[RKS_IO_WRITE] = rks_io_ratio(inside, rks_io_both(c->left));
}

/* To write around gaps, MPI-IO reads a whole range and writes it back. */
static void extra_traffic(rks_io_case *c, double cut[RKS_IO_KINDS])
{
    if (c->use->layer != RKS_IO_MPIIO || !c->posix) return;
    const rks_io_sums *asked = &c->use->sums;
    const rks_io_sums *done = &c->posix->sums;
    double extra = 0;
    for (int side = 0; side < 2; side++) {
        if (asked->calls[side] == 0)
            extra += done->seconds[side];
        else if (done->bytes[side] > asked->bytes[side])
            extra += done->seconds[side] * (1 - asked->bytes[side] / done->bytes[side]);
    }
    cut[RKS_IO_READ] = cut[RKS_IO_WRITE] = rks_io_ratio(extra, rks_io_both(done->seconds));
}

/* The part of a mean call's time that does not depend on its size. */
static double fixed_part(const rks_io_case *c, const rks_io_sums *sums, int side)
{
    double price = sums->calls[side] * c->thresholds->call_bytes;
    return rks_io_ratio(price, price + sums->bytes[side]);
}

static void independent_calls(rks_io_case *c, double cut[RKS_IO_KINDS])
{
    const rks_io_sums *sums = &c->use->sums;
    for (int side = 0; side < 2 && c->use->layer == RKS_IO_MPIIO && c->use->movers > 1; side++) {
        double independent = sums->calls[side] - sums->collective[side];
        if (independent > c->thresholds->many_calls && independent > sums->collective[side])
            cut[side] = independent / sums->calls[side] * fixed_part(c, sums, side);
    }
}

static void random_access(rks_io_case *c, double cut[RKS_IO_KINDS])
{
    for (int side = 0; side < 2 && c->posix && !c->file->is_stream; side++) {
        const rks_io_sums *sums = &c->posix->sums;
        if (!rks_io_is_random(c->thresholds, c->posix, side)) continue;
        double share = sums->backward[side] / sums->calls[side] * fixed_part(c, sums, side);
        double small = small_share(sums, side);
        /* No buffer can join small calls that jump about, unless a library chose the offsets. */
        if (c->use->layer == RKS_IO_MPIIO)
            cut[side] = waited_for(c, c->posix->slowest_parts[side] * share * (1 - small), side);
        else
            cut[side] =
                rks_io_is_hdf5(c->job, c->use->file) ? share * (1 - small) : fmax(share, small);
    }
}

/* Only writers that meet in a block take its lock from each other. */
static void misaligned(rks_io_case *c, double cut[RKS_IO_KINDS])
{
    if (!c->posix || c->posix->movers < 2) return;
    const rks_io_sums *sums = &c->posix->sums;
    double share = fmin(1, rks_io_ratio(sums->misaligned, rks_io_both(sums->calls)));
    double request = rks_io_ratio(sums->bytes[RKS_IO_WRITE], sums->calls[RKS_IO_WRITE]);
    if (share > c->thresholds->misaligned_share)
        cut[RKS_IO_WRITE] = 0.5 * share * fmin(1, rks_io_ratio(c->posix->alignment, request));
}

static void metadata(rks_io_case *c, double cut[RKS_IO_KINDS])
{
    cut[RKS_IO_META] = 1;
    if (is_opened_for_each_piece(c)) cut_all(cut, 1);
    if (!is_mpiio_on_posix(c) || !c->share->is_collective) return;
    /* What an aggregator spends on seeks and stats inside the collective calls. */
    double below = c->posix->slowest_parts[RKS_IO_META] - c->use->slowest_parts[RKS_IO_META];
    if (below > c->left[RKS_IO_META]) c->blamed_rank = c->posix->slowest_rank;
    cut[RKS_IO_READ] = cut[RKS_IO_WRITE] = rks_io_ratio(below, rks_io_both(c->left));
}

static void slow_streams(rks_io_case *c, double cut[RKS_IO_KINDS])
{
    for (int side = 0; side < 2 && c->use->layer == RKS_IO_STDIO; side++) {
        double needed = rks_io_ratio(c->use->sums.bytes[side], c->thresholds->stream_rate);
        cut[side] = rks_io_ratio(c->use->sums.seconds[side] - needed, c->use->sums.seconds[side]);
    }
}

/* All ranks take as long as the slowest aggregator, so MPI-IO's own times look even. */
static double aggregator_excess(const rks_io_case *c, bool *has_more)
{
    const rks_io_use *posix = c->posix;
    if (!is_mpiio_on_posix(c) || !c->share->is_collective || posix->movers < 2) return 0;
    double mean = rks_io_both(posix->sums.seconds) / posix->movers;
    *has_more = posix->busiest_rank == posix->slowest_rank &&
                posix->busiest_bytes > MORE_DATA * rks_io_both(posix->sums.bytes) / posix->movers;
    return 1 - mean / fmax(rks_io_both(posix->slowest_parts), mean);
}

static void level_out(rks_io_case *c, bool for_more_data, double cut[RKS_IO_KINDS])
{
    const rks_io_share *share = c->share;
    bool has_more = share->bytes > MORE_DATA * share->mean_bytes;
    double excess = 1 - rks_io_ratio(share->mean_seconds, rks_io_all(share->seconds));
    if (share->rank != RKS_NONE) {
        const rks_io_rank *rank = &c->job->ranks.items[share->rank];
        const rks_io_step *step = &c->job->steps[rank->step];
        /* Processes with a log each need not wait for each other. */
        if (step->logs == (size_t)step->processes) return;
        /* A full recorder leaves out some of each rank's files, so their sums do not compare. */
        if (c->job->modules[rks_io_layer_modules[c->use->layer]].region.incomplete) return;
        has_more = rank->bytes > MORE_DATA * c->means[rank->step].bytes;
        excess = 1 - rks_io_ratio(c->means[rank->step].left, c->rank_left);
    }
    bool aggregator_has_more = false;
    double below = aggregator_excess(c, &aggregator_has_more);
    if (excess <= c->thresholds->imbalance_share && below > fmax(excess, 0)) {
        excess = below;
        has_more = aggregator_has_more;
        c->blamed_rank = c->posix->slowest_rank;
    }
    if (has_more == for_more_data && excess > c->thresholds->imbalance_share) cut_all(cut, excess);
}

static void imbalance(rks_io_case *c, double cut[RKS_IO_KINDS])
{
    level_out(c, true, cut);
}

static void stragglers(rks_io_case *c, double cut[RKS_IO_KINDS])
{
    level_out(c, false, cut);
}

rks_io_rule *const rks_io_rules[RKS_IO_CAUSES] = {RKS_IO_RULED_CAUSES(RKS_IO_RULE_ENTRY)};
