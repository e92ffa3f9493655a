/* Writes the log of a made-up job, for tests and benchmarks:
 *
 *     darshan_generate OUT RANKS REQUESTS [--no-dxt]
 *
 * In each of four phases every rank reads a file of its own in small pieces, then writes its part
 * of a file striped over OSTs 0 to 7. Each write is an MPI-IO request around a POSIX one, and
 * REQUESTS counts all three kinds, per rank. The last rank is three times as slow as the others. */
#include "formats/darshan/log.h"
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { PHASES = 4, PHASE_SECONDS = 10, READ_BYTES = 4096, WRITE_BYTES = 1 << 20, BINS = 100 };

static const char shared_name[] = "/scratch/run/checkpoint.dat";

typedef struct plan {
    rks_darshan_writer *writer;
    int64_t ranks;
    int64_t steps; /* reads of a rank, and as many writes */
} plan;

static uint64_t own_file(int64_t rank, char name[64])
{
    snprintf(name, 64, "/home/user/input-%05lld.dat", (long long)rank);
    return rks_darshan_id_of(name);
}

static rks_darshan_segment request(const plan *job, int64_t rank, int64_t step, bool writes,
                                   bool outer)
{
    int64_t per_phase = (job->steps + PHASES - 1) / PHASES;
    int64_t phase = step / per_phase;
    double pace = (rank == job->ranks - 1 ? 3.0 : 1.0) / (double)per_phase;
    double start =
        (double)phase * PHASE_SECONDS + (writes ? 4 : 0.5) + (double)(step % per_phase) * pace;
    double margin = outer ? 0 : 0.05 * pace;
    double length = (0.7 + 0.2 * sin((double)(step * 7 + rank))) * pace;
    int64_t offset = writes ? (step * job->ranks + rank) * WRITE_BYTES : step * READ_BYTES;
    return (rks_darshan_segment){offset, writes ? WRITE_BYTES : READ_BYTES, start + margin,
                                 start + length - margin};
}

static rks_darshan_record identify(int64_t rank, bool writes)
{
    char name[64];
    return (rks_darshan_record){
        .id = writes ? rks_darshan_id_of(shared_name) : own_file(rank, name), .rank = rank};
}

static rks_status write_counters(const plan *job, int64_t rank, bool writes, rks_error *err)
{
    int64_t ints[RKS_POSIX_INT_COUNT] = {[RKS_POSIX_OPENS] = 1};
    double floats[RKS_POSIX_FLOAT_COUNT] = {0};
    rks_darshan_segment last = request(job, rank, job->steps - 1, writes, false);
    ints[RKS_POSIX_READS + writes] = ints[RKS_POSIX_ACCESS1_COUNT] = job->steps;
    ints[RKS_POSIX_SEQ_READS + writes] = job->steps - 1;
    ints[writes ? RKS_POSIX_SIZE_WRITE_100K_1M : RKS_POSIX_SIZE_READ_1K_10K] = job->steps;
    ints[RKS_POSIX_ACCESS1_ACCESS] = last.length;
    ints[RKS_POSIX_BYTES_READ + writes] = job->steps * last.length;
    ints[RKS_POSIX_MAX_BYTE_READ + writes] = last.offset + last.length - 1;
    floats[RKS_POSIX_F_READ_START_TIMESTAMP + writes] = request(job, rank, 0, writes, false).start;
    floats[RKS_POSIX_F_READ_END_TIMESTAMP + writes] = last.end;
    for (int64_t step = 0; step < job->steps; step++) {
        rks_darshan_segment segment = request(job, rank, step, writes, false);
        floats[RKS_POSIX_F_READ_TIME + writes] += segment.end - segment.start;
    }
    rks_darshan_record record = identify(rank, writes);
    record.ints = ints;
    record.floats = floats;
    return rks_darshan_write(job->writer, &record, err);
}

static rks_status write_heatmap(const plan *job, int64_t rank, rks_error *err)
{
    int64_t bins[2][BINS] = {{0}};
    rks_darshan_record record = {.id = rks_darshan_id_of("heatmap:POSIX"),
                                 .rank = rank,
                                 .bin_seconds = (double)PHASES * PHASE_SECONDS / BINS,
                                 .bin_count = BINS,
                                 .read_bins = bins[0],
                                 .write_bins = bins[1]};
    for (int64_t i = 0; i < 2 * job->steps; i++) {
        rks_darshan_segment segment = request(job, rank, i / 2, i % 2, false);
        bins[i % 2][(size_t)(segment.start / record.bin_seconds)] += segment.length;
    }
    return rks_darshan_write(job->writer, &record, err);
}

static rks_status write_requests(const plan *job, int64_t rank, bool writes, bool outer,
                                 rks_error *err)
{
    char host[32];
    snprintf(host, sizeof host, "node%lld", (long long)rank / 4);
    rks_darshan_record record = identify(rank, writes);
    record.host = host;
    *(writes ? &record.write_count : &record.read_count) = (uint64_t)job->steps;
    RKS_TRY(rks_darshan_write(job->writer, &record, err));
    for (int64_t step = 0; step < job->steps; step++) {
        rks_darshan_segment segment = request(job, rank, step, writes, outer);
        RKS_TRY(rks_darshan_write_segments(job->writer, &segment, 1, err));
    }
    return RKS_OK;
}

static rks_status write_log(const plan *job, bool dxt, rks_error *err)
{
    static const rks_darshan_component component = {WRITE_BYTES, 8, .extent_end = -1};
    static const int64_t osts[] = {0, 1, 2, 3, 4, 5, 6, 7};
    char name[64];
    RKS_TRY(rks_darshan_write_name(job->writer, rks_darshan_id_of(shared_name), shared_name, err));
    RKS_TRY(rks_darshan_write_name(job->writer, rks_darshan_id_of("heatmap:POSIX"), "heatmap:POSIX",
                                   err));
    for (int64_t rank = 0; rank < job->ranks; rank++)
        RKS_TRY(rks_darshan_write_name(job->writer, own_file(rank, name), name, err));

    RKS_TRY(rks_darshan_write_module(job->writer, RKS_DARSHAN_POSIX, 0, err));
    for (int64_t i = 0; i < 2 * job->ranks; i++)
        RKS_TRY(write_counters(job, i / 2, i % 2, err));
    RKS_TRY(rks_darshan_write_module(job->writer, RKS_DARSHAN_LUSTRE, 0, err));
    rks_darshan_record layout = {.id = rks_darshan_id_of(shared_name),
                                 .rank = -1,
                                 .components = &component,
                                 .component_count = 1,
                                 .list = osts,
                                 .list_count = RKS_COUNT(osts)};
    RKS_TRY(rks_darshan_write(job->writer, &layout, err));
    RKS_TRY(rks_darshan_write_module(job->writer, RKS_DARSHAN_HEATMAP, 0, err));
    for (int64_t rank = 0; rank < job->ranks; rank++)
        RKS_TRY(write_heatmap(job, rank, err));
    RKS_TRY(rks_darshan_write_module(job->writer, RKS_DARSHAN_DXT_POSIX, 0, err));
    for (int64_t i = 0; dxt && i < 2 * job->ranks; i++)
        RKS_TRY(write_requests(job, i / 2, i % 2, false, err));
    RKS_TRY(rks_darshan_write_module(job->writer, RKS_DARSHAN_DXT_MPIIO, 0, err));
    for (int64_t rank = 0; dxt && rank < job->ranks; rank++)
        RKS_TRY(write_requests(job, rank, true, true, err));
    return rks_darshan_writer_commit(job->writer, err);
}

int main(int argc, char **argv)
{
    static const rks_darshan_mount mounts[] = {{"/scratch", "lustre"}, {"/home", "nfs"}};
    bool usable = argc == 4 || (argc == 5 && strcmp(argv[4], "--no-dxt") == 0);
    plan job = {.ranks = usable ? strtoll(argv[2], NULL, 10) : 0,
                .steps = usable ? strtoll(argv[3], NULL, 10) / 3 : 0};
    rks_error err = {.message = "usage: darshan_generate OUT RANKS REQUESTS [--no-dxt]"};
    rks_darshan_job facts = {.uid = 1000,
                             .start_s = 1700000000,
                             .end_s = 1700000000 + PHASES * PHASE_SECONDS,
                             .nprocs = job.ranks,
                             .jobid = 1,
                             .exe = "./simulation",
                             .metadata = "lib_ver=3.5.0\n",
                             .mounts = mounts,
                             .mount_count = RKS_COUNT(mounts)};
    bool done = job.ranks > 0 && job.steps > 0 &&
                rks_darshan_writer_open(argv[1], &facts, &job.writer, &err) == RKS_OK &&
                write_log(&job, argc == 4, &err) == RKS_OK;
    rks_darshan_writer_close(job.writer);
    if (!done) fprintf(stderr, "%s\n", err.message);
    return !done;
}
