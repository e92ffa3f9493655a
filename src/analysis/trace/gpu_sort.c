/* Brings what the scan met on a rank's threads and streams into one order of time. */
#include "analysis/trace/gpu_steps.h"

typedef struct sorter {
    rks_work *work;
    rks_shuffle *by_rank;
} sorter;

static void forward_record(const sorter *all, unsigned worker, rks_gpu_record record)
{
    const rks_study *study = all->work->study;
    uint32_t location = (uint32_t)record.location;
    uint32_t to = study->first_streams[study->defs->locations[location].rank];
    if (to == RKS_NONE) return;
    record.path = rks_scanned_paths(all->work, location)[record.path];
    RKS_PUT(all->by_rank, worker, to, &record);
    if (record.kind != RKS_GPU_OPERATION) return;
    record.kind = RKS_GPU_LAUNCH;
    record.lead = RKS_MIN(record.lead, record.time);
    record.time -= record.lead;
    RKS_PUT(all->by_rank, worker, to, &record);
}

static rks_status forward_host(const sorter *all, unsigned worker, uint32_t location,
                               rks_timeline_reader *stay, rks_error *err)
{
    enum { HOST_WORDS = offsetof(rks_gpu_record, length) / sizeof(uint64_t) };
    const rks_study *study = all->work->study;
    const rks_location *where = &study->defs->locations[location];
    uint32_t to = study->first_streams[where->rank];
    if (to == RKS_NONE || rks_location_is_stream(where) || !study->locations[location].has_events ||
        (where->thread && !study->locations[location].launches))
        return RKS_OK;
    const uint32_t *paths = rks_scanned_paths(all->work, location);
    rks_timeline_read(stay, all->work->timelines, location);
    for (bool more = true; more;) {
        more = rks_timeline_next(stay);
        const rks_gpu_record record = {more ? stay->begin : stay->end, RKS_GPU_HOST, location,
                                       more ? paths[stay->label] : RKS_ROOT_PATH};
        rks_shuffle_put(all->by_rank, worker, to, (const uint64_t *)&record, HOST_WORDS);
    }
    return rks_timeline_check(stay, err);
}

/* Only the process that scanned a location knows the numbers of its call paths. */
static rks_status forward_part(void *job, size_t part, unsigned worker, rks_error *err)
{
    const sorter *all = job;
    rks_shuffle *records = all->work->gpu_records;
    rks_shuffled *next = rks_shuffle_read(records, worker, part);
    for (; next->bucket != RKS_SHUFFLE_END; rks_shuffle_next(next))
        forward_record(all, worker, *RKS_RECORD(rks_gpu_record, next));
    RKS_TRY(rks_shuffle_check(next, err));
    rks_timeline_reader stay;
    stay.failure.status = RKS_OK;
    for (uint32_t location = rks_shuffle_part_start(records, part);
         location < rks_shuffle_part_start(records, part + 1); location++)
        RKS_TRY(forward_host(all, worker, location, &stay, err));
    return RKS_OK;
}

rks_status rks_sort_gpu_records(rks_work *work, rks_shuffle **by_rank, rks_error *err)
{
    RKS_TRY(rks_shuffle_seal(work->gpu_records, err));
    RKS_TRY(rks_open_by_location(work, 6, by_rank, err));
    RKS_TRY(rks_for_parts(work, work->gpu_records, forward_part, &(sorter){work, *by_rank}, err));
    rks_drop_shuffle(&work->gpu_records);
    return rks_shuffle_seal(*by_rank, err);
}
