/* Usage: habits NAME [cured]. One process or several, each with one I/O habit. */
#include "habit.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

enum { WORKERS = 4 };

static char data[MIB];

static int create(const char *name, int flags)
{
    return (int)checked(open(name, O_RDWR | O_CREAT | flags, 0600));
}

/* A file of holes, which costs no space. */
static int create_large(const char *name, long size)
{
    int fd = create(name, 0);
    checked(ftruncate(fd, size));
    return fd;
}

static void tiny_writes(bool cured)
{
    int fd = create("out", 0);
    double start = now();
    for (long i = 0; !cured && goes_on(i, start, false); i++)
        checked(write(fd, data, 8));
    if (cured) checked(write(fd, data, MIB));
}

static void tiny_reads(bool cured)
{
    int fd = create_large("in", 1024L * MIB);
    double start = now();
    for (long i = 0; !cured && goes_on(i, start, false); i++)
        checked(read(fd, data, 8));
    if (cured) checked(read(fd, data, MIB));
}

static void sync_each_write(const char *name, bool cured)
{
    int fd = create(name, 0);
    double start = now();
    for (long i = 0; goes_on(i, start, cured); i++) {
        checked(write(fd, data, PAGE));
        if (!cured) checked(fsync(fd));
    }
}

static void syncs(bool cured)
{
    sync_each_write("out", cured);
}

static void o_sync(bool cured)
{
    int fd = create("out", cured ? 0 : O_SYNC);
    double start = now();
    for (long i = 0; goes_on(i, start, cured); i++)
        checked(write(fd, data, PAGE));
}

static void other_syncs(bool cured)
{
    int fd = create("out", 0);
    double start = now();
    for (long i = 0; goes_on(i, start, cured); i++) {
        checked(pwritev2(fd, &(struct iovec){data, PAGE}, 1, -1, cured || i % 2 ? 0 : RWF_DSYNC));
        if (!cured && i % 2)
            checked(sync_file_range(fd, 0, 0, SYNC_FILE_RANGE_WRITE | SYNC_FILE_RANGE_WAIT_AFTER));
    }
}

static void commits(bool cured)
{
    sync_each_write("results.db-journal", cured);
}

/* The calls that libstdc++ makes for std::endl. */
static void stream_lines(bool cured)
{
    FILE *stream = fopen("out", "w");
    checked(stream ? 0 : -1);
    double start = now();
    for (long i = 0; cured ? i == 0 : goes_on(i, start, false); i++)
        checked(write(fileno(stream), data, cured ? MIB : 8));
    fclose(stream);
}

static void mapped_syncs(bool cured)
{
    char *map = mmap(NULL, MIB, PROT_WRITE, MAP_SHARED, create_large("out", MIB), 0);
    checked(map == MAP_FAILED ? -1 : 0);
    double start = now();
    for (long i = 0; goes_on(i, start, cured); i++) {
        map[i % PAGE]++;
        if (!cured) checked(msync(map, MIB, MS_SYNC));
    }
}

static void random_reads(bool cured)
{
    enum { PLACES = 1 << 20, STRIDE = 64 };
    int fd = create_large("in", (long)PLACES * STRIDE);
    double start = now();
    unsigned seed = 1;
    for (long i = 0; !cured && goes_on(i, start, false); i++)
        checked(pread(fd, data, 1, (long)(rand_r(&seed) % PLACES) * STRIDE));
    if (cured) checked(read(fd, data, MIB));
}

static void rereads(bool cured)
{
    int fd = create_large("in", MIB);
    double start = now();
    for (long i = 0; cured ? i == 0 : goes_on(i, start, false); i++)
        checked(pread(fd, data, MIB, 0));
}

static void rewrites(bool cured)
{
    int fd = create("out", 0);
    double start = now();
    for (long i = 0; cured ? i == 0 : goes_on(i, start, false); i++)
        checked(pwrite(fd, data, MIB, 0));
}

static void stats(bool cured)
{
    struct stat status;
    create("in", 0);
    double start = now();
    for (long i = 0; cured ? i == 0 : goes_on(i, start, false); i++)
        checked(stat("in", &status));
}

static void missing_names(bool cured)
{
    struct stat status;
    double start = now();
    for (long i = 0; cured ? i == 0 : goes_on(i, start, false); i++)
        checked(stat("missing.py", &status) == 0 ? -1 : 0);
}

static void scratch_folders(bool cured)
{
    double start = now();
    for (long i = 0; cured ? i == 0 : goes_on(i, start, false); i++) {
        checked(mkdir("scratch", 0700));
        checked(rmdir("scratch"));
    }
}

static void flushes(bool cured)
{
    FILE *log = fopen("log", "w");
    checked(log ? 0 : -1);
    double start = now();
    for (long i = 0; goes_on(i, start, cured); i++) {
        fputs("step\n", log);
        if (!cured) fflush(log);
    }
    fclose(log);
}

/* No wrapper of the C library sees these. */
static void hidden_reads(bool cured)
{
    int fd = create_large("in", MIB);
    for (int i = 0; i < (cured ? 1 : 64); i++) {
        checked(lseek(fd, 0, SEEK_SET));
        checked(cured ? read(fd, data, MIB) : syscall(SYS_read, fd, data, MIB));
    }
}

static bool threads_are_cured;

static void *work_in_thread(void *name)
{
    sync_each_write(name, threads_are_cured);
    return NULL;
}

static char worker_files[WORKERS][2] = {"a", "b", "c", "d"};

static void threads(bool cured)
{
    pthread_t workers[WORKERS];
    threads_are_cured = cured;
    for (int i = 0; i < WORKERS; i++)
        checked(-pthread_create(&workers[i], NULL, work_in_thread, worker_files[i]));
    for (int i = 0; i < WORKERS; i++)
        pthread_join(workers[i], NULL);
    compute(PLANTED_SECONDS);
}

static void processes(bool cured)
{
    for (int i = 0; i < WORKERS; i++) {
        if (checked(fork()) > 0) continue;
        sync_each_write(worker_files[i], cured);
        _exit(0);
    }
    while (wait(NULL) > 0)
        continue;
    compute(PLANTED_SECONDS);
}

/* The healthy controls follow. They have no twins. */

static void bulk_reads(bool cured)
{
    int fd = create_large("in", 1024L * 1024 * MIB);
    double start = now();
    for (long i = 0; goes_on(i, start, cured); i++) {
        checked(read(fd, data, MIB));
        /* Keeps the page cache from filling with zeros. */
        if (i % 64 == 63) posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED);
    }
}

static void appends(bool cured)
{
    (void)cured;
    for (int i = 0; i < 20; i++) {
        int fd = create("out", O_APPEND);
        checked(write(fd, data, MIB));
        close(fd);
    }
}

static void pipe_waits(bool cured)
{
    (void)cured;
    checked(mkfifo("channel", 0600));
    bool writes = checked(fork()) == 0;
    int fd = (int)checked(open("channel", writes ? O_WRONLY : O_RDONLY));
    for (int i = 0; i < 10; i++) {
        if (writes) compute(PLANTED_SECONDS / 10);
        checked(writes ? write(fd, data, 1) : read(fd, data, 1));
    }
}

int main(int argc, char **argv)
{
#define HABIT(name)                                                                                \
    {                                                                                              \
#name, name                                                                                \
    }
    static const habit habits[] = {HABIT(tiny_writes),   HABIT(tiny_reads),
                                   HABIT(syncs),         HABIT(o_sync),
                                   HABIT(other_syncs),   HABIT(commits),
                                   HABIT(stream_lines),  HABIT(mapped_syncs),
                                   HABIT(random_reads),  HABIT(rereads),
                                   HABIT(rewrites),      HABIT(stats),
                                   HABIT(missing_names), HABIT(scratch_folders),
                                   HABIT(flushes),       HABIT(hidden_reads),
                                   HABIT(threads),       HABIT(processes),
                                   HABIT(bulk_reads),    HABIT(appends),
                                   HABIT(pipe_waits),    {0}};
    return run_habit(habits, argc, argv);
}
