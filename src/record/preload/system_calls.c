/* Our own way into the kernel, and the wrapper of syscall(), through which programs such as Node
 * close descriptors and others set up asynchronous I/O. */
#include "record/preload/system_calls.h"

#include "record/preload/clock.h"
#include "record/preload/descriptors.h"
#include "record/preload/libaio.h"
#include "record/preload/names.h"
#include "record/preload/trace_hooks.h"
#include "record/preload/usage.h"
#include "record/preload/wrap.h"
#include <errno.h>
#include <linux/seccomp.h>
#include <stdarg.h>
#include <sys/prctl.h>
#include <unistd.h>

enum { ARGUMENTS = 6, LARGEST_ERROR = 4095, LAST_SECCOMP_MODE = 1 };

static long enter_kernel(long number, const long with[ARGUMENTS])
{
#ifdef __x86_64__
    register long fourth __asm__("r10") = with[3];
    register long fifth __asm__("r8") = with[4];
    register long sixth __asm__("r9") = with[5];
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(with[0]), "S"(with[1]), "d"(with[2]), "r"(fourth), "r"(fifth), "r"(sixth)
                     : "rcx", "r11", "memory");
    if (number >= 0 || number < -LARGEST_ERROR) return number;
    errno = (int)-number;
    return -1;
#else
    return syscall(number, with[0], with[1], with[2], with[3], with[4], with[5]);
#endif
}

/* Like libc's, this passes on six arguments, whether or not the caller gave as many. */
long rks_syscall(long number, ...)
{
    long with[ARGUMENTS];
    va_list values;
    va_start(values, number);
    for (int i = 0; i < ARGUMENTS; i++)
        with[i] = va_arg(values, long);
    va_end(values);
    return enter_kernel(number, with);
}

/* A filter may kill the process for a system call of ours. What it does from here on is unseen. */
static void stop_for_seccomp(void)
{
    rks_self.recording = false;
}

/* Libraries probe for support with a filter of NULL. */
static void before_seccomp(bool is_strict, long filter)
{
    if (&rks_trace_stop && (is_strict || filter)) rks_trace_stop();
}

RKS_WRAP(int, prctl, (int option, long second, long third, long fourth, long fifth))
{
    bool ours = option == PR_SET_SECCOMP && rks_recording();
    if (ours) before_seccomp(second == SECCOMP_MODE_STRICT, third);
    int result = RKS_NEXT(prctl)(option, second, third, fourth, fifth);
    if (ours && result == 0) stop_for_seccomp();
    return result;
}

#ifdef __x86_64__
static void before_call(long number, const long with[ARGUMENTS])
{
    if (number == RKS_SYS_SECCOMP && with[0] <= LAST_SECCOMP_MODE)
        before_seccomp(with[0] == 0 && with[1] == 0, with[2]);
    if (number == SYS_close) rks_descriptor_closing((int)with[0], RKS_LAYER_POSIX);
    if (number == SYS_dup2 || number == SYS_dup3) rks_descriptor_forget((int)with[1]);
    if (number == RKS_SYS_CLOSE_RANGE) rks_descriptors_forget((unsigned)with[0], (unsigned)with[1]);
    if (number == SYS_chdir || number == SYS_fchdir) rks_names_distrust_working_folder();
}

static void after_call(long number, const long with[ARGUMENTS], long result, uint64_t start)
{
    if (result < 0) return;
    if (number == RKS_SYS_IO_URING_SETUP) rks_usage_note_ring();
    if (number == RKS_SYS_SECCOMP && with[0] <= LAST_SECCOMP_MODE) stop_for_seccomp();
    if (number == SYS_fork && result == 0) rks_after_fork();
    if (start) rks_libaio_reaped(rks_pointer(with[3]), result, start);
}

static long submit(void *context, long count, struct iocb **blocks)
{
    return rks_syscall(SYS_io_submit, context, count, blocks);
}

/* Allocators call this while they start, when dlsym() would call them back. */
RKS_WRAP(long, syscall, (long number, long a, long b, long c, long d, long e, long f))
{
    const long with[ARGUMENTS] = {a, b, c, d, e, f};
    if (!next_syscall.function) return enter_kernel(number, with);
    if (!rks_recording()) return RKS_NEXT(syscall)(number, a, b, c, d, e, f);
    if (number == SYS_io_submit && !rks_this_thread.in_libaio)
        return rks_libaio_submit(submit, rks_pointer(a), b, rks_pointer(c));
    if (number == RKS_SYS_STATX)
        return rks_statx_by_number((int)a, rks_pointer(b), (int)c, (unsigned)d, rks_pointer(e));
    bool reaps = number == SYS_io_getevents || number == RKS_SYS_IO_PGETEVENTS;
    before_call(number, with);
    uint64_t start = reaps && !rks_this_thread.in_libaio ? rks_now() : 0;
    long result = RKS_NEXT(syscall)(number, a, b, c, d, e, f);
    after_call(number, with, result, start);
    return result;
}
#endif
