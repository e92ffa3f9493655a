#include "analysis/io/job.h"

#include <math.h>
#include <stdlib.h>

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
    }
    sums->misaligned += more->misaligned;
    sums->opens += more->opens;
    sums->stats += more->stats;
    sums->seeks += more->seeks;
    sums->syncs += more->syncs;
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

bool rks_io_is_partial(const rks_io_job *job)
{
    for (rks_io_layer layer = 0; layer < RKS_IO_LAYERS; layer++)
        if (job->modules[rks_io_layer_modules[layer]].region.incomplete) return true;
    return false;
}

void rks_io_job_release(rks_io_job *job)
{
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
