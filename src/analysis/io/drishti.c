#include "analysis/io/drishti.h"

#include "base/cursor.h"
#include "base/output.h"
#include <inttypes.h>
#include <math.h>

/* In the order of Drishti's CSV. Where two follow each other, the second is for the other side. */
/* clang-format off */
#define CODES(X) \
    X(S01, "high", "Much of the data goes through STDIO") \
    X(P01, "info", "More writes than reads") X(P02, "info", "More reads than writes") \
    X(P03, "info", "More bytes written than read") X(P04, "info", "More bytes read than written") \
    X(P05, "high", "Many reads of up to 1 MiB") X(P06, "high", "Many writes of up to 1 MiB") \
    X(P07, "high", "Calls not aligned in memory") X(P08, "high", "Calls not aligned in the file") \
    X(P09, "warn", "Highest offset read is above the bytes read") \
    X(P10, "warn", "Highest offset written is above the bytes written") \
    X(P11, "high", "Many reads out of order") X(P12, "ok", "Few reads out of order") \
    X(P13, "high", "Many writes out of order") X(P14, "ok", "Few writes out of order") \
    X(P15, "high", "Many reads of up to 1 MiB on shared files") \
    X(P16, "high", "Many writes of up to 1 MiB on shared files") \
    X(P17, "high", "A record with a long metadata time") \
    X(P18, "high", "Uneven bytes on a shared file") X(P19, "high", "Uneven time on a shared file") \
    X(P21, "high", "Ranks write uneven amounts of a file") \
    X(P22, "high", "Ranks read uneven amounts of a file") \
    X(M01, "warn", "No MPI-IO") \
    X(M02, "high", "No collective reads") X(M03, "high", "No collective writes") \
    X(M04, "ok", "Collective reads") X(M05, "ok", "Collective writes") \
    X(M06, "warn", "No non-blocking reads") X(M07, "warn", "No non-blocking writes") \
    X(M08, "", "") X(M09, "", "") X(M10, "", "")
#define NAME(name, level, meaning) name,
#define ROW(name, level, meaning) {#name, level, meaning},
enum { CODES(NAME) CODE_COUNT };
static const struct { const char *name, *level, *meaning; } codes[] = {CODES(ROW)};
/* clang-format on */

enum { SMALL_BINS = 5 };

typedef struct file_tally {
    double small[2], shared_small[2];
    double least[2], most[2]; /* bytes of one rank */
    bool has_ranks;
} file_tally;

typedef struct excess {
    size_t files;
    double worst;
} excess;

typedef struct tally {
    rks_io_page *page;
    const rks_drishti_thresholds *limits;
    const rks_darshan *log;
    file_tally *files;
    double shared_calls[2], max_offset[2];
    size_t long_metadata;
    excess uneven_bytes, uneven_time;
    const char *figures[CODE_COUNT]; /* NULL unless raised */
} tally;

#define RAISE(code, ...) (all->figures[code] = rks_io_text(all->page, __VA_ARGS__))

static void check_excess(excess *found, double difference, double whole, double limit)
{
    if (whole == 0 || !(fabs(difference) / whole > limit)) return;
    found->files++;
    found->worst = fmax(found->worst, fabs(difference) / whole * 100);
}

static void raise_excess(tally *all, int code, excess found)
{
    if (found.files) RAISE(code, "files=%zu;worst_percent=%.2f", found.files, found.worst);
}

/* Drishti sees old records as Darshan's library upgrades them: with the metadata time of a
 * big-endian log unswapped, and without the ranks' times of version 2. */
static void take_times(tally *all, const rks_darshan_record *record)
{
    const double *times = record->floats;
    uint32_t version = all->log->regions[RKS_DARSHAN_POSIX].version;
    double meta = times[RKS_POSIX_F_META_TIME];
    if (all->log->big_endian && version < 4)
        meta = rks_double_of_bits(__builtin_bswap64(rks_bits_of_double(meta)));
    all->long_metadata += meta > all->limits->metadata_time_rank;
    if (record->rank == -1 && version != 2)
        check_excess(&all->uneven_time,
                     times[RKS_POSIX_F_SLOWEST_RANK_TIME] - times[RKS_POSIX_F_FASTEST_RANK_TIME],
                     times[RKS_POSIX_F_WRITE_TIME] + times[RKS_POSIX_F_READ_TIME] + meta,
                     all->limits->imbalance_stragglers);
}

static rks_status take_record(void *user, const rks_darshan_record *record,
                              rks_darshan_reader *reader, rks_error *err)
{
    (void)reader;
    (void)err;
    tally *all = user;
    uint32_t index = rks_map_get(&all->page->job->file_index, record->id);
    if (index >= all->page->job->files.count) return RKS_OK;
    file_tally *file = &all->files[index];
    const int64_t *ints = record->ints;
    bool shared = record->rank == -1;
    double bytes[2];
    for (int side = 0; side < 2; side++) {
        double small = 0;
        for (int bin = 0; bin < SMALL_BINS; bin++)
            small += (double)ints[RKS_POSIX_SIZE_READ_0_100 + side * RKS_IO_BINS + bin];
        bytes[side] = (double)ints[RKS_POSIX_BYTES_READ + side];
        all->max_offset[side] =
            fmax(all->max_offset[side], (double)ints[RKS_POSIX_MAX_BYTE_READ + side]);
        file->small[side] += small;
        if (shared) {
            file->shared_small[side] += small;
            all->shared_calls[side] += (double)ints[RKS_POSIX_READS + side];
        } else {
            file->least[side] =
                file->has_ranks ? fmin(file->least[side], bytes[side]) : bytes[side];
            file->most[side] = fmax(file->most[side], bytes[side]);
        }
    }
    file->has_ranks |= !shared;
    if (shared)
        check_excess(&all->uneven_bytes,
                     (double)ints[RKS_POSIX_SLOWEST_RANK_BYTES] -
                         (double)ints[RKS_POSIX_FASTEST_RANK_BYTES],
                     rks_io_both(bytes), all->limits->imbalance_stragglers);
    take_times(all, record);
    return RKS_OK;
}

static double sum_of(const tally *all, rks_darshan_module module, int counter)
{
    const int64_t *sums = all->page->job->modules[module].ints;
    return sums ? (double)sums[counter] : 0;
}

static double pair_of(const tally *all, rks_darshan_module module, int counter)
{
    return sum_of(all, module, counter) + sum_of(all, module, counter + 1);
}

static void check_small(tally *all, int side, bool shared, double calls)
{
    const rks_drishti_thresholds *limits = all->limits;
    double small = 0;
    size_t files = 0;
    for (size_t i = 0; i < all->page->job->files.count; i++) {
        double own = shared ? all->files[i].shared_small[side] : all->files[i].small[side];
        small += own;
        files += own > calls * limits->small_requests / 2;
    }
    if (small != 0 && small / calls > limits->small_requests &&
        small > limits->small_requests_absolute)
        RAISE((shared ? P15 : P05) + side, "small=%.0f;%s=%.0f;files=%zu", small,
              side ? "writes" : "reads", calls, files);
}

static void check_posix_side(tally *all, int side)
{
    const rks_drishti_thresholds *limits = all->limits;
    double calls[2];
    double bytes[2];
    for (int i = 0; i < 2; i++) {
        calls[i] = sum_of(all, RKS_DARSHAN_POSIX, RKS_POSIX_READS + i);
        bytes[i] = sum_of(all, RKS_DARSHAN_POSIX, RKS_POSIX_BYTES_READ + i);
    }
    if (rks_io_ratio(calls[side] - calls[!side], rks_io_both(calls)) > limits->imbalance_operations)
        RAISE(P02 - side, "reads=%.0f;writes=%.0f", calls[0], calls[1]);
    if (rks_io_ratio(bytes[side] - bytes[!side], rks_io_both(bytes)) > limits->imbalance_operations)
        RAISE(P04 - side, "bytes_read=%.0f;bytes_written=%.0f", bytes[0], bytes[1]);
    check_small(all, side, false, calls[side]);
    if (all->shared_calls[side] != 0) check_small(all, side, true, all->shared_calls[side]);
    if (all->max_offset[side] > bytes[side])
        RAISE(P09 + side, "max_offset=%.0f;bytes_%s=%.0f", all->max_offset[side],
              side ? "written" : "read", bytes[side]);

    double consecutive = sum_of(all, RKS_DARSHAN_POSIX, RKS_POSIX_CONSEC_READS + side);
    double sequential = sum_of(all, RKS_DARSHAN_POSIX, RKS_POSIX_SEQ_READS + side);
    double random = calls[side] - sequential;
    bool is_random = rks_io_ratio(random, calls[side]) > limits->random_operations &&
                     random > limits->random_operations_absolute;
    if (calls[side] != 0)
        RAISE(P11 + 2 * side + !is_random,
              "consecutive=%.0f;sequential_only=%.0f;random=%.0f;%s=%.0f", consecutive,
              sequential - consecutive, random, side ? "writes" : "reads", calls[side]);

    excess uneven = {0};
    for (size_t i = 0; i < all->page->job->files.count; i++)
        check_excess(&uneven, all->files[i].most[side] - all->files[i].least[side],
                     all->files[i].most[side], limits->imbalance_size);
    raise_excess(all, P22 - side, uneven);
}

static void check_posix(tally *all)
{
    static const int misaligned[] = {RKS_POSIX_MEM_NOT_ALIGNED, RKS_POSIX_FILE_NOT_ALIGNED};
    double calls = pair_of(all, RKS_DARSHAN_POSIX, RKS_POSIX_READS);
    for (int i = 0; i < 2; i++) {
        check_posix_side(all, i);
        double count = sum_of(all, RKS_DARSHAN_POSIX, misaligned[i]);
        if (rks_io_ratio(count, calls) > all->limits->misaligned_requests)
            RAISE(P07 + i, "misaligned=%.0f;operations=%.0f", count, calls);
    }
    if (all->long_metadata) RAISE(P17, "records=%zu", all->long_metadata);
    raise_excess(all, P18, all->uneven_bytes);
    raise_excess(all, P19, all->uneven_time);
}

static void check_interfaces(tally *all)
{
    double streams = pair_of(all, RKS_DARSHAN_STDIO, RKS_STDIO_BYTES_WRITTEN);
    double posix = pair_of(all, RKS_DARSHAN_POSIX, RKS_POSIX_BYTES_READ);
    double mpiio = pair_of(all, RKS_DARSHAN_MPIIO, RKS_MPIIO_BYTES_READ);
    double total = streams + posix + (mpiio > posix ? mpiio : 0);
    if (rks_io_ratio(streams, total) > all->limits->interface_stdio)
        RAISE(S01, "stdio_bytes=%.0f;total_bytes=%.0f", streams, total);
    if (!all->page->job->modules[RKS_DARSHAN_MPIIO].region.stored_bytes) {
        RAISE(M01, "-");
        return;
    }
    for (int side = 0; side < 2; side++) {
        double collective = sum_of(all, RKS_DARSHAN_MPIIO, RKS_MPIIO_COLL_READS + side);
        double independent = sum_of(all, RKS_DARSHAN_MPIIO, RKS_MPIIO_INDEP_READS + side);
        if (collective != 0 || independent > all->limits->collective_operations_absolute)
            RAISE((collective != 0 ? M04 : M02) + side, "collective=%.0f;independent=%.0f",
                  collective, independent);
        if (sum_of(all, RKS_DARSHAN_MPIIO, RKS_MPIIO_NB_READS + side) == 0) RAISE(M06 + side, "-");
    }
}

static void show_codes(const tally *all)
{
    static const rks_column columns[] = {{"Code", RKS_UNIT_TEXT},
                                         {"Level", RKS_UNIT_TEXT},
                                         {"Condition", RKS_UNIT_TEXT},
                                         {"Figures", RKS_UNIT_TEXT},
                                         {0}};
    rks_report *report = all->page->report;
    rks_node *section = rks_report_section(report, "drishti", "Drishti's codes");
    rks_section_note(section, "These follow Drishti's conditions, which count calls, not seconds.");
    rks_node *table = rks_section_table(section, "", columns, CODE_COUNT);
    rks_node *list = rks_put_list(rks_report_data(report), "drishti");
    rks_node *details = rks_put_object(rks_report_data(report), "drishti_details");
    for (int code = 0; code < CODE_COUNT; code++) {
        if (!all->figures[code]) continue;
        rks_put_text(list, NULL, codes[code].name);
        rks_node *detail = rks_put_object(details, codes[code].name);
        rks_put_text(detail, "level", codes[code].level);
        rks_put_text(detail, "figures", all->figures[code]);
        rks_cell_text(table, codes[code].name);
        rks_cell_text(table, codes[code].level);
        rks_cell_text(table, codes[code].meaning);
        rks_cell_text(table, all->figures[code]);
    }
}

static rks_status write_csv(const tally *all, const char *path, rks_error *err)
{
    const rks_io_job *job = all->page->job;
    RKS_TRY(rks_output_check(all->page->ctx, path, err));
    rks_output *output;
    RKS_TRY(rks_output_begin(path, &output, err));
    FILE *stream = rks_output_stream(output);
    fputs("JOB", stream);
    for (int code = 0; code < CODE_COUNT; code++)
        fprintf(stream, ",%s", codes[code].name);
    fprintf(stream, "\r\n%" PRId64, job->id);
    for (int code = 0; code < CODE_COUNT; code++)
        fputs(all->figures[code] ? ",True" : ",False", stream);
    fputs("\r\n", stream);
    rks_status status = rks_output_commit(output, err);
    rks_output_close(output);
    return status;
}

rks_status rks_drishti_report(rks_io_page *page, const rks_drishti_thresholds *thresholds,
                              rks_error *err)
{
    const rks_io_job *job = page->job;
    tally all = {page, thresholds,
                 .files = rks_io_room(page, job->files.count, sizeof(file_tally))};
    if (!all.files) return rks_fail_memory(err);
    for (size_t i = 0; i < job->log_count; i++) {
        rks_darshan *log;
        RKS_TRY(rks_darshan_reopen(page->ctx, job->logs[i].path, &log, err));
        all.log = log;
        rks_status status = rks_darshan_each(log, RKS_DARSHAN_POSIX, take_record, &all, err);
        rks_darshan_close(log);
        RKS_TRY(status);
    }
    check_interfaces(&all);
    check_posix(&all);
    if (page->out_of_memory) return rks_fail_memory(err);
    show_codes(&all);
    const char *csv = rks_setting(page->ctx, "csv");
    return csv ? write_csv(&all, csv, err) : RKS_OK;
}
