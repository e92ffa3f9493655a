/* I/O that is easy to miss, or to take for storage when it is not. Exit code 77 means that the
 * kernel does not offer it. */
#include "must.h"

#include <dirent.h>
#include <fcntl.h>
#include <libaio.h>
#include <linux/io_uring.h>
#include <pthread.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MIB = 1 << 20, SKIPPED = 77 };

static char bytes[MIB];

/* As Go does it. */
static long direct_call(long number, long first, const void *second, long third)
{
#ifdef __x86_64__
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(first), "S"(second), "d"(third)
                     : "rcx", "r11", "memory");
    return number;
#else
    return syscall(number, first, second, third);
#endif
}

static int create(const char *name, int flags)
{
    int fd = open(name, O_CREAT | flags, 0600);
    MUST(fd >= 0);
    return fd;
}

static void folders(void)
{
    struct stat status;
    MUST(mkdir("work", 0700) == 0);
    close(create("work/kept", O_WRONLY));
    for (int i = 0; i < 50; i++) {
        MUST(mkdir("work/sub", 0700) == 0 && stat("work/sub", &status) == 0);
        DIR *listing = opendir("work");
        MUST(listing);
        while (readdir(listing))
            continue;
        MUST(unlinkat(dirfd(listing), "sub", AT_REMOVEDIR) == 0 && closedir(listing) == 0);
        MUST(link("work/kept", "work/hard") == 0 && symlink("kept", "work/soft") == 0);
        MUST(unlink("work/hard") == 0 && remove("work/soft") == 0 && chmod("work/kept", 0600) == 0);
        MUST(open("work/absent", O_RDONLY) < 0 && !fopen("work/absent", "r") && errno == ENOENT);
        MUST(stat("work/absent", &status) < 0 && access("work/deep/absent", R_OK) < 0 &&
             errno == ENOENT);
    }
    free(realpath("work/kept", NULL));
    MUST(open((const char *)8, O_RDONLY) < 0 && errno == EFAULT);
}

static void flags(void)
{
    for (int i = 0; i < 3; i++) {
        int appended = create("appended", O_WRONLY | O_APPEND);
        int replaced = create("replaced", O_WRONLY | O_TRUNC | O_DSYNC);
        FILE *stream = fopen("logged", "a");
        MUST(write(appended, bytes, 100) == 100 && write(replaced, bytes, 100) == 100);
        MUST(stream && fputs("line\n", stream) >= 0 && fclose(stream) == 0);
        MUST(close(appended) == 0 && close(replaced) == 0);
    }
    close(create("synced", O_WRONLY | O_SYNC));
}

/* More requests than the recorder reads at once. The last read passes the end of the file. */
static void asynchronous(void)
{
    enum { COUNT = 200, SIZE = 4096 };
    static struct iocb blocks[COUNT];
    static struct iocb *list[COUNT];
    static struct io_event events[COUNT];
    io_context_t context = 0;
    if (io_setup(COUNT, &context) != 0) exit(SKIPPED);
    int fd = create("data", O_RDWR);
    for (int i = 0; i < COUNT; i++)
        io_prep_pwrite(list[i] = &blocks[i], fd, bytes, SIZE, (long long)i * SIZE);
    MUST(io_submit(context, COUNT, list) == COUNT);
    MUST(io_getevents(context, COUNT, COUNT, events, NULL) == COUNT);
    io_prep_pread(&blocks[0], fd, bytes, SIZE, 0);
    io_prep_pread(&blocks[1], fd, bytes, SIZE, COUNT * SIZE - 10);
    io_prep_pread(&blocks[2], -1, bytes, SIZE, 0);
    MUST(io_submit(context, 3, list) == 2 && io_submit(context, 1, list + 2) == -EBADF);
    MUST(io_getevents(context, 2, 2, events, NULL) == 2);
#ifdef __x86_64__
    MUST(syscall(SYS_io_submit, context, 1, list) == 1);
    MUST(syscall(SYS_io_getevents, context, 1, 1, events, NULL) == 1);
#else
    MUST(io_submit(context, 1, list) == 1 && io_getevents(context, 1, 1, events, NULL) == 1);
#endif
}

static void mapped(void)
{
    const size_t size = (size_t)8 * MIB;
    int fd = create("data", O_RDWR);
    MUST(ftruncate(fd, (off_t)size) == 0);
    char *view = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    MUST(view != MAP_FAILED && close(fd) == 0);
    memset(view, 1, size / 2);
    if (fork() == 0) _exit(!memset(view + size / 2, 1, size / 2));
    wait(NULL);
    MUST(msync(view, MIB, MS_SYNC) == 0 && msync(view + MIB, MIB, MS_SYNC) == 0);
}

/* One write through a ring. */
static void ring(void)
{
    struct io_uring_params setup = {0};
    int fd = create("data", O_RDWR);
    int queue = (int)direct_call(SYS_io_uring_setup, 1, &setup, 0);
    if (queue < 0) exit(SKIPPED);
    const int how = MAP_SHARED | MAP_POPULATE;
    char *heads = mmap(NULL, setup.sq_off.array + sizeof(unsigned), PROT_READ | PROT_WRITE, how,
                       queue, IORING_OFF_SQ_RING);
    struct io_uring_sqe *entry =
        mmap(NULL, sizeof *entry, PROT_READ | PROT_WRITE, how, queue, IORING_OFF_SQES);
    MUST(heads != MAP_FAILED && entry != MAP_FAILED);
    *entry = (struct io_uring_sqe){
        .opcode = IORING_OP_WRITE, .fd = fd, .addr = (uintptr_t)bytes, .len = MIB};
    __atomic_store_n((unsigned *)(void *)(heads + setup.sq_off.tail), 1, __ATOMIC_RELEASE);
    MUST(syscall(SYS_io_uring_enter, queue, 1, 1, IORING_ENTER_GETEVENTS, NULL, 0) == 1);
}

static void direct(void)
{
    int fd = create("data", O_WRONLY);
    for (int i = 0; i < 8; i++)
        MUST(direct_call(SYS_write, fd, bytes, MIB) == MIB);
}

/* The numbers of two files that were closed unseen go to a pair of sockets. */
static void reused(void)
{
    int first = create("first", O_WRONLY);
    int second = create("second", O_WRONLY);
    int ends[2];
    MUST(write(first, bytes, 5) == 5);
    MUST(syscall(SYS_close, first) == 0 && direct_call(SYS_close, second, NULL, 0) == 0);
    MUST(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0 && ends[0] == first && ends[1] == second);
    for (int i = 0; i < 2; i++)
        MUST(write(ends[i], bytes, 1000) == 1000);
}

static void named_pipe(void)
{
    MUST(mkfifo("pipe", 0600) == 0);
    pid_t child = fork();
    int fd = open("pipe", child ? O_RDONLY : O_WRONLY);
    for (int i = 0; !child && i < 16; i++)
        MUST(write(fd, bytes, MIB) == MIB);
    while (child && read(fd, bytes, MIB) > 0)
        continue;
    if (child) wait(NULL);
}

static void *write_some(void *barrier)
{
    int fd = create("data", O_WRONLY);
    MUST(write(fd, bytes, 100) == 100 && close(fd) == 0);
    if (barrier) pthread_barrier_wait(barrier);
    return NULL;
}

/* Three threads at once, then many one after another, then two forked workers. */
static void workers(void)
{
    pthread_t threads[3];
    pthread_barrier_t barrier;
    pthread_barrier_init(&barrier, NULL, 3);
    for (int i = 0; i < 3; i++)
        MUST(pthread_create(&threads[i], NULL, write_some, &barrier) == 0);
    for (int i = 0; i < 3; i++)
        pthread_join(threads[i], NULL);
    for (int i = 0; i < 50; i++)
        MUST(pthread_create(threads, NULL, write_some, NULL) == 0 &&
             pthread_join(threads[0], NULL) == 0);
    for (int i = 0; i < 2; i++) {
        if (fork() == 0) _exit(write_some(NULL) != NULL);
        wait(NULL);
    }
}

int main(int argc, char **argv)
{
    static const mode modes[] = {{"folders", folders},     {"flags", flags},
                                 {"libaio", asynchronous}, {"mapped", mapped},
                                 {"ring", ring},           {"direct", direct},
                                 {"reused", reused},       {"pipe", named_pipe},
                                 {"workers", workers},     {0}};
    return run_mode(modes, argc, argv);
}
