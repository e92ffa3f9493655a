/* Writes a gathered job as a Darshan log, and warns of what it lacks. */
#include "record/job.h"

#include "formats/darshan/writer.h"
#include "record/join.h"
#include <mntent.h>
#include <stdio.h>
#include <string.h>

enum { MOST_MOUNTS = 64, NS = 1000000000 };

typedef struct mount_table {
    size_t count;
    rks_darshan_mount mounts[MOST_MOUNTS];
    rks_arena arena;
} mount_table;

static bool holds_no_user_data(const struct mntent *mount)
{
    static const char *const folders[] = {"/proc",       "/sys",           "/dev/pts",
                                          "/dev/mqueue", "/dev/hugepages", "/run",
                                          "/snap",       "/etc",           "/var/lib"};
    for (size_t i = 0; i < RKS_COUNT(folders); i++) {
        size_t length = strlen(folders[i]);
        if (strncmp(mount->mnt_dir, folders[i], length) == 0 && strchr("/", mount->mnt_dir[length]))
            return true;
    }
    return strcmp(mount->mnt_type, "autofs") == 0 || strcmp(mount->mnt_type, "rootfs") == 0;
}

/* Without /proc the log just names no mounts. */
static rks_status read_mounts(mount_table *table, rks_error *err)
{
    FILE *list = setmntent("/proc/self/mounts", "re");
    struct mntent entry;
    char line[4096];
    bool fine = true;
    while (list && fine && table->count < MOST_MOUNTS &&
           getmntent_r(list, &entry, line, sizeof line)) {
        if (holds_no_user_data(&entry)) continue;
        size_t at = 0; /* a later mount hides an earlier one at the same place */
        while (at < table->count && strcmp(table->mounts[at].path, entry.mnt_dir) != 0)
            at++;
        table->count += at == table->count;
        rks_darshan_mount *mount = &table->mounts[at];
        mount->path = rks_arena_printf(&table->arena, "%s", entry.mnt_dir);
        mount->type = rks_arena_printf(&table->arena, "%s", entry.mnt_type);
        fine = mount->path && mount->type;
    }
    if (list) endmntent(list);
    return fine ? RKS_OK : rks_fail_memory(err);
}

static bool has_layer(const rks_recorded_job *job, rks_layer layer)
{
    for (size_t i = 0; i < job->files.count; i++)
        if (job->files.items[i].first_use[layer] != RKS_NONE) return true;
    return false;
}

static bool missed_mpiio(const rks_recorded_job *job)
{
    uint32_t flags = 0;
    for (size_t i = 0; i < job->processes.count; i++)
        flags |= job->processes.items[i].header.mpiio;
    return job->processes.count > 0 && flags != RKS_MPIIO_LOADED &&
           !has_layer(job, RKS_LAYER_MPIIO);
}

static rks_status open_log(const rks_recorded_job *job, const char *path,
                           rks_darshan_writer **writer, rks_error *err)
{
    char metadata[256];
    char launch[64] = "";
    if (job->session->role != RKS_ROLE_WHOLE) rks_launch_line(launch, sizeof launch, job->session);
    (void)snprintf(metadata, sizeof metadata,
                   RKS_RECORDER_LINE "%s\nrankscope_unrecorded=%sPnetCDF,DAOS\n%s", rks_version(),
                   missed_mpiio(job) ? "MPI-IO," : "", launch);
    mount_table table = {0};
    rks_status st = read_mounts(&table, err);
    rks_darshan_job head = {
        .uid = job->session->uid,
        .start_s = job->start_ns / NS,
        .start_ns = job->start_ns % NS,
        .end_s = job->end_ns / NS,
        .end_ns = job->end_ns % NS,
        .nprocs = job->ranks,
        .jobid = job->session->job_id,
        .exe = job->session->command,
        .metadata = metadata,
        .mounts = table.mounts,
        .mount_count = table.count,
    };
    if (st == RKS_OK) st = rks_darshan_writer_open_private(path, &head, writer, err);
    rks_arena_release(&table.arena);
    return st;
}

static rks_status start_module(const rks_recorded_job *job, rks_darshan_writer *writer,
                               rks_darshan_module module, bool incomplete, rks_error *err)
{
    RKS_TRY(rks_check_cancel(job->ctx, err));
    return rks_darshan_write_module(writer, module, incomplete ? RKS_DARSHAN_MARK_INCOMPLETE : 0,
                                    err);
}

static rks_status write_contents(const rks_recorded_job *job, rks_darshan_writer *writer,
                                 rks_error *err)
{
    static const rks_darshan_module counted[RKS_LAYERS] = {
        RKS_DARSHAN_POSIX, RKS_DARSHAN_MPIIO, RKS_DARSHAN_STDIO, RKS_DARSHAN_H5F, RKS_DARSHAN_H5D};
    static const rks_darshan_module traced[] = {RKS_DARSHAN_DXT_POSIX, RKS_DARSHAN_DXT_MPIIO};
    for (size_t i = 0; i < job->files.count; i++)
        RKS_TRY(
            rks_darshan_write_name(writer, job->files.items[i].id, job->files.items[i].name, err));
    for (int layer = 0; layer < RKS_HEAT_LAYERS; layer++)
        RKS_TRY(rks_darshan_write_name(writer, rks_darshan_id_of(rks_heatmap_names[layer]),
                                       rks_heatmap_names[layer], err));

    bool tracing = false;
    for (size_t i = 0; i < job->processes.count; i++)
        tracing |= job->processes.items[i].header.trace_bytes > 0;
    bool lacks_processes = job->lost_process || job->damaged || job->missing_ranks > 0;
    for (rks_layer layer = 0; layer < RKS_LAYERS; layer++) {
        bool incomplete = (job->losses[layer] & ~(uint32_t)RKS_LOSS_TRACE) ||
                          (lacks_processes && (layer == RKS_LAYER_POSIX || has_layer(job, layer)));
        RKS_TRY(start_module(job, writer, counted[layer], incomplete, err));
        RKS_TRY(rks_record_counter_module(job, layer, counted[layer], writer, err));
        bool cut = job->losses[layer] & RKS_LOSS_TRACE;
        if (layer >= RKS_COUNT(traced) || !(tracing || cut)) continue;
        RKS_TRY(start_module(job, writer, traced[layer], incomplete || cut, err));
        RKS_TRY(rks_record_dxt_module(job, layer, writer, err));
    }
    RKS_TRY(start_module(job, writer, RKS_DARSHAN_LUSTRE, false, err));
    RKS_TRY(rks_record_lustre_module(job, writer, err));
    RKS_TRY(start_module(job, writer, RKS_DARSHAN_HEATMAP, false, err));
    RKS_TRY(rks_record_heatmap_module(job, writer, err));
    return RKS_OK;
}

static void warn_of_gaps(const rks_recorded_job *job, const char *path)
{
    rks_context *ctx = job->ctx;
    if (job->gaps & RKS_GAP_FILES)
        rks_warn(ctx,
                 "%s is partial: a process used more files than there was room for; raise "
                 "--max-files (" RKS_ENV_MAX_FILES ")",
                 path);
    if (job->gaps & RKS_GAP_TRACE)
        rks_warn(ctx,
                 "%s is partial: a process made more requests than there was room to trace; raise "
                 "--dxt-memory (" RKS_ENV_DXT_MEMORY ")",
                 path);
    if (job->gaps & RKS_GAP_SPACE)
        rks_warn(ctx,
                 "%s is partial: a process could not store its counters; give --tmp a local folder "
                 "with room, and check 'ulimit -f', 'ulimit -n' and 'ulimit -v'",
                 path);
    if (job->gaps & RKS_GAP_UNREACHED)
        rks_warn(
            ctx,
            "%s is partial: a process could not reach the counters, as when it runs as another "
            "user or has a /dev/shm of its own; give --tmp a folder that it sees, or record it "
            "there",
            path);
    if (job->missing_ranks > 0 && job->session->role != RKS_ROLE_LONE)
        rks_warn_damage(ctx,
                        "%s is partial: %d of %d ranks left no counters; if they ran on other "
                        "nodes, put 'rankscope record' after mpirun or srun, and if they were "
                        "killed, use --recover on their nodes",
                        path, job->missing_ranks, job->ranks);
}

rks_status rks_recorded_job_write(const rks_recorded_job *job, const char *path, const char *name,
                                  rks_error *err)
{
    rks_darshan_writer *writer = NULL;
    rks_supplement supplement;
    rks_status st = rks_record_supplement(job, &supplement, err);
    if (st == RKS_OK) st = open_log(job, path, &writer, err);
    if (st == RKS_OK) st = write_contents(job, writer, err);
    if (st == RKS_OK) st = rks_supplement_write(writer, &supplement, err);
    if (st == RKS_OK) st = rks_darshan_writer_commit(writer, err);
    rks_darshan_writer_close(writer);
    rks_supplement_release(&supplement);
    if (st == RKS_OK) warn_of_gaps(job, name);
    return st;
}
