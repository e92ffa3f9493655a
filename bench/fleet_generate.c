/* Usage: fleet_generate FOLDER COUNT [FIRST]
 * Writes the logs FIRST to FIRST + COUNT - 1 of a simulated centre, spread evenly over 2025 in a
 * year/month/day tree. Log i has job id 1000 + i and the habit i % 5; the rest varies with i. */
#include "base/array.h"
#include "base/file.h"
#include "formats/darshan/counters.h"
#include <rankscope/darshan.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { YEAR_2025 = 1735689600, YEAR = 365 * 86400, MIB = 1 << 20, MOST_FILES = 8, NAME_ROOM = 100 };
typedef enum habit { QUIET, TINY_WRITES, MANY_OPENS, ONE_STRIPE, COLLECTIVE, HABITS } habit;

static const char *const programs[HABITS] = {"solver", "tracer", "train", "climate", "cosmo"};
static rks_error err;

static void check(rks_status status)
{
    if (status == RKS_OK) return;
    fprintf(stderr, "fleet_generate: %s\n", err.message);
    exit(1);
}

static int64_t below(uint64_t *seed, int64_t limit)
{
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return (int64_t)((*seed >> 33) % (uint64_t)limit);
}

typedef struct plan {
    habit habit;
    uint64_t seed;
    int64_t processes;
    double io_seconds;
    int files;
    char names[MOST_FILES][NAME_ROOM]; /* the first is shared by all ranks */
    rks_darshan_writer *writer;
} plan;

static void put(const plan *job, const char *name, rks_darshan_record record)
{
    record.id = rks_darshan_id_of(name);
    check(rks_darshan_write(job->writer, &record, &err));
}

static void write_posix(plan *job, int file)
{
    bool shared = file == 0;
    int64_t ranks = shared ? job->processes : 1;
    bool tiny = shared && job->habit == TINY_WRITES, opens = shared && job->habit == MANY_OPENS;
    int64_t size = tiny ? 64 : 8 * MIB;
    int64_t calls = tiny ? 200000 : shared ? 128 : 1 + below(&job->seed, 20);
    double seconds = shared ? job->io_seconds : 1e-4 * (double)(1 + below(&job->seed, 99));
    int64_t ints[RKS_POSIX_INT_COUNT] = {0};
    double floats[RKS_POSIX_FLOAT_COUNT] = {0};
    bool reads = file == 1;
    ints[RKS_POSIX_OPENS] = ranks * (opens ? 50000 : 1);
    ints[reads ? RKS_POSIX_READS : RKS_POSIX_WRITES] = ranks * calls;
    ints[reads ? RKS_POSIX_SEQ_READS : RKS_POSIX_SEQ_WRITES] = ranks * calls;
    ints[reads ? RKS_POSIX_BYTES_READ : RKS_POSIX_BYTES_WRITTEN] = ranks * calls * size;
    ints[reads ? RKS_POSIX_MAX_BYTE_READ : RKS_POSIX_MAX_BYTE_WRITTEN] = ranks * calls * size - 1;
    ints[reads  ? RKS_POSIX_SIZE_READ_4M_10M
         : tiny ? RKS_POSIX_SIZE_WRITE_0_100
                : RKS_POSIX_SIZE_WRITE_4M_10M] = ranks * calls;
    ints[RKS_POSIX_FILE_ALIGNMENT] = MIB;
    ints[RKS_POSIX_FASTEST_RANK_BYTES] = ints[RKS_POSIX_SLOWEST_RANK_BYTES] = shared * calls * size;
    floats[opens   ? RKS_POSIX_F_META_TIME
           : reads ? RKS_POSIX_F_READ_TIME
                   : RKS_POSIX_F_WRITE_TIME] = seconds * (double)ranks;
    floats[RKS_POSIX_F_FASTEST_RANK_TIME] = floats[RKS_POSIX_F_SLOWEST_RANK_TIME] =
        shared * seconds;
    floats[RKS_POSIX_F_OPEN_START_TIMESTAMP] = 1e-3 * (double)below(&job->seed, 1000);
    floats[RKS_POSIX_F_CLOSE_END_TIMESTAMP] = 1 + seconds;
    int64_t rank = shared ? -1 : below(&job->seed, job->processes);
    put(job, job->names[file], (rks_darshan_record){.rank = rank, .ints = ints, .floats = floats});
}

static void write_mpiio(const plan *job)
{
    int64_t ints[RKS_MPIIO_INT_COUNT] = {0};
    double floats[RKS_MPIIO_FLOAT_COUNT] = {0};
    ints[RKS_MPIIO_COLL_OPENS] = job->processes;
    ints[RKS_MPIIO_COLL_WRITES] = ints[RKS_MPIIO_SIZE_WRITE_AGG_4M_10M] = 128 * job->processes;
    ints[RKS_MPIIO_FASTEST_RANK_BYTES] = ints[RKS_MPIIO_SLOWEST_RANK_BYTES] = 1024L * MIB;
    ints[RKS_MPIIO_BYTES_WRITTEN] = job->processes * 1024 * MIB;
    floats[RKS_MPIIO_F_WRITE_TIME] = job->io_seconds * (double)job->processes;
    floats[RKS_MPIIO_F_FASTEST_RANK_TIME] = floats[RKS_MPIIO_F_SLOWEST_RANK_TIME] = job->io_seconds;
    put(job, job->names[0], (rks_darshan_record){.rank = -1, .ints = ints, .floats = floats});
}

static void write_layout(plan *job)
{
    int64_t osts[32];
    int64_t count = job->habit == ONE_STRIPE ? 1 : (int64_t)RKS_COUNT(osts);
    int64_t first = below(&job->seed, 200);
    for (int64_t i = 0; i < count; i++)
        osts[i] = first + i;
    rks_darshan_component whole = {MIB, count, .extent_end = -1};
    put(job, job->names[0],
        (rks_darshan_record){.rank = -1,
                             .components = &whole,
                             .component_count = 1,
                             .list = osts,
                             .list_count = (size_t)count});
}

static void write_console(plan *job)
{
    int64_t ints[RKS_STDIO_INT_COUNT] = {[RKS_STDIO_OPENS] = 1};
    double floats[RKS_STDIO_FLOAT_COUNT] = {[RKS_STDIO_F_WRITE_TIME] = 0.001};
    ints[RKS_STDIO_WRITES] = 1 + below(&job->seed, 500);
    ints[RKS_STDIO_BYTES_WRITTEN] = 60 * ints[RKS_STDIO_WRITES];
    put(job, "<STDOUT>", (rks_darshan_record){.ints = ints, .floats = floats});
}

static void write_records(plan *job)
{
    for (int file = 0; file < job->files; file++)
        check(rks_darshan_write_name(job->writer, rks_darshan_id_of(job->names[file]),
                                     job->names[file], &err));
    check(rks_darshan_write_name(job->writer, rks_darshan_id_of("<STDOUT>"), "<STDOUT>", &err));
    check(rks_darshan_write_module(job->writer, RKS_DARSHAN_POSIX, 0, &err));
    for (int file = 0; file < job->files; file++)
        write_posix(job, file);
    check(rks_darshan_write_module(job->writer, RKS_DARSHAN_MPIIO, 0, &err));
    if (job->habit == COLLECTIVE) write_mpiio(job);
    check(rks_darshan_write_module(job->writer, RKS_DARSHAN_LUSTRE, 0, &err));
    write_layout(job);
    check(rks_darshan_write_module(job->writer, RKS_DARSHAN_STDIO, 0, &err));
    write_console(job);
}

static void write_log(const char *root, long index, time_t start)
{
    static const rks_darshan_mount mounts[] = {
        {"/scratch", "lustre"}, {"/project", "lustre"}, {"/home", "nfs"}, {"/", "ext4"}};
    plan job = {(habit)(index % HABITS), (uint64_t)index * 0x9E3779B97F4A7C15U};
    int user = (int)below(&job.seed, 1 + below(&job.seed, 200));
    int64_t run = 600 + below(&job.seed, 7200);
    job.processes = 8L << below(&job.seed, 7);
    job.io_seconds = job.habit == QUIET || job.habit == COLLECTIVE
                         ? 0.5
                         : (double)(run * (15 + below(&job.seed, 30))) / 100;
    job.files = 2 + (int)below(&job.seed, MOST_FILES - 1);
    for (int file = 0; file < job.files; file++)
        snprintf(job.names[file], NAME_ROOM, "%s/user%d/run%ld/part%d.dat", mounts[user % 2].path,
                 user, index, file);
    snprintf(job.names[1], NAME_ROOM, "/project/inputs/mesh%d.h5", user % 10);

    char program[NAME_ROOM], command[2 * NAME_ROOM], path[4096];
    snprintf(program, sizeof program, "%s%d", programs[job.habit], user % 8);
    snprintf(command, sizeof command, "/home/user%d/bin/%s --case %ld", user, program, index);
    struct tm day;
    gmtime_r(&start, &day);
    int length = snprintf(path, sizeof path, "%.3000s/%d/%d/%d", root, day.tm_year + 1900,
                          day.tm_mon + 1, day.tm_mday);
    check(rks_folder_create(path, 0777, &err));
    snprintf(path + length, sizeof path - (size_t)length, "/user%d_%s_id%ld-1_%d-%d_1.darshan",
             user, program, 1000 + index, day.tm_mon + 1, day.tm_mday);
    rks_darshan_job head = {.uid = 5000 + user,
                            .start_s = start,
                            .end_s = start + run,
                            .nprocs = job.processes,
                            .jobid = 1000 + index,
                            .exe = command,
                            .metadata = "lib_ver=3.5.0\n",
                            .mounts = mounts,
                            .mount_count = RKS_COUNT(mounts)};
    check(rks_darshan_writer_open(path, &head, &job.writer, &err));
    write_records(&job);
    check(rks_darshan_writer_commit(job.writer, &err));
    rks_darshan_writer_close(job.writer);
}

int main(int argc, char **argv)
{
    if (argc < 3) return 2;
    long count = strtol(argv[2], NULL, 10), first = argc > 3 ? strtol(argv[3], NULL, 10) : 0;
    for (long i = 0; i < count; i++)
        write_log(argv[1], first + i, YEAR_2025 + i * YEAR / count);
    return 0;
}
