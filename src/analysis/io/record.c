#include "analysis/io/record.h"

#include <math.h>
#include <string.h>

/* The largest request of each size bin. */
static const double bin_limits[RKS_IO_BINS] = {100,     1024,     10240,     102400,  1 << 20,
                                               4 << 20, 10 << 20, 100 << 20, 1 << 30, INFINITY};

/* Far beyond any job, and small enough that sums stay finite. */
static const double LONGEST_TIME = 1e15;

rks_io_layer rks_io_layer_of(rks_darshan_module module)
{
    if (module == RKS_DARSHAN_H5F) return RKS_IO_HDF5;
    if (module == RKS_DARSHAN_PNETCDF_FILE) return RKS_IO_PNETCDF;
    rks_io_layer layer = 0;
    while (layer < RKS_IO_LAYERS && rks_io_layer_modules[layer] != module)
        layer++;
    return layer;
}

static double count_at(const rks_darshan_record *record, int index)
{
    return record->ints[index] > 0 ? (double)record->ints[index] : 0;
}

static double time_at(const rks_darshan_record *record, int index)
{
    double seconds = record->floats[index];
    return seconds > 0 && seconds < LONGEST_TIME ? seconds : 0;
}

static bool is_impossible(const rks_darshan_record *record, int index)
{
    return record->floats[index] != time_at(record, index) && record->floats[index] != -1;
}

/* The most common sizes often account for all the large calls or all the small ones. */
static double small_bytes(const rks_darshan_roles *roles, const rks_darshan_record *record,
                          const rks_io_sums *sums, int side, int small_bins)
{
    double large_calls = sums->calls[side] - sums->small_calls[side];
    if (large_calls <= 0) return sums->bytes[side];
    double known_calls = 0;
    double known_bytes = 0;
    for (int i = 0; i < 4 && sums->bytes[!side] == 0; i++) {
        double size = count_at(record, roles->top_accesses + i * roles->top_width);
        double count = count_at(record, roles->top_accesses + 4 * roles->top_width + i);
        if (size <= bin_limits[small_bins - 1]) continue;
        known_calls += count;
        known_bytes += count * size;
    }
    if (known_calls == large_calls && known_bytes <= sums->bytes[side])
        return sums->bytes[side] - known_bytes;
    double bytes = 0;
    for (int bin = 0; bin < small_bins; bin++)
        bytes +=
            count_at(record, roles->size_bins + side * RKS_IO_BINS + bin) * bin_limits[bin] * 0.4;
    return fmin(bytes, sums->bytes[side]);
}

/* Time is shared out by size plus a fixed price per call, within what the slowest call allows. */
static double small_seconds(const rks_io_thresholds *thresholds, const rks_io_sums *sums, int side,
                            double slowest_call, bool slowest_is_small)
{
    double all = sums->seconds[side];
    double small = sums->small_calls[side];
    double guess =
        all * rks_io_ratio(small * thresholds->call_bytes + sums->small_bytes[side],
                           sums->calls[side] * thresholds->call_bytes + sums->bytes[side]);
    if (slowest_call == 0) return guess;
    double least =
        fmax(all - (sums->calls[side] - small) * slowest_call, slowest_is_small ? slowest_call : 0);
    double most = fmin(small * slowest_call, slowest_is_small ? all : all - slowest_call);
    return fmax(0, fmin(all, fmax(least, fmin(guess, most))));
}

static void read_sizes(const rks_io_thresholds *thresholds, const rks_darshan_roles *roles,
                       const rks_darshan_record *record, rks_io_sums *sums)
{
    int small_bins = 0;
    while (bin_limits[small_bins] <= thresholds->small_bytes)
        small_bins++;
    for (int side = 0; side < 2; side++) {
        for (int bin = 0; bin < RKS_IO_BINS; bin++) {
            double calls = count_at(record, roles->size_bins + side * RKS_IO_BINS + bin);
            sums->calls[side] += calls;
            if (bin < small_bins) sums->small_calls[side] += calls;
        }
        if (sums->small_calls[side] == 0) continue;
        sums->small_bytes[side] = small_bytes(roles, record, sums, side, small_bins);
        sums->small_seconds[side] = small_seconds(
            thresholds, sums, side, time_at(record, roles->max_time + side),
            count_at(record, roles->max_time_size + side) <= bin_limits[small_bins - 1]);
    }
}

static void read_calls(rks_darshan_module module, const rks_darshan_record *record, rks_io_use *use)
{
    rks_io_sums *sums = &use->sums;
    sums->opens = count_at(record, 0);
    if (module == RKS_DARSHAN_POSIX) {
        /* Darshan counts fileno() and dup() as opens, and C++ calls fileno() for each transfer. */
        sums->filenos = count_at(record, RKS_POSIX_FILENOS);
        sums->opens = fmax(sums->opens - sums->filenos - count_at(record, RKS_POSIX_DUPS),
                           fmin(sums->opens, use->ranks));
        sums->renames = count_at(record, RKS_POSIX_RENAME_SOURCES);
        sums->stats = count_at(record, RKS_POSIX_STATS);
        sums->seeks = count_at(record, RKS_POSIX_SEEKS);
        sums->syncs = count_at(record, RKS_POSIX_FSYNCS) + count_at(record, RKS_POSIX_FDSYNCS);
        sums->misaligned = count_at(record, RKS_POSIX_FILE_NOT_ALIGNED);
        sums->switches = count_at(record, RKS_POSIX_RW_SWITCHES);
        for (int side = 0; side < 2; side++)
            sums->consecutive[side] = count_at(record, RKS_POSIX_CONSEC_READS + side);
        use->alignment = count_at(record, RKS_POSIX_FILE_ALIGNMENT);
        /* The first call after an open never counts as sequential. */
        for (int side = 0; side < 2; side++)
            sums->backward[side] = fmax(0, count_at(record, RKS_POSIX_READS + side) - sums->opens -
                                               count_at(record, RKS_POSIX_SEQ_READS + side));
    } else if (module == RKS_DARSHAN_MPIIO) {
        sums->opens += count_at(record, RKS_MPIIO_COLL_OPENS);
        sums->syncs = count_at(record, RKS_MPIIO_SYNCS);
        for (int side = 0; side < 2; side++) {
            double split = count_at(record, RKS_MPIIO_SPLIT_READS + side);
            sums->collective[side] = count_at(record, RKS_MPIIO_COLL_READS + side) + split;
            sums->nonblocking[side] = count_at(record, RKS_MPIIO_NB_READS + side) + split;
        }
    } else if (module == RKS_DARSHAN_STDIO) {
        sums->seeks = count_at(record, RKS_STDIO_SEEKS);
        sums->syncs = count_at(record, RKS_STDIO_FLUSHES);
        for (int side = 0; side < 2; side++)
            sums->calls[side] = count_at(record, RKS_STDIO_READS + side);
    }
}

/* From the first to the last read or write. */
static void read_first_and_last(rks_darshan_module module, const rks_darshan_record *record,
                                rks_io_use *use)
{
    bool stream = module == RKS_DARSHAN_STDIO;
    int begins = stream ? RKS_STDIO_F_WRITE_START_TIMESTAMP : RKS_POSIX_F_READ_START_TIMESTAMP;
    int ends = stream ? RKS_STDIO_F_WRITE_END_TIMESTAMP : RKS_POSIX_F_READ_END_TIMESTAMP;
    for (int i = 0; i < 2; i++) {
        if (time_at(record, ends + i) == 0) continue;
        use->begin = fmin(use->begin, time_at(record, begins + i));
        use->end = fmax(use->end, time_at(record, ends + i));
    }
}

/* Darshan stamps reads, writes, opens and closes, but no stats, seeks or syncs. */
static void read_windows(rks_darshan_module module, const rks_darshan_record *record,
                         const rks_io_use *use, rks_io_share *share)
{
    bool stream = module == RKS_DARSHAN_STDIO;
    double first_open = time_at(record, 0);
    double first_close = time_at(record, stream ? RKS_STDIO_F_CLOSE_START_TIMESTAMP
                                                : RKS_POSIX_F_CLOSE_START_TIMESTAMP);
    double last_open =
        time_at(record, stream ? RKS_STDIO_F_OPEN_END_TIMESTAMP : RKS_POSIX_F_OPEN_END_TIMESTAMP);
    double last_close =
        time_at(record, stream ? RKS_STDIO_F_CLOSE_END_TIMESTAMP : RKS_POSIX_F_CLOSE_END_TIMESTAMP);
    bool is_closed = last_close > 0 && last_close >= fmax(use->end, last_open);
    if (first_open > 0 && is_closed && use->sums.stats == 0)
        share->meta_window = (rks_io_window){first_open, last_close};

    /* Timestamps that cannot hold the slowest call are wrong, as in some early releases. */
    int slowest_at = rks_darshan_layouts[module].roles->max_time;
    double length = use->end - use->begin;
    double slowest_call =
        stream ? length : fmax(time_at(record, slowest_at), time_at(record, slowest_at + 1));
    if (!(slowest_call > 0 && slowest_call <= 1.01 * length)) return;
    share->data_window = (rks_io_window){use->begin, use->end};
    if (use->sums.syncs > 0) {
        /* Unless the file is closed later, the last sync is taken to be like the others. */
        double after = use->sums.seconds[RKS_IO_WRITE] / use->sums.syncs;
        share->data_window.end = is_closed
                                     ? fmin(last_close, use->end + use->sums.seconds[RKS_IO_WRITE])
                                     : use->end + after;
    }
    share->is_staggered =
        use->ranks > 1 && use->sums.opens < 2 * use->ranks && first_close > 0 &&
        last_open - first_close >= (use->ranks - 2) / use->ranks * 0.75 * length &&
        last_open >= first_close;
}

/* A shared record keeps only the sum of its slowest rank's times, so the parts are estimated. */
static void read_slowest(const rks_darshan_roles *roles, const rks_darshan_record *record,
                         rks_io_use *use, rks_io_share *share)
{
    const rks_io_sums *sums = &use->sums;
    double bytes = rks_io_both(sums->bytes);
    double slowest = time_at(record, roles->fastest_time + 1);
    if (slowest == 0) return;
    slowest = fmin(slowest, rks_io_all(sums->seconds));
    use->fastest_seconds = fmin(time_at(record, roles->fastest_time), slowest);
    use->fastest_rank = record->ints[roles->fastest_rank];
    share->number = record->ints[roles->fastest_rank + 2];
    share->bytes = fmin(count_at(record, roles->fastest_rank + 3), bytes);
    double moving = rks_io_both(sums->seconds);
    double own = fmin(slowest, moving * fmax(rks_io_ratio(slowest, rks_io_all(sums->seconds)),
                                             rks_io_ratio(share->bytes, bytes)));
    for (int side = 0; side < 2; side++)
        share->seconds[side] = own * rks_io_ratio(sums->seconds[side], moving);
    share->seconds[RKS_IO_META] = slowest - own;
    double variance = roles->variance < 0 ? 0 : record->floats[roles->variance + 1];
    if (variance > 0 && bytes > 0)
        use->movers = use->ranks / (1 + variance / (share->mean_bytes * share->mean_bytes));
    if (share->bytes > 0) use->movers = fmax(1, round(fmin(use->movers, bytes / share->bytes * 2)));
    if (share->bytes > 0.9 * bytes) use->movers = 1;
}

bool rks_io_read_record(const rks_io_thresholds *thresholds, rks_darshan_module module,
                        const rks_darshan_record *record, double ranks, rks_io_use *use,
                        rks_io_share *share)
{
    const rks_darshan_roles *roles = rks_darshan_layouts[module].roles;
    rks_io_sums *sums = &use->sums;
    *use = (rks_io_use){.ranks = ranks, .begin = INFINITY, .fastest_rank = record->rank};
    *share = (rks_io_share){
        .number = record->rank, .data_window.end = INFINITY, .meta_window.end = INFINITY};
    int times[RKS_IO_KINDS] = {-1, -1, RKS_H5F_F_META_TIME};
    if (module == RKS_DARSHAN_PNETCDF_FILE) {
        /* Its waits are where non-blocking requests, nearly always writes, are carried out. */
        times[RKS_IO_WRITE] = RKS_PNETCDF_FILE_F_WAIT_TIME;
        times[RKS_IO_META] = RKS_PNETCDF_FILE_F_META_TIME;
    } else if (roles) {
        times[RKS_IO_READ] = roles->read_time;
        times[RKS_IO_WRITE] = roles->write_time;
        times[RKS_IO_META] = roles->meta_time;
    }
    bool impossible = false;
    for (int kind = 0; kind < RKS_IO_KINDS; kind++) {
        if (times[kind] < 0) continue;
        impossible |= is_impossible(record, times[kind]);
        sums->seconds[kind] = time_at(record, times[kind]);
        share->seconds[kind] = sums->seconds[kind] / ranks;
    }
    use->fastest_seconds = share->mean_seconds = rks_io_all(share->seconds);
    if (roles) {
        sums->bytes[RKS_IO_READ] = count_at(record, roles->bytes_read);
        sums->bytes[RKS_IO_WRITE] = count_at(record, roles->bytes_written);
        for (int side = 0; side < 2 && roles->max_byte_read >= 0; side++)
            if (sums->bytes[side] > 0)
                use->extent[side] = count_at(record, roles->max_byte_read + side) + 1;
        if (roles->size_bins >= 0) read_sizes(thresholds, roles, record, sums);
        read_calls(module, record, use);
        read_first_and_last(module, record, use);
        read_windows(module, record, use, share);
        share->is_collective = rks_io_both(sums->collective) > 0;
        share->bytes = share->mean_bytes = rks_io_both(sums->bytes) / ranks;
        use->movers = share->bytes > 0 ? ranks : 0;
        if (ranks > 1) read_slowest(roles, record, use, share);
    }
    use->slowest_seconds = rks_io_all(share->seconds);
    memcpy(use->slowest_parts, share->seconds, sizeof share->seconds);
    use->busiest_bytes = share->bytes;
    return impossible;
}

/* Darshan stores the fastest dimension first, with zeros for those that a dataset lacks. */
static void read_shape(const rks_darshan_record *record, int first, int64_t *shape)
{
    for (int i = RKS_IO_DIMENSIONS; i--;)
        if (record->ints[first + i] > 0) *shape++ = record->ints[first + i];
}

rks_io_dataset rks_io_read_dataset(const rks_darshan_record *record)
{
    rks_io_dataset dataset = {.element_bytes = count_at(record, RKS_H5D_DATATYPE_SIZE),
                              .collective = record->ints[RKS_H5D_USE_MPIIO_COLLECTIVE] > 0};
    read_shape(record, RKS_H5D_CHUNK_SIZE_D1, dataset.chunk);
    read_shape(record, RKS_H5D_ACCESS1_LENGTH_D1, dataset.selection);
    return dataset;
}
