#include "analysis/io/recorded.h"

#include <math.h>

static double both(const uint64_t pair[2])
{
    return (double)pair[RKS_IO_READ] + (double)pair[RKS_IO_WRITE];
}

static void link_files(rks_io_job *job, const rks_supplement *supplement)
{
    for (size_t i = 0; i < supplement->files.count; i++) {
        const rks_supplement_file *row = &supplement->files.items[i];
        uint32_t index = rks_map_get(&job->file_index, row->id);
        if (index >= job->files.count) continue;
        rks_io_file *file = &job->files.items[index];
        file->recorded = row;
        if (file->uses[RKS_IO_POSIX] != RKS_NONE)
            job->uses.items[file->uses[RKS_IO_POSIX]].sums.syncs +=
                (double)row->calls[RKS_CALL_MSYNC].count;
    }
}

static void add_unseen(rks_io_unseen *unseen, const rks_supplement *supplement)
{
    unseen->causes |= supplement->job.unseen_causes;
    unseen->bytes += both(supplement->job.unseen_bytes);
    unseen->mapped_bytes += (double)supplement->job.mapped_bytes;
    for (size_t i = 0; i < supplement->ranks.count; i++)
        unseen->excluded_seconds =
            fmax(unseen->excluded_seconds, supplement->ranks.items[i].layers.excluded_s);
    for (size_t i = 0; i < supplement->excluded.count; i++)
        unseen->excluded_bytes += both(supplement->excluded.items[i].bytes);
    if (supplement->excluded.count && !unseen->excluded_folder)
        unseen->excluded_folder = supplement->excluded.items[0].folder;
}

rks_status rks_io_read_recorded(rks_io_job *job, rks_darshan *log, rks_io_log *part, rks_error *err)
{
    RKS_TRY(rks_supplement_read(log, &part->supplement, err));
    link_files(job, &part->supplement);
    add_unseen(&job->unseen, &part->supplement);
    return RKS_OK;
}
