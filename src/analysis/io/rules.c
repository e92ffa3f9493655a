#include "analysis/io/rules.h"

#include <math.h>

const rks_io_cause_info rks_io_causes[RKS_IO_CAUSES] = {
    [RKS_IO_SLOW_OST] = {"slow_ost", "A slow storage target", "system", "measured",
                         "the slow files' time minus that of the median file of the same kind",
                         "POSIX_F_*_TIME, LUSTRE_OST_ID"},
    [RKS_IO_SLOW_HOST] = {"slow_host", "A slow compute node", "system", "measured",
                          "its ranks' time minus that of the median rank with as much data",
                          "F_*_TIME, host names of DXT or APMPI"},
    [RKS_IO_FEW_STRIPES] = {"few_stripes", "A large shared file on few storage targets", "settings",
                            "upper bound",
                            "read and write time x (1 - stripe count / useful stripe count)",
                            "LUSTRE_COMP_STRIPE_COUNT, POSIX_SLOWEST_RANK_BYTES"},
    [RKS_IO_ONE_WRITER] = {"one_writer", "One rank moves a shared file's data", "settings",
                           "upper bound", "read and write time x (1 - 1 / useful number of ranks)",
                           "POSIX_SLOWEST_RANK_BYTES, POSIX_BYTES_*"},
    [RKS_IO_REPEATED_READS] = {"repeated_reads", "The same bytes read again", "code", "estimated",
                               "read time x (1 - file length / bytes read)",
                               "BYTES_READ, MAX_BYTE_READ"},
    [RKS_IO_FREQUENT_SYNCS] = {"frequent_syncs", "Frequent syncs", "code", "upper bound",
                               "write time x (1 - bytes per sync / 16 MiB)",
                               "POSIX_FSYNCS, POSIX_FDSYNCS, MPIIO_SYNCS"},
    [RKS_IO_SMALL_REQUESTS] = {"small_requests", "Small requests", "code", "estimated",
                               "the small calls' part of the read and write time, from their "
                               "number, their size and the slowest call",
                               "SIZE_READ_*, SIZE_WRITE_*, F_MAX_*_TIME, MAX_*_TIME_SIZE"},
    [RKS_IO_INSIDE_MPIIO] = {"inside_mpiio", "Waiting and exchange inside MPI-IO", "settings",
                             "upper bound", "MPI-IO time minus the slowest rank's POSIX time",
                             "MPIIO_F_*_TIME, POSIX_F_*_TIME"},
    [RKS_IO_EXTRA_TRAFFIC] = {"extra_traffic", "MPI-IO moves more than was asked for", "settings",
                              "estimated", "POSIX time x (1 - MPI-IO bytes / POSIX bytes)",
                              "MPIIO_BYTES_*, POSIX_BYTES_*, POSIX_READS"},
    [RKS_IO_REPEATED_WRITES] = {"repeated_writes", "The same bytes written again", "code",
                                "estimated", "write time x (1 - file length / bytes written)",
                                "BYTES_WRITTEN, MAX_BYTE_WRITTEN"},
    [RKS_IO_INDEPENDENT_CALLS] = {"independent_calls", "No collective calls on a shared file",
                                  "code", "estimated",
                                  "read and write time x the part that is a fixed price per call",
                                  "MPIIO_INDEP_*, MPIIO_COLL_*"},
    [RKS_IO_RANDOM_ACCESS] = {"random_access", "Access out of order", "code", "estimated",
                              "time x share of calls out of order x the part that is a fixed "
                              "price per call",
                              "POSIX_SEQ_READS, POSIX_SEQ_WRITES"},
    [RKS_IO_MISALIGNED] = {"misaligned", "Writes across block boundaries of a shared file", "code",
                           "estimated",
                           "half the write time x share misaligned x block size / request size",
                           "POSIX_FILE_NOT_ALIGNED, POSIX_FILE_ALIGNMENT"},
    [RKS_IO_METADATA] = {"metadata", "Opening, closing and looking up files", "code", "upper bound",
                         "all the metadata time", "F_META_TIME, OPENS, STATS, SEEKS"},
    [RKS_IO_SLOW_STREAMS] = {"slow_streams", "Slow C streams (STDIO)", "code", "upper bound",
                             "read and write time minus what the bytes need at the stream rate",
                             "STDIO_F_*_TIME, STDIO_BYTES_*, STDIO_FLUSHES"},
    [RKS_IO_IMBALANCE] = {"imbalance", "Some ranks have more data", "code", "upper bound",
                          "the slowest rank's time minus the mean",
                          "F_SLOWEST_RANK_TIME, SLOWEST_RANK_BYTES"},
    [RKS_IO_STRAGGLERS] = {"stragglers", "Some ranks are slower with the same data", "system",
                           "upper bound", "the slowest rank's time minus the mean",
                           "F_SLOWEST_RANK_TIME, SLOWEST_RANK_BYTES"},
    [RKS_IO_INSIDE_LIBRARY] = {"inside_library", "Time inside HDF5 or PnetCDF", "settings",
                               "upper bound", "the library's time minus that of the layer under it",
                               "H5F_F_META_TIME, H5D_F_*_TIME, PNETCDF_*_TIME"},
};

/* A sync after less than this is mostly latency. */
static const double SYNC_BYTES = 16 << 20;
/* A rank with this much more than the mean has more data, rather than bad luck. */
static const double MORE_DATA = 1.25;

static void cut_all(double cut[RKS_IO_KINDS], double share)
{
    cut[RKS_IO_READ] = cut[RKS_IO_WRITE] = cut[RKS_IO_META] = share;
}

static void slow_ost(const rks_io_case *c, double cut[RKS_IO_KINDS])
{
    cut_all(cut, c->ost_excess);
}

static void slow_host(const rks_io_case *c, double cut[RKS_IO_KINDS])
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
        cut[side] =
            (1 - now / useful) * (1 - rks_io_ratio(sums->small_seconds[side], sums->seconds[side]));
}

static bool has_few_stripes(const rks_io_case *c)
{
    /* Reading a small file many times does not make it large. */
    double size = c->posix ? rks_io_file_size(c->job, c->use->file) : INFINITY;
    double count = c->file->stripe_count;
    return count > 0 && size >= 4 * count * c->thresholds->stripe_bytes &&
           rks_io_useful_width(c->thresholds, c->use) >= 4 * count;
}

static void few_stripes(const rks_io_case *c, double cut[RKS_IO_KINDS])
{
    if (has_few_stripes(c)) widen(c, c->file->stripe_count, cut);
}

static void one_writer(const rks_io_case *c, double cut[RKS_IO_KINDS])
{
    if (c->posix && c->posix->busiest_bytes > 0.9 * rks_io_both(c->posix->sums.bytes) &&
        !has_few_stripes(c))
        widen(c, 1, cut);
}

static double repeated_share(const rks_io_case *c, int side)
{
    const rks_io_use *offsets = c->use->layer == RKS_IO_MPIIO ? c->posix : c->use;
    double bytes = c->use->sums.bytes[side];
    if (!offsets || c->file->is_stream || offsets->extent[side] == 0) return 0;
    if (bytes <= fmax(c->thresholds->repeat_factor, 1) * offsets->extent[side]) return 0;
    return 1 - offsets->extent[side] / bytes;
}

static void repeated_reads(const rks_io_case *c, double cut[RKS_IO_KINDS])
{
    cut[RKS_IO_READ] = repeated_share(c, RKS_IO_READ);
}

static void repeated_writes(const rks_io_case *c, double cut[RKS_IO_KINDS])
{
    /* Streams that append start counting at 0 each time. */
    if (c->use->layer != RKS_IO_STDIO) cut[RKS_IO_WRITE] = repeated_share(c, RKS_IO_WRITE);
}

static void frequent_syncs(const rks_io_case *c, double cut[RKS_IO_KINDS])
{
    const rks_io_sums *sums = &c->use->sums;
    if (c->use->layer == RKS_IO_STDIO || sums->syncs < 10 * c->use->ranks) return;
    cut[RKS_IO_WRITE] = 1 - sums->bytes[RKS_IO_WRITE] / sums->syncs / SYNC_BYTES;
}

static void small_requests(const rks_io_case *c, double cut[RKS_IO_KINDS])
{
    for (int side = 0; side < 2; side++)
        cut[side] = rks_io_ratio(c->use->sums.small_seconds[side], c->use->sums.seconds[side]);
}

static void inside_mpiio(const rks_io_case *c, double cut[RKS_IO_KINDS])
{
    if (c->use->layer != RKS_IO_MPIIO || !c->posix) return;
    double inside = rks_io_all(c->left) - c->posix->slowest_seconds;
    cut[RKS_IO_READ] = cut[RKS_IO_WRITE] = rks_io_ratio(inside, rks_io_both(c->left));
}

/* To write around gaps, MPI-IO reads a whole range and writes it back. */
static void extra_traffic(const rks_io_case *c, double cut[RKS_IO_KINDS])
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

static void independent_calls(const rks_io_case *c, double cut[RKS_IO_KINDS])
{
    const rks_io_sums *sums = &c->use->sums;
    for (int side = 0; side < 2 && c->use->layer == RKS_IO_MPIIO && c->use->movers > 1; side++) {
        double independent = sums->calls[side] - sums->collective[side];
        if (independent > c->thresholds->many_calls && independent > sums->collective[side])
            cut[side] = independent / sums->calls[side] * fixed_part(c, sums, side);
    }
}

static void random_access(const rks_io_case *c, double cut[RKS_IO_KINDS])
{
    for (int side = 0; side < 2 && c->posix && !c->file->is_stream; side++) {
        const rks_io_sums *sums = &c->posix->sums;
        double share = rks_io_ratio(sums->backward[side], sums->calls[side]);
        if (share > c->thresholds->random_share) cut[side] = share * fixed_part(c, sums, side);
    }
}

/* Only writers that meet in a block take its lock from each other. */
static void misaligned(const rks_io_case *c, double cut[RKS_IO_KINDS])
{
    if (!c->posix || c->posix->movers < 2) return;
    const rks_io_sums *sums = &c->posix->sums;
    double share = fmin(1, rks_io_ratio(sums->misaligned, rks_io_both(sums->calls)));
    double request = rks_io_ratio(sums->bytes[RKS_IO_WRITE], sums->calls[RKS_IO_WRITE]);
    if (share > c->thresholds->misaligned_share)
        cut[RKS_IO_WRITE] = 0.5 * share * fmin(1, rks_io_ratio(c->posix->alignment, request));
}

static void metadata(const rks_io_case *c, double cut[RKS_IO_KINDS])
{
    (void)c;
    cut[RKS_IO_META] = 1;
}

static void slow_streams(const rks_io_case *c, double cut[RKS_IO_KINDS])
{
    for (int side = 0; side < 2 && c->use->layer == RKS_IO_STDIO; side++) {
        double needed = rks_io_ratio(c->use->sums.bytes[side], c->thresholds->stream_rate);
        cut[side] = rks_io_ratio(c->use->sums.seconds[side] - needed, c->use->sums.seconds[side]);
    }
}

static void level_out(const rks_io_case *c, bool for_more_data, double cut[RKS_IO_KINDS])
{
    const rks_io_share *share = c->share;
    bool has_more = share->bytes > MORE_DATA * share->mean_bytes;
    double excess = 1 - rks_io_ratio(share->mean_seconds, rks_io_all(share->seconds));
    if (share->rank != RKS_NONE) {
        const rks_io_rank *rank = &c->job->ranks.items[share->rank];
        const rks_io_step *step = &c->job->steps[rank->step];
        /* Processes with a log each need not wait for each other. */
        if (step->logs == (size_t)step->processes) return;
        has_more = rank->bytes > MORE_DATA * c->means[rank->step].bytes;
        excess = 1 - rks_io_ratio(c->means[rank->step].left, c->rank_left);
    }
    if (has_more == for_more_data && excess > c->thresholds->imbalance_share) cut_all(cut, excess);
}

static void imbalance(const rks_io_case *c, double cut[RKS_IO_KINDS])
{
    level_out(c, true, cut);
}

static void stragglers(const rks_io_case *c, double cut[RKS_IO_KINDS])
{
    level_out(c, false, cut);
}

rks_io_rule *const rks_io_rules[RKS_IO_CAUSES] = {RKS_IO_RULED_CAUSES(RKS_IO_CAUSE_FUNCTION)};
