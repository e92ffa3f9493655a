/* Things that programs do which a recorder can easily break. Each works without one. It must also
 * build against glibc 2.17. */
#include "must.h"

#include <aio.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <stddef.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MIB = 1 << 20 };

/* NULL if there is no such function. */
#define PROBE(library, type, name, parameters)                                                     \
    type(*found_##name) parameters;                                                                \
    *(void **)&found_##name = dlsym(library, #name)

static void write_file(const char *name)
{
    int fd = open(name, O_WRONLY | O_CREAT, 0600);
    if (fd < 0 || write(fd, "data", 4) != 4 || close(fd) != 0) _exit(1);
}

/* Enough of them make the recorder's own file outgrow its mapping. */
static void write_files(const char *stem, int count)
{
    for (int i = 0; i < count; i++) {
        char name[32];
        snprintf(name, sizeof name, "%s%d", stem, i);
        write_file(name);
        unlink(name);
    }
}

static void lowers_address_space(void)
{
    write_file("data");
    MUST(setrlimit(RLIMIT_AS, &(struct rlimit){(rlim_t)64 * MIB, (rlim_t)64 * MIB}) == 0);
    write_files("file", 1000);
    MUST(mmap(NULL, (size_t)48 * MIB, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED);
}

/* The usual limit. The kernel holds all of the address space against it. */
static void locks_memory(void)
{
    write_file("data");
    if (setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){(rlim_t)8 * MIB, (rlim_t)8 * MIB}) != 0) return;
    MUST(getuid() != 0 || setuid(65534) == 0);
    MUST(mlockall(MCL_CURRENT) == 0);
}

static void open_in_handler(int number)
{
    (void)number;
    write_file("data");
}

static size_t stack_used_by(void (*handler)(int))
{
    static unsigned char stack[1 << 16];
    memset(stack, 0xA5, sizeof stack);
    MUST(sigaltstack(&(stack_t){stack, 0, sizeof stack}, NULL) == 0);
    MUST(sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handler, .sa_flags = SA_ONSTACK},
                   NULL) == 0);
    MUST(raise(SIGUSR1) == 0);
    size_t untouched = 0;
    while (stack[untouched] == 0xA5)
        untouched++;
    return sizeof stack - untouched;
}

static void do_nothing(int number)
{
    (void)number;
}

/* In a forked child, so that the handler also makes the process's counters. */
static void uses_small_stack(void)
{
    int status = 0;
    write_file("warm");
    if (fork() == 0) {
        size_t bare = stack_used_by(do_nothing);
        size_t used = stack_used_by(open_in_handler) - bare;
        if (used > 2048) printf("%zu bytes of stack\n", used);
        exit(used > 2048);
    }
    MUST(wait(&status) > 0 && status == 0);
}

/* Whichever of the newer functions it finds must work. */
/* The recorder has wrappers of these, and the program has no library with them. */
extern long H5Fcreate(void) __attribute__((weak));
extern int MPI_File_open(void) __attribute__((weak));
extern int io_getevents(void) __attribute__((weak));

static void probes(void)
{
    MUST(!H5Fcreate && !MPI_File_open && !io_getevents);
    struct stat status;
    _Alignas(8) unsigned char extended[256];
    char text[8] = "data";
    struct iovec part = {text, 4};
    int fd = open("data", O_RDWR | O_CREAT, 0600);
    PROBE(RTLD_DEFAULT, int, fcntl64, (int, int, ...));
    MUST(!found_fcntl64 || found_fcntl64(fd, F_SETFD, FD_CLOEXEC) == 0);
    PROBE(RTLD_DEFAULT, ssize_t, pwritev2, (int, struct iovec *, int, off_t, int));
    MUST((found_pwritev2 ? found_pwritev2(fd, &part, 1, -1, 0) : writev(fd, &part, 1)) == 4);
    PROBE(RTLD_DEFAULT, ssize_t, preadv2, (int, struct iovec *, int, off_t, int));
    MUST(!found_preadv2 || found_preadv2(fd, &part, 1, 1, 0) == 3);
    PROBE(RTLD_DEFAULT, int, stat, (const char *, struct stat *));
    MUST(!found_stat || (found_stat("data", &status) == 0 && status.st_size == 4));
    PROBE(RTLD_DEFAULT, int, statx, (int, const char *, int, unsigned, void *));
    MUST(!found_statx ||
         (found_statx(AT_FDCWD, "data", 0, 0x7FF, extended) == 0 && extended[40] == 4));
    PROBE(RTLD_DEFAULT, int, renameat2, (int, const char *, int, const char *, unsigned));
    MUST(!found_renameat2 || found_renameat2(AT_FDCWD, "data", AT_FDCWD, "moved", 0) == 0);
    PROBE(RTLD_DEFAULT, int, memfd_create, (const char *, unsigned));
    int memory =
        found_memfd_create ? found_memfd_create("memory", 0) : open("copy", O_RDWR | O_CREAT, 0600);
    PROBE(RTLD_DEFAULT, ssize_t, copy_file_range, (int, off_t *, int, off_t *, size_t, unsigned));
    MUST(memory >= 0 && (!found_copy_file_range ||
                         found_copy_file_range(fd, &(off_t){0}, fd, &(off_t){4}, 4, 0) == 4));
    PROBE(RTLD_DEFAULT, int, __isoc23_fscanf, (FILE *, const char *, ...));
    int number = 0;
    FILE *stream = fmemopen(strcpy(text, "42"), 2, "r");
    MUST(!found___isoc23_fscanf ||
         (found___isoc23_fscanf(stream, "%d", &number) == 1 && number == 42));
    fclose(stream);
    PROBE(RTLD_DEFAULT, int, io_submit, (void *, long, void *));
    MUST(!found_io_submit || found_io_submit(NULL, 0, NULL) < 0);
    PROBE(RTLD_DEFAULT, pid_t, _Fork, (void));
    pid_t child = found__Fork ? found__Fork() : fork();
    if (child == 0) _exit(0);
    MUST(waitpid(child, NULL, 0) == child);
    PROBE(RTLD_DEFAULT, void, closefrom, (int));
    if (found_closefrom) found_closefrom(fd);
    MUST(!found_closefrom || close(memory) < 0);
}

/* As a plugin that links librt would, in a program that does not. */
static void loads_librt_late(void)
{
    void *library = dlopen("librt.so.1", RTLD_NOW);
    MUST(library);
    void *scope = dlsym(RTLD_DEFAULT, "aio_write") ? RTLD_DEFAULT : library;
    PROBE(scope, int, aio_write, (struct aiocb *));
    PROBE(scope, ssize_t, aio_return, (struct aiocb *));
    PROBE(library, int, aio_error, (struct aiocb *));
    char text[] = "data";
    struct aiocb request = {
        .aio_fildes = open("data", O_WRONLY | O_CREAT, 0600), .aio_buf = text, .aio_nbytes = 4};
    MUST(found_aio_write(&request) == 0);
    while (found_aio_error(&request) == EINPROGRESS)
        usleep(100);
    MUST(found_aio_return(&request) == 4);
}

/* The parent's counters grow while a child that libc does not know of is alive. */
static void forks_unannounced(void)
{
    int ends[2];
    int status = 0;
    char token = 0;
    write_file("data");
    MUST(pipe(ends) == 0);
    if (syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0) == 0) {
        if (read(ends[0], &token, 1) == 1) write_files("file", 1000);
        _exit(0);
    }
    write_files("file", 1000);
    MUST(write(ends[1], &token, 1) == 1 && wait(&status) > 0 && status == 0);
}

/* Any system call but these two kills it. */
static void filters_its_calls(void)
{
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_write, 2, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_exit_group, 1, 0),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    write_file("data");
    MUST(prctl(PR_SET_NO_NEW_PRIVS, 1L, 0L, 0L, 0L) == 0);
    if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER,
              &(struct sock_fprog){sizeof rules / sizeof *rules, rules}) != 0)
        return;
    _exit(write(STDOUT_FILENO, "inside\n", 7) != 7);
}

int main(int argc, char **argv)
{
    static const mode modes[] = {{"rlimit", lowers_address_space}, {"mlock", locks_memory},
                                 {"stack", uses_small_stack},      {"probes", probes},
                                 {"librt", loads_librt_late},      {"clone", forks_unannounced},
                                 {"seccomp", filters_its_calls},   {0}};
    return run_mode(modes, argc, argv);
}
