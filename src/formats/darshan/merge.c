#include "formats/darshan/survey.h"

#include "formats/darshan/copy.h"
#include "formats/darshan/fold.h"
#include "formats/darshan/supplement.h"
#include "formats/darshan/tools.h"
#include "formats/darshan/writer.h"
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_BINS = 5000 }; /* Darshan reads no longer heatmaps */

typedef struct merger {
    rks_context *ctx;
    unsigned flags;
    rks_darshan_survey survey;
    rks_darshan_copying copying;
    rks_supplement supplement;
    /* Of the module being written. */
    rks_darshan_module module;
    bool has_header;
    RKS_ARRAY(rks_darshan_fold) folds;
    rks_map fold_index;
    /* Of the input being read. */
    const rks_darshan_part *part;
    int64_t first_rank;
    /* All heatmaps get the same bins. */
    double bin_seconds;
    size_t bin_count;
    int64_t bins[2][MOST_BINS + 1];
    double floats[RKS_POSIX_FLOAT_COUNT];
} merger;

static double delay_of(const merger *merge, const rks_darshan_part *part)
{
    const rks_darshan_job *job = &merge->survey.job;
    if (!(merge->flags & RKS_DARSHAN_ALIGN_TIMES)) return 0;
    return fmax(0, ((double)part->start_s - (double)job->start_s) +
                       ((double)part->start_ns - (double)job->start_ns) / 1e9);
}

static int64_t ranks_of(const rks_darshan_part *part)
{
    return part->one_rank ? 1 : part->nprocs;
}

static void choose_bins(merger *merge)
{
    double end = 0;
    for (size_t i = 0; i < merge->survey.count; i++) {
        const rks_darshan_part *part = &merge->survey.parts[i];
        if (part->heatmap_end > 0) end = fmax(end, delay_of(merge, part) + part->heatmap_end);
    }
    merge->bin_seconds = merge->survey.bin_seconds;
    if (end == 0) return;
    while (end / merge->bin_seconds > MOST_BINS)
        merge->bin_seconds *= 2;
    merge->bin_count = (size_t)fmax(1, ceil(end / merge->bin_seconds - 1e-6));
}

/* No bin is wider than the common ones, so each overlaps at most two. The bytes keep their sum. */
static const int64_t *spread_bins(const merger *merge, const rks_darshan_record *record,
                                  const int64_t *from, int64_t *to)
{
    memset(to, 0, merge->bin_count * sizeof *to);
    double width = record->bin_seconds / merge->bin_seconds;
    for (size_t i = 0; i < record->bin_count; i++) {
        double start = merge->copying.delay / merge->bin_seconds + (double)i * width;
        size_t bin = (size_t)fmin(start + 1e-9, (double)merge->bin_count - 1);
        double overhang = (start + width - (double)(bin + 1)) / width;
        bool splits = overhang > 1e-6 && overhang < 1 && bin + 1 < merge->bin_count;
        int64_t later = splits ? llround((double)from[i] * overhang) : 0;
        to[bin] = rks_darshan_add(to[bin], (int64_t)((uint64_t)from[i] - (uint64_t)later));
        to[bin + 1] = rks_darshan_add(to[bin + 1], later);
    }
    return to;
}

static void rebin(merger *merge, rks_darshan_record *record)
{
    record->write_bins = spread_bins(merge, record, record->write_bins, merge->bins[0]);
    record->read_bins = spread_bins(merge, record, record->read_bins, merge->bins[1]);
    record->bin_seconds = merge->bin_seconds;
    record->bin_count = merge->bin_count;
}

static void delay_timestamps(merger *merge, rks_darshan_record *record)
{
    const rks_darshan_layout *layout = &rks_darshan_layouts[merge->module];
    for (size_t i = 0; i < layout->float_count; i++) {
        bool happened = record->floats[i] > 0 && strstr(layout->floats[i].name, "TIMESTAMP");
        merge->floats[i] = record->floats[i] + (happened ? merge->copying.delay : 0);
    }
    record->floats = merge->floats;
}

/* A layout is the same on every rank, so its first record stands for all. */
static rks_status reduce(merger *merge, rks_darshan_record *record, bool *keep, rks_error *err)
{
    uint32_t index = rks_map_get(&merge->fold_index, record->id);
    bool is_layout = merge->module == RKS_DARSHAN_LUSTRE;
    *keep = is_layout && index == RKS_NONE;
    if (index == RKS_NONE) {
        index = (uint32_t)merge->folds.count;
        if (!rks_array_reserve(&merge->folds, 1) ||
            !rks_map_put(&merge->fold_index, record->id, index))
            return rks_fail_memory(err);
        if (!is_layout)
            rks_darshan_fold_begin(&merge->folds.items[merge->folds.count++], merge->module,
                                   RKS_FOLD_SHARED);
    }
    if (is_layout)
        record->rank = -1;
    else
        rks_darshan_fold_add(&merge->folds.items[index], record);
    return RKS_OK;
}

static rks_status edit_record(void *user, rks_darshan_record *record, bool *keep, rks_error *err)
{
    merger *merge = user;
    rks_darshan_shape shape = rks_darshan_layouts[merge->module].shape;
    bool per_rank = record->rank >= 0 || merge->part->nprocs == 1;
    if (merge->flags & RKS_DARSHAN_RENUMBER && per_rank)
        record->rank = merge->first_rank + (merge->part->one_rank ? 0 : record->rank);
    if (record->is_header) {
        *keep = !merge->has_header;
        merge->has_header = true;
    }
    if (shape == RKS_SHAPE_HEATMAP && rks_darshan_has_bins(record)) rebin(merge, record);
    if (shape == RKS_SHAPE_COUNTERS && merge->copying.delay > 0) delay_timestamps(merge, record);
    uint32_t uses = rks_map_get(&merge->survey.uses[merge->module], record->id);
    return per_rank && uses == merge->survey.job.nprocs ? reduce(merge, record, keep, err) : RKS_OK;
}

/* Inputs are opened again for each module, as there may be more of them than open files. */
static rks_status copy_part(merger *merge, const rks_darshan_part *part, rks_error *err)
{
    rks_darshan *log = NULL;
    RKS_TRY(rks_darshan_reopen(merge->ctx, part->path, &log, err));
    log->damaged[merge->module] = part->damaged >> merge->module & 1;
    /* What one log lacked, the others may have brought. */
    if (merge->supplement.present && !merge->supplement.job.gaps)
        log->regions[merge->module].incomplete = false;
    merge->part = part;
    merge->copying.delay = delay_of(merge, part);
    rks_status st = rks_darshan_copy_module(log, merge->module, &merge->copying, err);
    rks_darshan_close(log);
    return st;
}

static rks_status merge_module(merger *merge, rks_darshan_module module, rks_error *err)
{
    merge->module = module;
    merge->has_header = false;
    merge->first_rank = 0;
    merge->folds.count = 0;
    merge->copying.thread_ids = merge->survey.threaded >> module & 1;
    rks_map_release(&merge->fold_index);
    merge->fold_index = (rks_map){0};
    for (size_t i = 0; i < merge->survey.count; i++) {
        const rks_darshan_part *part = &merge->survey.parts[i];
        if (part->modules >> module & 1) RKS_TRY(copy_part(merge, part, err));
        merge->first_rank += ranks_of(part);
    }
    for (size_t i = 0; i < merge->folds.count; i++) {
        rks_darshan_record shared = rks_darshan_fold_result(&merge->folds.items[i]);
        RKS_TRY(rks_darshan_write(merge->copying.writer, &shared, err));
    }
    return RKS_OK;
}

static rks_status warn_of_equal_ranks(const merger *merge, rks_error *err)
{
    rks_map seen = {0};
    rks_status st = RKS_OK;
    for (size_t i = 0; i < merge->survey.count && st == RKS_OK; i++) {
        const rks_darshan_part *part = &merge->survey.parts[i];
        if (!part->one_rank || part->rank < 0) continue;
        uint32_t other = rks_map_get(&seen, (uint64_t)part->rank);
        if (other != RKS_NONE) {
            rks_warn(merge->ctx,
                     "%s and %s are both rank %" PRId64 "; --renumber gives each log its own",
                     merge->survey.parts[other].path, part->path, part->rank);
            break;
        }
        if (!rks_map_put(&seen, (uint64_t)part->rank, (uint32_t)i)) st = rks_fail_memory(err);
    }
    rks_map_release(&seen);
    return st;
}

static rks_status settle_job(merger *merge, int64_t end_s, rks_error *err)
{
    rks_darshan_job *job = &merge->survey.job;
    if (end_s != 0 && end_s < job->start_s)
        return rks_fail(err, RKS_ERR_USAGE,
                        "the end time is a Unix time, and must not be before the start, %" PRId64,
                        job->start_s);
    if (end_s != 0) {
        job->end_s = end_s;
        job->end_ns = end_s == job->start_s ? job->start_ns : 0;
    }
    if (job->end_s == 0)
        rks_warn(merge->ctx, "no log says when the job ended; --job-end-time can supply that");
    if (!(merge->flags & RKS_DARSHAN_RENUMBER)) return warn_of_equal_ranks(merge, err);
    job->nprocs = 0;
    for (size_t i = 0; i < merge->survey.count; i++)
        job->nprocs += ranks_of(&merge->survey.parts[i]);
    return RKS_OK;
}

/* The merged log has a supplement only if every input has one. */
static rks_status merge_supplements(merger *merge, rks_error *err)
{
    const rks_darshan_job *job = &merge->survey.job;
    rks_supplement_placing placing = {.run_s = (double)job->end_s - (double)job->start_s +
                                               ((double)job->end_ns - (double)job->start_ns) / 1e9};
    rks_map file_index = {0};
    rks_status st = RKS_OK;
    bool all = true;
    int64_t first_rank = 0;
    for (size_t i = 0; st == RKS_OK && all && i < merge->survey.count; i++) {
        const rks_darshan_part *part = &merge->survey.parts[i];
        rks_darshan *log = NULL;
        rks_supplement own = {0};
        st = rks_darshan_reopen(merge->ctx, part->path, &log, err);
        if (st == RKS_OK) st = rks_supplement_read(log, &own, err);
        all = own.present && !part->damaged;
        if (merge->flags & RKS_DARSHAN_RENUMBER)
            placing.rank_shift = first_rank - (part->one_rank ? RKS_MAX(part->rank, 0) : 0);
        placing.delay_s = delay_of(merge, part);
        if (st == RKS_OK && all)
            st = rks_supplement_add(&merge->supplement, &file_index, &own, &placing, err);
        first_rank += ranks_of(part);
        rks_supplement_release(&own);
        rks_darshan_close(log);
    }
    rks_map_release(&file_index);
    if (all)
        rks_supplement_settle(&merge->supplement, job->nprocs);
    else
        rks_supplement_release(&merge->supplement);
    return st;
}

static rks_status write_merged(merger *merge, const char *output, rks_error *err)
{
    const rks_darshan_survey *survey = &merge->survey;
    choose_bins(merge);
    RKS_TRY(merge_supplements(merge, err));
    RKS_TRY(rks_darshan_writer_open_private(output, &survey->job, &merge->copying.writer, err));
    for (size_t i = 0; i < survey->names.count; i++)
        RKS_TRY(rks_darshan_write_name(merge->copying.writer, survey->names.items[i].id,
                                       survey->names.items[i].text, err));
    for (rks_darshan_module module = RKS_DARSHAN_POSIX; module <= RKS_DARSHAN_DAOS; module++)
        RKS_TRY(merge_module(merge, module, err));
    RKS_TRY(rks_supplement_write(merge->copying.writer, &merge->supplement, err));
    return rks_darshan_writer_commit(merge->copying.writer, err);
}

rks_status rks_darshan_write_merged(rks_context *ctx, const char *const *inputs, size_t count,
                                    const char *output, unsigned flags, int64_t end_s,
                                    rks_error *err)
{
    if (count == 0) return rks_fail(err, RKS_ERR_USAGE, "there are no logs to merge");
    merger *merge = calloc(1, sizeof *merge);
    if (!merge) return rks_fail_memory(err);
    merge->ctx = ctx;
    merge->flags = flags;
    merge->copying = (rks_darshan_copying){.edit = edit_record, .user = merge};

    rks_status st = rks_darshan_survey_logs(ctx, inputs, count, flags & RKS_DARSHAN_REDUCE_SHARED,
                                            &merge->survey, err);
    if (st == RKS_OK) st = settle_job(merge, end_s, err);
    if (st == RKS_OK) st = write_merged(merge, output, err);
    rks_darshan_writer_close(merge->copying.writer);
    rks_darshan_survey_release(&merge->survey);
    rks_map_release(&merge->fold_index);
    rks_supplement_release(&merge->supplement);
    free(merge->folds.items);
    free(merge);
    return st;
}
