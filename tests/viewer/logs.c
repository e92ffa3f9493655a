/* Usage: viewer_logs FILE small|partial|periodic|untraced|RANKS
 * Writes a Darshan log whose every figure the browser tests know. With RANKS, each rank makes
 * 10,000 requests of 64 KiB, one a millisecond: writes for five seconds, then reads. */
#include "formats/darshan/counters.h"
#include "formats/darshan/log.h"
#include "support/support.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define STRIPED "/scratch/run/out.dat"
#define LOCAL "/home/me/<b>notes.txt"

enum { MIB = 1 << 20, BLOCK = 5 * MIB / 4, SMALL_RANKS = 4, REQUESTS = 10000, CHUNK = 1 << 16 };

static void begin_module(rks_darshan_writer *log, rks_darshan_module module)
{
    assert_ok(rks_darshan_write_module(log, module, 0, &test_err));
}

static void trace(rks_darshan_writer *log, const char *file, int64_t rank,
                  const rks_darshan_segment *segments, uint64_t writes, uint64_t reads)
{
    rks_darshan_record record = {.id = rks_darshan_id_of(file),
                                 .rank = rank,
                                 .host = "node0",
                                 .write_count = writes,
                                 .read_count = reads};
    assert_ok(rks_darshan_write(log, &record, &test_err));
    assert_ok(rks_darshan_write_segments(log, segments, writes + reads, &test_err));
}

/* Stripes of 1 MiB on OSTs 5, 9 and 14. */
static void stripe(rks_darshan_writer *log)
{
    static const rks_darshan_component whole = {MIB, 3, .extent_end = -1};
    static const int64_t osts[] = {5, 9, 14};
    rks_darshan_record record = {.id = rks_darshan_id_of(STRIPED),
                                 .rank = -1,
                                 .components = &whole,
                                 .component_count = 1,
                                 .list = osts,
                                 .list_count = RKS_COUNT(osts)};
    begin_module(log, RKS_DARSHAN_LUSTRE);
    assert_ok(rks_darshan_write(log, &record, &test_err));
}

/* Each rank writes a block through MPI-IO, where rank 3 is slow, and later reads 64 bytes. */
static void small(rks_darshan_writer *log)
{
    static const double ends[SMALL_RANKS] = {2, 2.25, 2.5, 4};
    static const rks_darshan_segment notes[] = {
        {0, 4096, 8.5, 8.75, 0}, {4096, 4096, 9, 9.25, 0}, {8192, 2L * MIB, 9.5, 10, 0}};
    begin_module(log, RKS_DARSHAN_DXT_POSIX);
    for (int64_t rank = 0; rank < SMALL_RANKS; rank++) {
        rks_darshan_segment both[] = {{rank * BLOCK, BLOCK, 1, ends[rank], 0},
                                      {rank * MIB, 64, 7, 8, 0}};
        trace(log, STRIPED, rank, both, 1, 1);
    }
    trace(log, LOCAL, 0, notes, RKS_COUNT(notes), 0);
    begin_module(log, RKS_DARSHAN_DXT_MPIIO);
    for (int64_t rank = 0; rank < SMALL_RANKS; rank++)
        trace(log, STRIPED, rank, &(rks_darshan_segment){rank * BLOCK, BLOCK, 0, 4.5, 0}, 1, 0);
}

/* The counters know of 1,000 reads, but the trace ends after two. */
static void partial(rks_darshan_writer *log)
{
    static const int64_t ints[RKS_POSIX_INT_COUNT] = {[RKS_POSIX_READS] = 1000};
    static const double floats[RKS_POSIX_FLOAT_COUNT];
    static const rks_darshan_segment reads[] = {{0, 64, 1, 2, 0}, {64, 64, 3, 4, 0}};
    rks_darshan_record counters = {.id = rks_darshan_id_of(LOCAL), .ints = ints, .floats = floats};
    begin_module(log, RKS_DARSHAN_POSIX);
    assert_ok(rks_darshan_write(log, &counters, &test_err));
    assert_ok(rks_darshan_write_module(log, RKS_DARSHAN_DXT_POSIX, RKS_DARSHAN_MARK_INCOMPLETE,
                                       &test_err));
    trace(log, LOCAL, 0, reads, 0, RKS_COUNT(reads));
}

/* Three outputs, 3 s apart. In each, rank 2 writes twice as much and ends last. Each rank also
 * writes to ten files of its own. */
static void periodic(rks_darshan_writer *log)
{
    enum { OUTPUTS = 3, OWN_FILES = 10 };
    for (int i = 0; i < SMALL_RANKS * OWN_FILES; i++) {
        const char *name = test_format("/scratch/own%d", i);
        assert_ok(rks_darshan_write_name(log, rks_darshan_id_of(name), name, &test_err));
    }
    begin_module(log, RKS_DARSHAN_DXT_POSIX);
    for (int64_t rank = 0; rank < SMALL_RANKS; rank++) {
        for (int i = 0; i < OWN_FILES; i++)
            trace(log, test_format("/scratch/own%d", (int)rank * OWN_FILES + i), rank,
                  &(rks_darshan_segment){0, 1, 0.01 * i, 0.01 * (i + 1), 0}, 1, 0);
        for (int output = 0; output < OUTPUTS; output++) {
            double start = 3 * output;
            rks_darshan_segment writes[] = {{0, MIB, start, start + 0.5, 0},
                                            {MIB, MIB, start + 0.5, start + 1, 0}};
            trace(log, STRIPED, rank, writes, rank == 2 ? 2 : 1, 0);
        }
    }
}

static void dense(rks_darshan_writer *log, int64_t ranks)
{
    static rks_darshan_segment segments[REQUESTS];
    begin_module(log, RKS_DARSHAN_DXT_POSIX);
    for (int64_t rank = 0; rank < ranks; rank++) {
        for (int64_t i = 0; i < REQUESTS; i++) {
            double start = (double)i / 1000;
            int64_t offset = (i % (REQUESTS / 2) * ranks + rank) * CHUNK;
            segments[i] = (rks_darshan_segment){offset, CHUNK, start, start + 0.0005, 0};
        }
        trace(log, STRIPED, rank, segments, REQUESTS / 2, REQUESTS / 2);
    }
}

int main(int argc, char **argv)
{
    static const rks_darshan_mount mounts[] = {{"/scratch", "lustre"}, {"/home", "nfs"}};
    if (argc != 3) {
        (void)fputs("usage: viewer_logs FILE small|partial|periodic|untraced|RANKS\n", stderr);
        return 2;
    }
    long ranks = strtol(argv[2], NULL, 10);
    rks_darshan_job job = {.start_s = 1700000000,
                           .end_s = 1700000010,
                           .nprocs = ranks > 0 ? ranks : SMALL_RANKS,
                           .exe = "./writer",
                           .metadata = "",
                           .mounts = mounts,
                           .mount_count = RKS_COUNT(mounts)};
    rks_darshan_writer *log = NULL;
    assert_ok(rks_darshan_writer_open(argv[1], &job, &log, &test_err));
    assert_ok(rks_darshan_write_name(log, rks_darshan_id_of(STRIPED), STRIPED, &test_err));
    assert_ok(rks_darshan_write_name(log, rks_darshan_id_of(LOCAL), LOCAL, &test_err));
    if (strcmp(argv[2], "periodic") == 0)
        periodic(log);
    else
        stripe(log);
    if (ranks > 0)
        dense(log, ranks);
    else if (strcmp(argv[2], "small") == 0)
        small(log);
    else if (strcmp(argv[2], "partial") == 0)
        partial(log);
    assert_ok(rks_darshan_writer_commit(log, &test_err));
    rks_darshan_writer_close(log);
    return 0;
}
