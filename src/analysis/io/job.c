#include "analysis/io/job.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const char *const rks_io_layer_names[RKS_IO_LAYERS] = {"HDF5",  "PnetCDF", "MPI-IO", "POSIX",
                                                       "STDIO", "DFS",     "DAOS"};
const rks_darshan_module rks_io_layer_modules[RKS_IO_LAYERS] = {
    RKS_DARSHAN_H5D,   RKS_DARSHAN_PNETCDF_VAR, RKS_DARSHAN_MPIIO, RKS_DARSHAN_POSIX,
    RKS_DARSHAN_STDIO, RKS_DARSHAN_DFS,         RKS_DARSHAN_DAOS};

void rks_io_sums_add(rks_io_sums *sums, const rks_io_sums *more)
{
    for (int kind = 0; kind < RKS_IO_KINDS; kind++)
        sums->seconds[kind] += more->seconds[kind];
    for (int side = 0; side < 2; side++) {
        sums->bytes[side] += more->bytes[side];
        sums->calls[side] += more->calls[side];
        sums->small_calls[side] += more->small_calls[side];
        sums->small_bytes[side] += more->small_bytes[side];
        sums->small_seconds[side] += more->small_seconds[side];
        sums->collective[side] += more->collective[side];
        sums->nonblocking[side] += more->nonblocking[side];
        sums->backward[side] += more->backward[side];
        sums->consecutive[side] += more->consecutive[side];
    }
    sums->misaligned += more->misaligned;
    sums->switches += more->switches;
    sums->opens += more->opens;
    sums->renames += more->renames;
    sums->filenos += more->filenos;
    sums->stats += more->stats;
    sums->seeks += more->seeks;
    sums->syncs += more->syncs;
}

uint32_t rks_io_find_rank(rks_io_job *job, int64_t number, uint32_t step)
{
    uint32_t index = rks_map_get(&job->rank_index, (uint64_t)number);
    if (index != RKS_NONE) return index;
    index = (uint32_t)job->ranks.count;
    return rks_array_push(&job->ranks, (rks_io_rank){number, RKS_NONE, step}) &&
                   rks_map_put(&job->rank_index, (uint64_t)number, index)
               ? index
               : RKS_NONE;
}

double rks_io_file_size(const rks_io_job *job, uint32_t file)
{
    double size = 0;
    for (rks_io_layer layer = RKS_IO_POSIX; layer <= RKS_IO_STDIO; layer++) {
        const rks_io_use *use = rks_io_use_of(job, file, layer);
        if (use) size = fmax(size, fmax(use->extent[RKS_IO_READ], use->extent[RKS_IO_WRITE]));
    }
    return size;
}

double rks_io_notable_seconds(const rks_io_thresholds *thresholds, const rks_io_job *job)
{
    /* No time at all is negligible whatever the thresholds. */
    return fmax(DBL_MIN,
                fmax(thresholds->negligible_seconds, thresholds->negligible_share * job->run_time));
}

bool rks_io_is_partial(const rks_io_job *job)
{
    for (rks_io_layer layer = 0; layer < RKS_IO_LAYERS; layer++)
        if (job->modules[rks_io_layer_modules[layer]].region.incomplete) return true;
    return false;
}

bool rks_io_lacks_records(const rks_io_job *job, rks_io_layer layer)
{
    const rks_darshan_region *region = &job->modules[rks_io_layer_modules[layer]].region;
    return job->damaged || region->incomplete || (region->stored_bytes && !region->readable);
}

bool rks_io_is_hdf5(const rks_io_job *job, uint32_t file)
{
    const char *dot = strrchr(job->files.items[file].name, '.');
    return rks_io_use_of(job, file, RKS_IO_HDF5) ||
           (dot && (strcasecmp(dot, ".h5") == 0 || strcasecmp(dot, ".hdf5") == 0));
}

uint64_t rks_io_heatmap_id(rks_io_layer layer)
{
    char name[32];
    snprintf(name, sizeof name, "heatmap:%s",
             layer == RKS_IO_MPIIO ? "MPIIO" : rks_io_layer_names[layer]);
    return rks_darshan_id_of(name);
}

rks_status rks_io_revisit(rks_context *ctx, const rks_io_log *log, rks_darshan_module module,
                          rks_darshan_visit_fn *visit, void *user, rks_error *err)
{
    rks_darshan *opened;
    RKS_TRY(rks_darshan_reopen(ctx, log->path, &opened, err));
    rks_status status = rks_darshan_each(opened, module, visit, user, err);
    rks_darshan_close(opened);
    return status;
}

void rks_io_job_release(rks_io_job *job)
{
    for (size_t i = 0; i < job->log_count; i++)
        rks_supplement_release(&job->logs[i].supplement);
    for (size_t i = 0; i < RKS_DARSHAN_MODULE_COUNT; i++) {
        free(job->modules[i].accesses.items);
        rks_map_release(&job->modules[i].access_index);
    }
    free(job->files.items);
    free(job->uses.items);
    free(job->shares.items);
    free(job->ranks.items);
    rks_map_release(&job->file_index);
    rks_map_release(&job->rank_index);
    rks_names_release(&job->patterns);
    rks_names_release(&job->hosts);
    rks_names_release(&job->mounts);
    rks_arena_release(&job->arena);
    *job = (rks_io_job){0};
}
