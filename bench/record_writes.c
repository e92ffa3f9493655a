/* Prints the CPU nanoseconds of a 64-byte write() to a path, and how many of them are beyond the
 * system call itself. The two take short turns, so that a change in the machine's speed meets both.
 */
#include <dlfcn.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { TURNS = 250, WRITES = 2000 };

static double cpu_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

int main(int argc, char **argv)
{
    static const char bytes[64];
    int fd = argc == 2 ? open(argv[1], O_WRONLY | O_CREAT | O_TRUNC, 0644) : -1;
    /* The C library's own, since a recorder may wrap this one too. */
    long (*call_kernel)(long, ...);
    *(void **)&call_kernel = dlsym(dlopen("libc.so.6", RTLD_LAZY), "syscall");
    double direct = 0;
    double wrapped = 0;
    for (int turn = 0; turn < TURNS; turn++) {
        double start = cpu_ns();
        for (int i = 0; i < WRITES; i++)
            if (call_kernel(SYS_write, fd, bytes, sizeof bytes) != sizeof bytes) return 1;
        double middle = cpu_ns();
        for (int i = 0; i < WRITES; i++)
            if (write(fd, bytes, sizeof bytes) != sizeof bytes) return 1;
        direct += middle - start;
        wrapped += cpu_ns() - middle;
    }
    printf("%.0f %.0f\n", wrapped / TURNS / WRITES, (wrapped - direct) / TURNS / WRITES);
    return 0;
}
