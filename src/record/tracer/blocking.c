/* Sleeps, barriers, mutexes and I/O: the calls of libc in which a thread's time is known exactly.
 */
#include "record/preload/store.h"
#include "record/preload/trace_hooks.h"
#include "record/preload/wrap.h"
#include "record/tracer/events.h"
#include <errno.h>
#include <pthread.h>
#include <time.h>

enum { NOTABLE_NS = 5000, CACHED_FILES = 1 << 12 };

#define SLEEPS(type, name, parameters, arguments)                                                  \
    RKS_WRAP(type, name, parameters)                                                               \
    {                                                                                              \
        rks_raw_event *event = begin_blocking(RKS_CALLER, RKS_RAW_NANOSLEEP, RKS_RAW_SLEEP);       \
        type result = RKS_NEXT(name) arguments;                                                    \
        if (event) end_blocking(event);                                                            \
        return result;                                                                             \
    }

static rks_raw_event *begin_blocking(rks_caller caller, rks_raw_function function,
                                     rks_raw_kind kind)
{
    rks_traced *thread =
        rks_traced_self && !rks_traced_self->shared->idle ? rks_enter(caller) : NULL;
    if (!thread) return NULL;
    rks_raw_event *event =
        rks_event_begin(thread, rks_path_of_caller(thread, caller), function, kind);
    rks_event_start(thread, event);
    return event;
}

/* A signal handler may have forked meanwhile. */
static void end_blocking(rks_raw_event *event)
{
    event->end = rks_now();
    if (rks_traced_self) rks_leave(rks_traced_self);
}

SLEEPS(unsigned, sleep, (unsigned seconds), (seconds))
SLEEPS(int, usleep, (unsigned microseconds), (microseconds))
SLEEPS(int, nanosleep, (const void *time, void *left), (time, left))
SLEEPS(int, clock_nanosleep, (int clock, int flags, const void *time, void *left),
       (clock, flags, time, left))

/* Samples would show only the threads that wait, and not the last one to come. */
RKS_WRAP(int, pthread_barrier_wait, (pthread_barrier_t * barrier))
{
    rks_raw_event *event = begin_blocking(RKS_CALLER, RKS_RAW_THREAD_BARRIER, RKS_RAW_CALL);
    int result = RKS_NEXT(pthread_barrier_wait)(barrier);
    if (event) end_blocking(event);
    return result;
}

RKS_WRAP(int, pthread_mutex_lock, (pthread_mutex_t * mutex))
{
    /* An allocator may lock before we have started, and dlsym() would call it again. */
    static const struct timespec never = {.tv_sec = INT64_C(1) << 33};
    if (!next_pthread_mutex_lock.function) return pthread_mutex_timedlock(mutex, &never);
    rks_traced *thread = rks_traced_self;
    if (!thread || thread->shared->call_frame || thread->shared->idle)
        return RKS_NEXT(pthread_mutex_lock)(mutex);
    /* Python locks a mutex to give up the interpreter, so `record` learns of a thread before it
     * blocks. */
    if (!thread->shared->python_state && rks_trace_switch.is_on) rks_note_python_thread(thread);
    int result = pthread_mutex_trylock(mutex);
    if (result != EBUSY) return result;

    rks_caller caller = RKS_CALLER;
    if (!rks_enter(caller)) return RKS_NEXT(pthread_mutex_lock)(mutex);
    rks_raw_event *event = rks_event_begin(thread, rks_path_of_caller(thread, caller),
                                           RKS_RAW_MUTEX_LOCK, RKS_RAW_LOCK);
    event->address = (uint64_t)mutex;
    rks_event_start(thread, event);
    result = RKS_NEXT(pthread_mutex_lock)(mutex);
    event->end = rks_now();
    if (event->end - event->start < NOTABLE_NS) rks_event_retract(thread, 0);
    rks_leave(thread);
    return result;
}

/* A file that drops out of this cache is defined again, and `record` merges the two by name. */
static uint32_t object_of(const rks_mapped_file *file)
{
    static uint64_t cache[CACHED_FILES]; /* the upper half of a mark, and the object */
    uint64_t mark = ((uint64_t)file ^ (uint64_t)rks_self.pid << 40) * 0x9E3779B97F4A7C15U;
    uint64_t *place = &cache[(mark >> 20) % CACHED_FILES];
    uint64_t known = RKS_LOAD(place);
    if (known >> 32 == mark >> 32) return (uint32_t)known;
    uint32_t number = rks_live_define((rks_live_definition){RKS_LIVE_OBJECT, RKS_RAW_FILE}, NULL,
                                      "", rks_name_of(file));
    RKS_PUBLISH(place, mark >> 32 << 32 | number);
    return number;
}

/* Most calls of stdio only copy to or from a buffer, and are left to the samples. */
void rks_trace_io(const rks_mapped_file *file, rks_trace_io_kind what, uint64_t bytes,
                  rks_call call)
{
    static const uint16_t functions[][2] = {
        [RKS_TRACE_OPEN] = {RKS_RAW_IO_OPEN, RKS_RAW_IO_FOPEN},
        [RKS_TRACE_CLOSE] = {RKS_RAW_IO_CLOSE, RKS_RAW_IO_FCLOSE},
        [RKS_TRACE_READ] = {RKS_RAW_IO_READ, RKS_RAW_IO_FREAD},
        [RKS_TRACE_WRITE] = {RKS_RAW_IO_WRITE, RKS_RAW_IO_FWRITE},
        [RKS_TRACE_SYNC] = {RKS_RAW_IO_FSYNC, RKS_RAW_IO_FFLUSH},
        [RKS_TRACE_SEEK] = {RKS_RAW_IO_LSEEK, RKS_RAW_IO_FSEEK},
        [RKS_TRACE_STAT] = {RKS_RAW_IO_STAT, RKS_RAW_IO_STAT},
    };
    bool buffered = file->layer == RKS_LAYER_STDIO;
    if (buffered ? call.end - call.start < NOTABLE_NS : file->layer != RKS_LAYER_POSIX) return;
    rks_caller caller = RKS_CALLER;
    rks_traced *thread = rks_enter(caller);
    if (!thread) return;
    rks_raw_event *event = rks_event_begin(thread, rks_path_of_caller(thread, caller),
                                           functions[what][buffered], RKS_RAW_IO);
    event->start = call.start;
    event->end = call.end;
    event->object = object_of(file);
    event->tag = RKS_RAW_ANY;
    event->bytes = bytes;
    event->flags = what == RKS_TRACE_WRITE ? RKS_RAW_WRITES : 0;
    rks_leave(thread);
}
