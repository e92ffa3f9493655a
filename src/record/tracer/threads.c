/* The beginnings and ends of processes and threads. */
#include "record/preload/trace_hooks.h"
#include "record/preload/wrap.h"
#include "record/tracer/events.h"
#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { LARGEST_MAIN_STACK = 1 << 30, STARTING_THREADS = 1024 };
enum { WIPE_ON_FORK = 18 }; /* MADV_WIPEONFORK of Linux 4.14; older kernels refuse it harmlessly */

RKS_TLS rks_traced *rks_traced_self;

struct rks_trace_switch rks_trace_switch;

static RKS_TLS bool is_known;
static const char *program_name;
static pthread_key_t at_thread_end;

/* What a new thread is to run. The creator fills one, and the thread frees it. */
typedef struct errand {
    bool taken;
    bool is_traced;
    bool signal_seems_blocked;
    void *(*run)(void *);
    void *argument;
} errand;

static errand errands[STARTING_THREADS];

void *rks_thread_scratch(rks_traced *thread, size_t size)
{
    if (size <= thread->scratch_size) return thread->scratch;
    int saved = errno;
    if (thread->scratch) rks_syscall(SYS_munmap, thread->scratch, thread->scratch_size);
    thread->scratch = rks_map_memory(2 * size);
    thread->scratch_size = thread->scratch ? 2 * size : 0;
    errno = saved;
    return thread->scratch;
}

static rks_live_thread *take_place(void)
{
    uint32_t used = RKS_LOAD(&rks_header->regions[RKS_REGION_THREADS].used);
    for (uint32_t number = 1; number <= used; number++) {
        rks_live_thread *place = rks_live_item(RKS_REGION_THREADS, number);
        uint32_t use = RKS_THREAD_FREE;
        if (RKS_LOAD(&place->use) != use || !RKS_SWAP(&place->use, &use, RKS_THREAD_STARTING))
            continue;
        memset(&place->tid, 0, offsetof(rks_live_thread, samples) - offsetof(rks_live_thread, tid));
        return place;
    }
    uint32_t number = rks_live_take(RKS_REGION_THREADS, 1);
    return number ? rks_live_item(RKS_REGION_THREADS, number) : NULL;
}

static void release(rks_traced *thread)
{
    if (thread->scratch) rks_syscall(SYS_munmap, thread->scratch, thread->scratch_size);
    rks_syscall(SYS_munmap, thread, sizeof *thread);
}

static void start_thread(uint64_t stack_low, uint64_t stack_high)
{
    rks_traced *thread = rks_map_memory(sizeof *thread);
    if (!thread) return;
    thread->shared = take_place();
    if (!thread->shared || !rks_events_start_thread(thread)) {
        if (thread->shared) RKS_PUBLISH(&thread->shared->use, RKS_THREAD_FREE);
        rks_live_note(RKS_RAW_TABLES_FULL);
        release(thread);
        return;
    }
    thread->walk.space = rks_own_space;
    thread->walk.tid = thread->shared->tid = (int32_t)rks_syscall(SYS_gettid);
    thread->walk.stack_low = stack_low;
    thread->walk.stack_high = stack_high;
    /* Better now than in a signal handler, with a descriptor that the program does not expect. */
    if (rks_own_space->module_count == 0) rks_space_scan(&thread->walk);
    thread->shared->timer = -1;
    thread->shared->start = rks_now();
    RKS_PUBLISH(&thread->shared->use, RKS_THREAD_RUNNING);
    pthread_setspecific(at_thread_end, thread);
    rks_traced_self = thread;
    rks_sampler_start_thread(thread);
}

static void end_thread(void *unused)
{
    (void)unused;
    rks_traced *thread = rks_traced_self;
    if (!thread || !rks_trace_switch.is_on) return;
    int saved = errno;
    rks_traced_self = NULL;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    rks_sampler_stop_thread(thread);
    rks_end_open_call(thread);
    thread->shared->end = rks_now();
    RKS_PUBLISH(&thread->shared->use, RKS_THREAD_ENDED);
    release(thread);
    errno = saved;
}

void rks_adopt_thread(void)
{
    if (is_known || !rks_trace_switch.is_on) return;
    is_known = true;
    int saved = errno;
    pthread_attr_t attributes;
    void *stack = NULL;
    size_t size = 0;
    if (pthread_getattr_np(pthread_self(), &attributes) == 0) {
        pthread_attr_getstack(&attributes, &stack, &size);
        pthread_attr_destroy(&attributes);
    }
    start_thread((uint64_t)stack, (uint64_t)stack + size);
    errno = saved;
}

static void *run_errand(void *place)
{
    errand own = *(errand *)place;
    RKS_PUBLISH(&((errand *)place)->taken, false);
    is_known = !own.is_traced;
    rks_signal_seems_blocked = own.signal_seems_blocked;
    rks_adopt_thread();
    return own.run(own.argument);
}

static errand *take_errand(void)
{
    for (errand *place = errands; place < errands + STARTING_THREADS; place++)
        if (!__atomic_exchange_n(&place->taken, true, __ATOMIC_ACQUIRE)) return place;
    rks_live_note(RKS_RAW_TABLES_FULL);
    return NULL;
}

/* The threads that MPI starts for itself, during a call, are left alone. */
RKS_WRAP(int, pthread_create,
         (pthread_t * id, const pthread_attr_t *attributes, void *(*run)(void *), void *argument))
{
    /* OpenBLAS starts its threads in a constructor, which may run before ours. */
    if (!program_name && rks_environment_text(RKS_ENV_SESSION))
        rks_process_start((char *[]){program_invocation_name, NULL});
    rks_traced *creator = rks_traced_self;
    errand *place = rks_trace_switch.is_on ? take_errand() : NULL;
    if (!place) return RKS_NEXT(pthread_create)(id, attributes, run, argument);
    bool is_traced = creator ? !rks_is_in_call(creator, (uint64_t)&creator) : !is_known;
    *place = (errand){true, is_traced, is_traced && rks_signal_seems_blocked, run, argument};
    int result = RKS_NEXT(pthread_create)(id, attributes, run_errand, place);
    if (result != 0) RKS_PUBLISH(&place->taken, false);
    return result;
}

static bool start_process(void)
{
    return rks_trace_switch.is_on = rks_live_create(program_name) && rks_paths_start();
}

void rks_trace_start(const char *program)
{
    program_name = program;
    is_known = true;
    /* Without a `record` on this node, nobody would take the events. */
    if (rks_self.owner != 0) return;
    if (pthread_key_create(&at_thread_end, end_thread) != 0 || !start_process()) return;
    /* The kernel puts the program's name at the top of the stack. */
    uint64_t top = getauxval(AT_EXECFN) & ~UINT64_C(7);
    struct rlimit limit = {0};
    getrlimit(RLIMIT_STACK, &limit);
    uint64_t size = limit.rlim_cur < LARGEST_MAIN_STACK ? limit.rlim_cur : LARGEST_MAIN_STACK;
    if (getpagesize() == sizeof rks_trace_switch)
        madvise(&rks_trace_switch, sizeof rks_trace_switch, WIPE_ON_FORK);
    rks_sampler_start();
    start_thread(top - size, top);
}

/* The child has no timer, and must not write to its parent's file. One that was forked during a
 * recorded call is a helper of MPI's, and may yet return through the wrapper. */
void rks_trace_forked(void)
{
    rks_trace_switch.is_on = false;
    if (!rks_header || !rks_self.recording) return;
    int saved = errno;
    rks_traced *parent = rks_traced_self;
    rks_traced_self = NULL;
    bool in_call = parent && parent->shared->call_frame;
    rks_live_abandon(in_call);
    if (parent && !in_call) {
        uint64_t stack_low = parent->walk.stack_low;
        uint64_t stack_high = parent->walk.stack_high;
        release(parent);
        rks_paths_abandon();
        if (start_process()) start_thread(stack_low, stack_high);
    }
    errno = saved;
}

/* Even the return from a signal handler may be forbidden from here on. */
void rks_trace_stop(void)
{
    if (!rks_trace_switch.is_on) return;
    rks_trace_exit();
    rks_trace_switch.is_on = false;
    rks_live_note(RKS_RAW_NO_TIMER);
    for (uint32_t number = RKS_LOAD(&rks_header->regions[RKS_REGION_THREADS].used); number;
         number--) {
        const rks_live_thread *thread = rks_live_item(RKS_REGION_THREADS, number);
        if (RKS_LOAD(&thread->use) == RKS_THREAD_RUNNING && thread->timer >= 0)
            rks_syscall(SYS_timer_delete, thread->timer);
    }
}

void rks_trace_exit(void)
{
    if (rks_trace_switch.is_on && rks_recording())
        RKS_PUBLISH(&rks_header->process.fate, RKS_RAW_EXITED);
}

__attribute__((destructor)) static void at_exit(void)
{
    rks_trace_exit();
}
