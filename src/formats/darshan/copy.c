#include "formats/darshan/copy.h"

rks_darshan_job rks_darshan_job_to_write(const rks_darshan *log)
{
    rks_darshan_job job = log->job;
    /* Older formats count the last second in full. */
    if (log->format < 341 && job.end_s > 0) job.end_ns = 999999999;
    job.compression = RKS_DARSHAN_ZLIB;
    return job;
}

typedef struct transfer {
    const rks_darshan_copying *copying;
    const char *path;
    uint64_t records;
    /* Damage may end the last DXT record early, and its counts are written before its segments. */
    uint64_t last_record, last_segments;
} transfer;

static rks_status measure_record(void *user, const rks_darshan_record *record,
                                 rks_darshan_reader *reader, rks_error *err)
{
    (void)record;
    transfer *job = user;
    const rks_darshan_segment *segments = NULL;
    job->last_record++;
    job->last_segments = 0;
    for (size_t count = 1; count > 0; job->last_segments += count)
        RKS_TRY(rks_darshan_next_segments(reader, &segments, &count, err));
    return RKS_OK;
}

static rks_status copy_segments(const rks_darshan_copying *copying, rks_darshan_reader *reader,
                                rks_error *err)
{
    for (size_t count = 1; count > 0;) {
        const rks_darshan_segment *segments = NULL;
        RKS_TRY(rks_darshan_next_segments(reader, &segments, &count, err));
        for (size_t i = 0; i < count; i++) {
            rks_darshan_segment segment = segments[i];
            segment.start += copying->delay;
            segment.end += copying->delay;
            RKS_TRY(rks_darshan_write_segments(copying->writer, &segment, 1, err));
        }
    }
    return RKS_OK;
}

static rks_status copy_record(void *user, const rks_darshan_record *record,
                              rks_darshan_reader *reader, rks_error *err)
{
    transfer *job = user;
    rks_darshan_record copy = *record;
    bool keep = true;
    if (++job->records == job->last_record) {
        copy.write_count = RKS_MIN(copy.write_count, job->last_segments);
        copy.read_count = job->last_segments - copy.write_count;
    }
    RKS_TRY(job->copying->edit(job->copying->user, &copy, &keep, err));
    if (!keep) return RKS_OK;
    rks_status st = rks_darshan_write(job->copying->writer, &copy, err);
    if (st == RKS_ERR_FORMAT || st == RKS_ERR_LIMIT) rks_error_prefix(err, "%s", job->path);
    return st == RKS_OK ? copy_segments(job->copying, reader, err) : st;
}

rks_status rks_darshan_copy_module(rks_darshan *log, rks_darshan_module module,
                                   const rks_darshan_copying *copying, rks_error *err)
{
    const rks_darshan_region *region = &log->regions[module];
    transfer job = {.copying = copying, .path = log->path};
    unsigned flags = copying->thread_ids || region->thread_ids ? RKS_DARSHAN_KEEP_THREADS : 0;
    RKS_TRY(rks_darshan_write_module(copying->writer, module, flags, err));
    if (rks_darshan_layouts[module].shape == RKS_SHAPE_DXT)
        RKS_TRY(rks_darshan_each(log, module, measure_record, &job, err));
    RKS_TRY(rks_darshan_each(log, module, copy_record, &job, err));
    if (region->incomplete || log->damaged[module]) flags |= RKS_DARSHAN_MARK_INCOMPLETE;
    return rks_darshan_write_module(copying->writer, module, flags, err);
}
