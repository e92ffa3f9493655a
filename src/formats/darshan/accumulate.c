#include "formats/darshan/fold.h"

#include "base/map.h"
#include "formats/darshan/log.h"
#include <stdlib.h>
#include <string.h>

typedef struct file_sums {
    int64_t bytes_read, bytes_written, max_offset;
    int64_t nprocs;
} file_sums;

typedef struct rank_times {
    int64_t rank;
    double io, meta, rw;
} rank_times;

struct rks_darshan_accumulator {
    rks_darshan_fold fold;
    int64_t nprocs;
    int64_t bytes;
    double shared_time;
    RKS_ARRAY(file_sums) files;
    RKS_ARRAY(rank_times) ranks;
    rks_map file_index, rank_index;
};

rks_status rks_darshan_accumulator_open(rks_darshan_module module, int64_t nprocs,
                                        rks_darshan_accumulator **out, rks_error *err)
{
    *out = NULL;
    if (!rks_darshan_layout_of(module)->accumulates)
        return rks_fail(err, RKS_ERR_USAGE,
                        "%s records cannot be accumulated; those of POSIX, MPI-IO, STDIO, DFS and "
                        "DAOS can",
                        rks_darshan_layout_of(module)->name);
    if (!(*out = calloc(1, sizeof **out))) return rks_fail_memory(err);
    rks_darshan_fold_begin(&(*out)->fold, module, RKS_FOLD_SUMMARY);
    (*out)->nprocs = nprocs;
    return RKS_OK;
}

void rks_darshan_accumulator_close(rks_darshan_accumulator *accumulator)
{
    if (!accumulator) return;
    free(accumulator->files.items);
    free(accumulator->ranks.items);
    rks_map_release(&accumulator->file_index);
    rks_map_release(&accumulator->rank_index);
    free(accumulator);
}

static file_sums *find_file(rks_darshan_accumulator *sums, uint64_t id)
{
    uint32_t index = rks_map_get(&sums->file_index, id);
    if (index != RKS_NONE) return &sums->files.items[index];
    if (!rks_array_reserve(&sums->files, 1) ||
        !rks_map_put(&sums->file_index, id, (uint32_t)sums->files.count))
        return NULL;
    file_sums *file = &sums->files.items[sums->files.count++];
    *file = (file_sums){.max_offset = sums->fold.layout->roles->max_byte_read < 0 ? -1 : 0};
    return file;
}

static rank_times *find_rank(rks_darshan_accumulator *sums, int64_t rank)
{
    uint32_t index = rks_map_get(&sums->rank_index, (uint64_t)rank);
    if (index != RKS_NONE) return &sums->ranks.items[index];
    if (!rks_array_reserve(&sums->ranks, 1) ||
        !rks_map_put(&sums->rank_index, (uint64_t)rank, (uint32_t)sums->ranks.count))
        return NULL;
    rank_times *times = &sums->ranks.items[sums->ranks.count++];
    *times = (rank_times){.rank = rank};
    return times;
}

rks_status rks_darshan_accumulate(rks_darshan_accumulator *accumulator,
                                  const rks_darshan_record *record, rks_error *err)
{
    const rks_darshan_roles *roles = accumulator->fold.layout->roles;
    int64_t bytes_read = record->ints[roles->bytes_read];
    int64_t bytes_written = record->ints[roles->bytes_written];
    file_sums *file = find_file(accumulator, record->id);
    if (!file) return rks_fail_memory(err);
    if (record->rank < 0) {
        accumulator->shared_time += record->floats[roles->fastest_time + 1];
    } else {
        rank_times *times = find_rank(accumulator, record->rank);
        if (!times) return rks_fail_memory(err);
        double meta = record->floats[roles->meta_time];
        times->io += meta + record->floats[roles->read_time] + record->floats[roles->write_time];
        times->meta += meta;
        times->rw += record->floats[roles->read_time] + record->floats[roles->write_time];
    }

    file->bytes_read = rks_darshan_add(file->bytes_read, bytes_read);
    file->bytes_written = rks_darshan_add(file->bytes_written, bytes_written);
    for (int side = 0; roles->max_byte_read >= 0 && side < 2; side++)
        file->max_offset = RKS_MAX(file->max_offset, record->ints[roles->max_byte_read + side]);
    file->nprocs = record->rank < 0 || file->nprocs < 0 ? -1 : file->nprocs + 1;
    accumulator->bytes =
        rks_darshan_add(accumulator->bytes, rks_darshan_add(bytes_read, bytes_written));
    rks_darshan_fold_add(&accumulator->fold, record);
    return RKS_OK;
}

const rks_darshan_layout *rks_darshan_accumulator_layout(const rks_darshan_accumulator *accumulator)
{
    return accumulator->fold.layout;
}

static void count_file(rks_darshan_files *files, const file_sums *file, int64_t job_nprocs)
{
    files->count++;
    files->bytes_read = rks_darshan_add(files->bytes_read, file->bytes_read);
    files->bytes_written = rks_darshan_add(files->bytes_written, file->bytes_written);
    files->max_bytes_read = RKS_MAX(files->max_bytes_read, file->bytes_read);
    files->max_bytes_written = RKS_MAX(files->max_bytes_written, file->bytes_written);
    if (file->max_offset < 0) {
        files->offset_sum = files->offset_max = -1;
    } else {
        files->offset_sum = rks_darshan_add(files->offset_sum, file->max_offset);
        files->offset_max = RKS_MAX(files->offset_max, file->max_offset);
    }
    bool all = files->nprocs < 0 || file->nprocs < 0 || files->nprocs + file->nprocs >= job_nprocs;
    files->nprocs = all ? -1 : files->nprocs + file->nprocs;
}

static void count_files(const rks_darshan_accumulator *sums, rks_darshan_files *categories)
{
    for (size_t i = 0; i < sums->files.count; i++) {
        const file_sums *file = &sums->files.items[i];
        bool read = file->bytes_read > 0;
        bool written = file->bytes_written > 0;
        const bool belongs[] = {
            [RKS_DARSHAN_ALL_FILES] = true,
            [RKS_DARSHAN_READ_ONLY] = read && !written,
            [RKS_DARSHAN_WRITE_ONLY] = written && !read,
            [RKS_DARSHAN_READ_WRITE] = read && written,
            [RKS_DARSHAN_UNIQUE] = file->nprocs == 1,
            [RKS_DARSHAN_SHARED] = file->nprocs == -1,
            [RKS_DARSHAN_PARTLY_SHARED] = file->nprocs > 1,
        };
        for (size_t category = 0; category < RKS_COUNT(belongs); category++)
            if (belongs[category]) count_file(&categories[category], file, sums->nprocs);
    }
}

void rks_darshan_totals_of(const rks_darshan_accumulator *accumulator, rks_darshan_totals *totals)
{
    rank_times slowest = {0};
    for (size_t i = 0; i < accumulator->ranks.count; i++) {
        const rank_times *times = &accumulator->ranks.items[i];
        if (times->io > slowest.io || (times->io == slowest.io && times->rank < slowest.rank))
            slowest = *times;
    }
    *totals = (rks_darshan_totals){.summary = rks_darshan_fold_result(&accumulator->fold),
                                   .bytes = accumulator->bytes,
                                   .slowest_rank = slowest.rank,
                                   .slowest_io_time = slowest.io,
                                   .slowest_meta_time = slowest.meta,
                                   .slowest_rw_time = slowest.rw,
                                   .shared_time = accumulator->shared_time,
                                   .time = slowest.io + accumulator->shared_time};
    if (totals->time != 0) totals->mib_per_s = (double)totals->bytes / 1048576.0 / totals->time;
    count_files(accumulator, totals->files);
}
