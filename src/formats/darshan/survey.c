#include "formats/darshan/survey.h"

#include "formats/darshan/copy.h"
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

typedef struct scan {
    rks_darshan_survey *survey;
    rks_darshan_part *part;
    rks_map *uses; /* NULL if they are not counted */
    uint64_t records;
} scan;

static rks_status scan_record(void *user, const rks_darshan_record *record,
                              rks_darshan_reader *reader, rks_error *err)
{
    (void)reader;
    scan *job = user;
    rks_darshan_part *part = job->part;
    int64_t rank = part->nprocs == 1 ? 0 : record->rank;
    if (record->rank < -1 || record->rank >= part->nprocs)
        return rks_fail(err, RKS_ERR_FORMAT,
                        "%s: a record has rank %" PRId64 ", but the job has %" PRId64
                        " processes; merge without this log",
                        part->path, record->rank, part->nprocs);
    if (job->records++ == 0) part->rank = rank;
    part->one_rank &= rank >= 0 && rank == part->rank;
    if (rks_darshan_has_bins(record)) {
        job->survey->bin_seconds = RKS_MAX(job->survey->bin_seconds, record->bin_seconds);
        part->heatmap_end =
            RKS_MAX(part->heatmap_end, record->bin_seconds * (double)record->bin_count);
    }
    if (!job->uses || rank < 0) return RKS_OK;
    uint32_t uses = rks_map_get(job->uses, record->id);
    uses = uses == RKS_NONE ? 1 : uses + (uses < RKS_NONE - 1);
    return rks_map_put(job->uses, record->id, uses) ? RKS_OK : rks_fail_memory(err);
}

static rks_status add_name(rks_darshan_survey *survey, const char *path, rks_darshan_name name,
                           rks_error *err)
{
    uint32_t index = rks_map_get(&survey->name_index, name.id);
    const char *known = index == RKS_NONE ? NULL : survey->names.items[index].text;
    if (known && (!*name.text || strcmp(known, name.text) == 0)) return RKS_OK;
    if (known && *known)
        return rks_fail(err, RKS_ERR_FORMAT,
                        "%s: record id %" PRIu64 " is \"%.200s\" here but \"%.200s\" in an earlier "
                        "log; if the logs were obfuscated, use one key for all",
                        path, name.id, name.text, known);
    if (!(name.text = rks_arena_text(&survey->arena, name.text, strlen(name.text))))
        return rks_fail_memory(err);
    if (known) survey->names.items[index] = name;
    return known || (rks_map_put(&survey->name_index, name.id, (uint32_t)survey->names.count) &&
                     rks_array_push(&survey->names, name))
               ? RKS_OK
               : rks_fail_memory(err);
}

static void widen_job(rks_darshan_job *all, const rks_darshan_job *job)
{
    if (job->start_s < all->start_s ||
        (job->start_s == all->start_s && job->start_ns < all->start_ns)) {
        all->start_s = job->start_s;
        all->start_ns = job->start_ns;
    }
    if (job->end_s > all->end_s || (job->end_s == all->end_s && job->end_ns > all->end_ns)) {
        all->end_s = job->end_s;
        all->end_ns = job->end_ns;
    }
    all->nprocs = RKS_MAX(all->nprocs, job->nprocs);
}

static rks_status survey_log(rks_darshan_survey *survey, rks_darshan *log, rks_darshan_part *part,
                             bool count_uses, rks_error *err)
{
    rks_darshan_job job = rks_darshan_job_to_write(log);
    if (job.nprocs < 1 || job.nprocs > INT32_MAX)
        return rks_fail(err, RKS_ERR_FORMAT, "%s: its job data is damaged; merge without this log",
                        log->path);
    if (log == survey->first) survey->job = job;
    widen_job(&survey->job, &job);
    part->start_s = job.start_s;
    part->start_ns = job.start_ns;
    part->nprocs = job.nprocs;
    for (size_t i = 0; i < log->names.count; i++)
        RKS_TRY(add_name(survey, log->path, log->names.items[i], err));

    scan records = {.survey = survey, .part = part};
    for (rks_darshan_module module = RKS_DARSHAN_POSIX; module <= RKS_DARSHAN_DAOS; module++) {
        const rks_darshan_region *region = &log->regions[module];
        rks_darshan_shape shape = rks_darshan_layouts[module].shape;
        bool reduces = shape == RKS_SHAPE_COUNTERS || shape == RKS_SHAPE_LUSTRE;
        records.uses = count_uses && reduces ? &survey->uses[module] : NULL;
        RKS_TRY(rks_darshan_each(log, module, scan_record, &records, err));
        if (region->stored_bytes || region->incomplete) part->modules |= 1U << module;
        if (log->damaged[module]) part->damaged |= 1U << module;
        if (region->readable && region->thread_ids) survey->threaded |= 1U << module;
    }
    return RKS_OK;
}

rks_status rks_darshan_survey_logs(rks_context *ctx, const char *const *paths, size_t count,
                                   bool count_uses, rks_darshan_survey *survey, rks_error *err)
{
    if (!(survey->parts = calloc(count, sizeof *survey->parts))) return rks_fail_memory(err);
    survey->count = count;
    for (size_t i = 0; i < count; i++) {
        rks_darshan *log = NULL;
        survey->parts[i] = (rks_darshan_part){.path = paths[i], .one_rank = true, .rank = -1};
        RKS_TRY(rks_darshan_open(ctx, paths[i], &log, err));
        if (i == 0) survey->first = log;
        rks_status st = survey_log(survey, log, &survey->parts[i], count_uses, err);
        if (i > 0) rks_darshan_close(log);
        RKS_TRY(st);
    }
    return RKS_OK;
}

void rks_darshan_survey_release(rks_darshan_survey *survey)
{
    rks_darshan_close(survey->first);
    free(survey->parts);
    free(survey->names.items);
    rks_map_release(&survey->name_index);
    rks_arena_release(&survey->arena);
    for (size_t module = 0; module < RKS_DARSHAN_MODULE_COUNT; module++)
        rks_map_release(&survey->uses[module]);
}
