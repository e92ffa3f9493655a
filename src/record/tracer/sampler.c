/* Samples each thread's stack by a timer on its CPU clock, and hides that from the program.
 *
 * A timer on the wall clock would cut sleep() and poll() short; this one never fires in a blocked
 * thread. Its signal is SIGURG, which is ignored by default, so that one that outlives our handler
 * does no harm.
 *
 * If the program could block SIGURG, a sample would stay pending, and then end a sigsuspend() or be
 * taken by a sigwait(). So blocking it only seems to work, until a SIGURG arrives that is not ours.
 * That thread then really blocks it and gets it back, and is not sampled until it unblocks it. The
 * program's own handler is likewise kept aside, and called for such signals. */
#include "record/preload/wrap.h"
#include "record/tracer/events.h"
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

enum {
    SIGNAL = SIGURG,
    OUR_MARK = 0x726b7374,
    USER_TIME_OF_THREAD = -3,
    KERNEL_SET_BYTES = 8,
    LEAST_STACK_BYTES = 16 << 10, /* the kernel's frame alone can take 12 KiB */
    GUARD_BYTES = 64 << 10,
    STACK_BYTES = 256 << 10,
};

RKS_TLS bool rks_signal_seems_blocked;
static RKS_TLS bool is_really_blocked;
static RKS_TLS char *signal_stack;

static bool installed;
static int on_stack = SA_ONSTACK;
static clockid_t cpu_clock;
static struct sigaction programs_action;

static void on_signal(int number, siginfo_t *info, void *context);

static void set_timer(const rks_traced *thread, long period)
{
    /* The first comes at a random moment, or short threads would never be sampled. */
    long first =
        period ? 1 + (long)((rks_now() * 0x9E3779B97F4A7C15U >> 32) % (uint64_t)period) : 0;
    struct itimerspec times = {{0, period}, {0, first}};
    if (thread && thread->shared->timer >= 0)
        rks_syscall(SYS_timer_settime, thread->shared->timer, 0, &times, NULL);
}

static void change_mask(int how, const sigset_t *set, sigset_t *before)
{
    rks_syscall(SYS_rt_sigprocmask, how, set, before, KERNEL_SET_BYTES);
}

static bool has_handler(const struct sigaction *action)
{
    return action->sa_handler != SIG_DFL && action->sa_handler != SIG_IGN;
}

RKS_WRAP(int, sigaction, (int number, const struct sigaction *action, struct sigaction *before))
{
    if (number != SIGNAL || !installed || !rks_recording())
        return RKS_NEXT(sigaction)(number, action, before);
    struct sigaction old = programs_action;
    if (action) {
        struct sigaction ours = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | on_stack};
        ours.sa_flags |= has_handler(action) ? action->sa_flags & SA_RESTART : SA_RESTART;
        sigfillset(&ours.sa_mask);
        programs_action = *action;
        RKS_NEXT(sigaction)(SIGNAL, &ours, NULL);
    }
    if (before) *before = old;
    return 0;
}

/* Once the program has an alternate stack that a sample might overflow, samples use none. */
RKS_WRAP(int, sigaltstack, (const stack_t *stack, stack_t *before))
{
    if (installed && on_stack && stack && !(stack->ss_flags & SS_DISABLE) &&
        stack->ss_size < LEAST_STACK_BYTES) {
        struct sigaction same = programs_action;
        on_stack = 0;
        wrap_sigaction(SIGNAL, &same, NULL);
    }
    return RKS_NEXT(sigaltstack)(stack, before);
}

#define SETS_HANDLER(name, flags)                                                                  \
    RKS_WRAP(sighandler_t, name, (int number, sighandler_t handler))                               \
    {                                                                                              \
        if (number != SIGNAL || handler == SIG_ERR) return RKS_NEXT(name)(number, handler);        \
        struct sigaction action = {.sa_handler = handler, .sa_flags = (int)(flags)};               \
        return wrap_sigaction(number, &action, &action) == 0 ? action.sa_handler : SIG_ERR;        \
    }

SETS_HANDLER(signal, SA_RESTART)
SETS_HANDLER(__sysv_signal, SA_RESETHAND | SA_NODEFER)

static int set_mask(int (*next)(int, const sigset_t *, sigset_t *), int how, const sigset_t *set,
                    sigset_t *before)
{
    if (!rks_traced_self || !rks_trace_switch.is_on || !rks_recording())
        return next(how, set, before);
    bool seemed_blocked = rks_signal_seems_blocked;
    bool blocked = seemed_blocked;
    sigset_t changed;
    if (set) {
        bool named = sigismember(set, SIGNAL);
        if (how == SIG_SETMASK || (named && (how == SIG_BLOCK || how == SIG_UNBLOCK)))
            blocked = named && how != SIG_UNBLOCK;
        changed = *set;
        if (how != SIG_UNBLOCK && !is_really_blocked) sigdelset(&changed, SIGNAL);
    }
    rks_signal_seems_blocked = blocked;
    if (is_really_blocked && !blocked) {
        is_really_blocked = false;
        set_timer(rks_traced_self, RKS_SAMPLE_PERIOD_NS);
    }
    int result = next(how, set ? &changed : NULL, before);
    if (result == 0 && before && seemed_blocked) sigaddset(before, SIGNAL);
    return result;
}

#define SETS_MASK(name)                                                                            \
    RKS_WRAP(int, name, (int how, const sigset_t *set, sigset_t *before))                          \
    {                                                                                              \
        return set_mask(RKS_NEXT(name), how, set, before);                                         \
    }

SETS_MASK(sigprocmask)
SETS_MASK(pthread_sigmask)

static void pass_on(siginfo_t *info, ucontext_t *context)
{
    if (rks_signal_seems_blocked && !is_really_blocked) {
        is_really_blocked = true;
        set_timer(rks_traced_self, 0);
        sigaddset(&context->uc_sigmask, SIGNAL);
        if (info->si_code == SI_TKILL)
            rks_syscall(SYS_rt_tgsigqueueinfo, getpid(), rks_syscall(SYS_gettid), SIGNAL, info);
        else if (rks_syscall(SYS_rt_sigqueueinfo, getpid(), SIGNAL, info) != 0)
            kill(getpid(), SIGNAL);
        return;
    }
    struct sigaction action = programs_action;
    if (!has_handler(&action)) return;
    if ((unsigned)action.sa_flags & SA_RESETHAND) programs_action.sa_handler = SIG_DFL;
    sigorset(&action.sa_mask, &action.sa_mask, &context->uc_sigmask);
    if (!(action.sa_flags & SA_NODEFER)) sigaddset(&action.sa_mask, SIGNAL);
    change_mask(SIG_SETMASK, &action.sa_mask, NULL);
    if (action.sa_flags & SA_SIGINFO)
        action.sa_sigaction(SIGNAL, info, context);
    else
        action.sa_handler(SIGNAL);
}

static rks_registers registers_of(const ucontext_t *context)
{
    const mcontext_t *saved = &context->uc_mcontext;
#if defined __x86_64__
    return (rks_registers){(uint64_t)saved->gregs[REG_RIP], (uint64_t)saved->gregs[REG_RSP],
                           (uint64_t)saved->gregs[REG_RBP]};
#elif defined __aarch64__
    return (rks_registers){saved->pc, saved->sp, saved->regs[29], saved->regs[30]};
#else
    (void)saved;
    return (rks_registers){0};
#endif
}

static void take_sample(rks_traced *thread, uint32_t periods, const ucontext_t *context)
{
    rks_live_thread *shared = thread->shared;
    rks_registers registers = registers_of(context);
    if (rks_is_in_call(thread, registers.sp) || shared->idle) return;
    thread->missed_periods += periods;
    uint32_t count = shared->samples_written;
    if (count - RKS_LOAD(&shared->samples_read) >= RKS_THREAD_SAMPLES) return;
    /* Not rks_now(), whose state the interrupted code may be changing. */
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    shared->samples[count % RKS_THREAD_SAMPLES] = (rks_live_sample){
        (uint64_t)(now.tv_sec * INT64_C(1000000000) + now.tv_nsec - rks_header->origin),
        rks_path_from(thread, registers), thread->missed_periods};
    thread->missed_periods = 0;
    RKS_PUBLISH(&shared->samples_written, count + 1);
}

static void on_signal(int number, siginfo_t *info, void *context)
{
    (void)number;
    int saved = errno;
    if (info->si_code != SI_TIMER || info->si_value.sival_int != OUR_MARK) {
        pass_on(info, context);
    } else if (rks_traced_self && rks_trace_switch.is_on) {
        take_sample(rks_traced_self, 1 + (uint32_t)info->si_overrun, context);
    }
    errno = saved;
}

/* Older kernels raise the signal of a CPU timer in the midst of a system call, which then fails
 * with EINTR. There the timer counts only the time outside the kernel. */
static bool signals_only_on_return(void)
{
    struct utsname system;
    char *rest;
    if (uname(&system) != 0) return false;
    long major = strtol(system.release, &rest, 10);
    long minor = *rest == '.' ? strtol(rest + 1, NULL, 10) : 0;
#if defined __x86_64__
    return major > 5 || (major == 5 && minor >= 11);
#elif defined __aarch64__
    return major > 5 || (major == 5 && minor >= 16);
#else
    return false;
#endif
}

void rks_sampler_start(void)
{
    struct sigaction inherited;
    cpu_clock = signals_only_on_return() ? CLOCK_THREAD_CPUTIME_ID : USER_TIME_OF_THREAD;
    installed = RKS_NEXT(sigaction)(SIGNAL, NULL, &inherited) == 0;
    wrap_sigaction(SIGNAL, &inherited, NULL);
}

/* The thread's own stack may have no room for the kernel's frame. */
static void give_signal_stack(void)
{
    stack_t current;
    if (sigaltstack(NULL, &current) != 0 || !(current.ss_flags & SS_DISABLE)) return;
    signal_stack = rks_map_memory(GUARD_BYTES + STACK_BYTES);
    if (!signal_stack) return;
    mprotect(signal_stack, GUARD_BYTES, PROT_NONE);
    sigaltstack(&(stack_t){.ss_sp = signal_stack + GUARD_BYTES, .ss_size = STACK_BYTES}, NULL);
}

void rks_sampler_start_thread(rks_traced *thread)
{
    struct sigevent event = {
        .sigev_value.sival_int = OUR_MARK, .sigev_signo = SIGNAL, .sigev_notify = SIGEV_THREAD_ID};
    event._sigev_un._tid = thread->shared->tid;
    if (!installed ||
        rks_syscall(SYS_timer_create, cpu_clock, &event, &thread->shared->timer) != 0) {
        thread->shared->timer = -1;
        rks_live_note(RKS_RAW_NO_TIMER);
        return;
    }
    sigset_t ours;
    sigset_t before;
    sigemptyset(&ours);
    sigemptyset(&before);
    sigaddset(&ours, SIGNAL);
    give_signal_stack();
    change_mask(SIG_BLOCK, NULL, &before);
    rks_signal_seems_blocked |= sigismember(&before, SIGNAL);
    is_really_blocked = false;
    set_timer(thread, RKS_SAMPLE_PERIOD_NS);
    change_mask(SIG_UNBLOCK, &ours, NULL);
}

void rks_sampler_stop_thread(rks_traced *thread)
{
    stack_t current;
    if (thread->shared->timer >= 0) rks_syscall(SYS_timer_delete, thread->shared->timer);
    if (!signal_stack || sigaltstack(NULL, &current) != 0) return;
    if (current.ss_sp == signal_stack + GUARD_BYTES &&
        sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL) != 0)
        return;
    rks_syscall(SYS_munmap, signal_stack, GUARD_BYTES + STACK_BYTES);
    signal_stack = NULL;
}
