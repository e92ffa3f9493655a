/* Does known I/O in the current folder: `known_io SCENE`. It fails if a call's result or errno is
 * not what it would be without the recorder. */
#include <aio.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#define CHECK(condition) check(condition, #condition, __LINE__)

static _Alignas(8) char bytes[4096];
/* Unknown to the compiler, so that a fortified build calls the checking variants. */
static volatile size_t ten = 10;
static volatile int for_reading = O_RDONLY;
static long amount;

static void check(int holds, const char *condition, int line)
{
    if (holds) return;
    fprintf(stderr, "line %d: %s: %s\n", line, condition, strerror(errno));
    _exit(70);
}

static int create(const char *name)
{
    int fd = open(name, O_RDWR | O_CREAT | O_TRUNC, 0644);
    CHECK(fd >= 0);
    return fd;
}

static void await(pid_t child)
{
    int status;
    CHECK(child > 0 && waitpid(child, &status, 0) == child && status == 0);
}

static void pattern(void)
{
    errno = EDOM;
    int fd = create("data");
    for (int i = 0; i < 10; i++)
        CHECK(write(fd, bytes, 100) == 100);
    CHECK(lseek(fd, 0, SEEK_SET) == 0);
    CHECK(read(fd, bytes, 100) == 100 && read(fd, bytes + 1, 100) == 100);
    CHECK(pread(fd, bytes, 50, 400) == 50 && pread(fd, bytes, 50, 600) == 50);
    CHECK(pwrite(fd, bytes, 2000, 4096) == 2000 && write(fd, bytes, 100) == 100);
    CHECK(read(fd, bytes, 0) == 0 && fsync(fd) == 0);
    int copy = dup(fd);
    CHECK(copy == fd + 1 && close(copy) == 0 && close(fd) == 0);
    CHECK(errno == EDOM);
    CHECK(write(fd, bytes, 1) == -1 && errno == EBADF);
    CHECK(open("absent", O_RDONLY) == -1 && errno == ENOENT);
}

static void asynchronous(int fd)
{
    struct aiocb request = {.aio_fildes = fd, .aio_buf = bytes, .aio_nbytes = 10};
    CHECK(aio_write(&request) == 0);
    while (aio_error(&request) == EINPROGRESS)
        usleep(100);
    CHECK(aio_return(&request) == 10);
    request.aio_lio_opcode = LIO_READ;
    CHECK(lio_listio(LIO_WAIT, (struct aiocb *[]){&request}, 1, NULL) == 0 &&
          aio_return(&request) == 10);
}

static int visit(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status;
    if (kind == FTW_F) CHECK(close(open(path + place->base, O_RDONLY)) == 0);
    return 0;
}

static void variants(void)
{
    struct iovec parts[] = {{bytes, 4}, {bytes + 8, 6}};
    struct stat status;
    struct statx extended;
    CHECK(mkdir("sub", 0755) == 0);
    int folder = open("sub/", O_RDONLY | O_DIRECTORY);
    int fd = openat(folder, ".//data", O_RDWR | O_CREAT, 0600);
    CHECK(writev(fd, parts, 2) == 10 && pwritev(fd, parts, 2, 10) == 10);
    CHECK(pwritev2(fd, parts, 2, 20, 0) == 10 && dprintf(fd, "%10d", 1) == 10);
    CHECK(fdatasync(fd) == 0);
    asynchronous(fd);
    CHECK(stat("sub/data", &status) == 0 && lstat("sub/data", &status) == 0);
    CHECK(fstat(fd, &status) == 0 && fstatat(folder, "data", &status, 0) == 0);
    CHECK(statx(folder, "data", 0, STATX_BASIC_STATS, &extended) == 0 && stat("sub", &status) == 0);
    CHECK(close(fcntl(fd, F_DUPFD_CLOEXEC, 0)) == 0 && close(dup3(fd, 100, 0)) == 0 &&
          close(fd) == 0);

    CHECK(fchdir(folder) == 0);
    fd = open("data", for_reading);
    CHECK(read(fd, bytes, ten) == 10 && pread(fd, bytes, ten, 0) == 10 &&
          readv(fd, parts, 2) == 10);
    CHECK(preadv(fd, parts, 2, 0) == 10 && preadv2(fd, parts, 2, -1, 0) == 10);
    int copy = creat("copy", 0640);
    CHECK(copy_file_range(fd, &(off_t){0}, copy, NULL, 10, 0) == 10 &&
          sendfile(copy, fd, &(off_t){0}, 10) == 10);
    CHECK(rename("copy", "moved") == 0 && chdir("..") == 0);
    CHECK(nftw("sub", visit, 4, FTW_CHDIR) == 0);

    /* A pipe that takes over the number of a file is not that file. */
    int ends[2];
    closefrom(folder);
    CHECK(pipe(ends) == 0 && ends[1] == fd && write(ends[1], bytes, 10) == 10);
}

static void streams(void)
{
    FILE *stream = fopen("text", "w+");
    char *line = NULL;
    size_t room = 0;
    int number = 0;
    CHECK(stream && fprintf(stream, "%d\n", 12345) == 6 && fputs("second\nthird\n", stream) >= 0);
    CHECK(fputc('x', stream) == 'x' && fwrite(bytes, 5, 2, stream) == 2 && fflush(stream) == 0);
    rewind(stream);
    CHECK(fscanf(stream, "%d", &number) == 1 && number == 12345 && fgetc(stream) == '\n');
    CHECK(fgets(bytes, (int)ten, stream) && getline(&line, &room, stream) == 6);
    CHECK(fseek(stream, -10, SEEK_END) == 0 && fread(bytes, 1, ten, stream) == 10);
    CHECK(fgetc(stream) == EOF && fileno(stream) > 2 && fclose(stream) == 0);
    stream = fdopen(create("wrapped"), "w");
    CHECK(stream && fprintf(stream, "%s%d", line, 1) == 7 && fclose(stream) == 0);
    free(line);
    stream = open_memstream(&line, &room);
    CHECK(stream && fprintf(stream, "%d", 1) == 1 && fclose(stream) == 0);
    free(line);
    CHECK(printf("%d\n", 42) == 3 && puts("done") >= 0);
}

static void *write_both(void *common)
{
    char name[] = "own-XXXXXX";
    int own = mkstemp(name);
    for (int i = 0; i < 20000; i++)
        CHECK(write(*(int *)common, bytes, 8) == 8 && pwrite(own, bytes, 3, 0) == 3);
    for (int i = 0; i < 1000; i++) {
        snprintf(name, sizeof name, "raced%d", i);
        CHECK(close(create(name)) == 0);
    }
    return NULL;
}

static void threads(void)
{
    pthread_t all[4];
    int common = create("common");
    for (int i = 0; i < 4; i++)
        CHECK(pthread_create(&all[i], NULL, write_both, &common) == 0);
    for (int i = 0; i < 4; i++)
        CHECK(pthread_join(all[i], NULL) == 0);
}

static void family(void)
{
    static char words[][32] = {"sh", "-c", "printf 1234567 >&9"};
    char *const command[] = {words[0], words[1], words[2], NULL};
    int fd = create("inherited");
    int other = create("other");
    CHECK(write(fd, bytes, 1000) == 1000 && dup2(fd, 9) == 9);
    pid_t child = fork();
    if (child == 0) {
        CHECK(write(fd, bytes, 100) == 100);
        execv("/bin/sh", command);
    }
    await(child);
    CHECK(posix_spawn(&child, "/bin/sh", NULL, NULL, command, environ) == 0);
    await(child);
    child = vfork();
    if (child == 0) _exit(dup2(fd, other) != other || close(fd) != 0);
    await(child);
    CHECK(write(fd, bytes, 10) == 10 && write(other, bytes, 5) == 5);
}

enum { TICKS = 2000 };
static int ticked;
static volatile sig_atomic_t ticks;

/* One at a time: where the handler outlasts the period, a repeating timer would starve the rest. */
static void order_tick(void)
{
    CHECK(setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 100}, NULL) == 0);
}

static void tick(int number)
{
    (void)number;
    int saved = errno;
    CHECK(pwrite(ticked, bytes, 1, 0) == 1 &&
          close(open("from-handler", O_WRONLY | O_CREAT, 0644)) == 0);
    if (++ticks < TICKS) order_tick();
    errno = saved;
}

/* Prints how often the handler ran, and how many writes it interrupted. */
static void handlers(void)
{
    long writes = 0;
    ticked = create("ticked");
    CHECK(sigaction(SIGALRM, &(struct sigaction){.sa_handler = tick, .sa_flags = SA_RESTART},
                    NULL) == 0);
    for (order_tick(); ticks < TICKS; writes++)
        CHECK(pwrite(ticked, bytes, 1, 0) == 1);
    printf("%d %ld\n", ticks, writes);
}

static void requests(void)
{
    int fd = create("data");
    for (long i = 0; i < amount; i++)
        CHECK(write(fd, bytes, 64) == 64);
}

static void files(void)
{
    for (long i = 0; i < amount; i++) {
        char name[32];
        snprintf(name, sizeof name, "file%ld", i);
        errno = EDOM;
        int fd = create(name);
        CHECK(write(fd, bytes, 1) == 1 && close(fd) == 0 && errno == EDOM);
    }
}

static void killed(void)
{
    requests();
    raise(SIGKILL);
}

/* The file "waiting" appears with its process id once all its writes have been counted. */
static void waits(void)
{
    requests();
    CHECK(dprintf(create("nearly"), "%d\n", getpid()) > 0 && rename("nearly", "waiting") == 0);
    alarm(600);
    pause();
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*play)(void);
    } scenes[] = {{"pattern", pattern},   {"variants", variants}, {"streams", streams},
                  {"threads", threads},   {"family", family},     {"handlers", handlers},
                  {"requests", requests}, {"files", files},       {"killed", killed},
                  {"waits", waits}};
    amount = argc > 2 ? strtol(argv[2], NULL, 10) : 0;
    for (size_t i = 0; argc > 1 && i < sizeof scenes / sizeof *scenes; i++) {
        if (strcmp(argv[1], scenes[i].name) != 0) continue;
        scenes[i].play();
        return 0;
    }
    return 2;
}
