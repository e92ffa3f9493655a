/* Time off the CPU. A signal would wake a blocked thread, so its stack is read from outside: the
 * kernel shows its stack pointer and address in /proc, to whoever may trace it, as a parent may. */
#include "record/drain/traced.h"

#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

enum { LINE_BYTES = 512 };

static bool read_line(const rks_traced_process *process, int32_t tid, const char *name,
                      char line[LINE_BYTES])
{
    char path[64];
    (void)snprintf(path, sizeof path, "/proc/%d/task/%d/%s", process->fixed.process.pid, tid, name);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t got = fd < 0 ? 0 : read(fd, line, LINE_BYTES - 1);
    if (fd >= 0) close(fd);
    line[RKS_MAX(got, 0)] = '\0';
    return got > 0;
}

/* The line is "running", or ends with the two registers. */
static bool parse_registers(const char *line, rks_registers *registers)
{
    const char *pc = strrchr(line, ' ');
    const char *sp = pc ? memrchr(line, ' ', (size_t)(pc - line)) : NULL;
    if (sp) *registers = (rks_registers){strtoull(pc, NULL, 16), strtoull(sp, NULL, 16)};
    return sp && registers->sp;
}

static bool is_asleep(const rks_traced_process *process, int32_t tid)
{
    char line[LINE_BYTES];
    const char *name_end = read_line(process, tid, "stat", line) ? strrchr(line, ')') : NULL;
    return name_end && name_end[1] && name_end[2] && strchr("SDT", name_end[2]);
}

/* In another namespace of processes, its number would be somebody else's. */
static bool can_read_memory(const rks_traced_process *process, int32_t tid)
{
    rks_live_header seen;
    struct iovec to = {&seen, sizeof seen};
    struct iovec from = {(void *)process->fixed.address, sizeof seen};
    return process_vm_readv(tid, &to, 1, &from, 1, 0) == sizeof seen &&
           seen.origin == process->fixed.origin;
}

static uint32_t define_module(void *writer, const rks_raw_module *module)
{
    return rks_raw_add_module(writer, module);
}

static bool prepare_walks(rks_traced_process *process, int32_t tid)
{
    if (process->walk) return true;
    if (!can_read_memory(process, tid)) return false;
    if (!process->space) process->space = calloc(1, sizeof *process->space);
    if (process->space) process->walk = calloc(1, sizeof *process->walk);
    process->out_of_memory |= !process->walk;
    if (!process->walk) return false;
    rks_space *space = process->walk->space = process->space;
    space->pid = process->fixed.process.pid;
    space->tracer_address = process->fixed.tracer_address;
    space->python = process->live->python;
    if (!rks_python_is_known(space->python.minor_version)) space->python = (rks_python){0};
    space->define = define_module;
    space->user = process->writer;
    return true;
}

static uint32_t path_of_stack(rks_traced_process *process, const rks_live_thread *live,
                              rks_registers registers)
{
    rks_walk *walk = process->walk;
    uint32_t unloads = process->live->unloads;
    process->space->stale |= unloads != process->unloads;
    process->unloads = unloads;
    walk->tid = live->tid;
    rks_walk_stack(walk, registers);
    if (walk->in_python) rks_walk_python(walk, live->python_state);
    uint32_t path = rks_traced_path(process, live->team_path);
    if (path) rks_walk_drop_team_start(walk);
    if (walk->cut) path = rks_raw_add_path(process->writer, (rks_raw_path){path});
    for (uint32_t i = walk->frame_count; i-- > 0;)
        path = rks_raw_add_path(
            process->writer, (rks_raw_path){path, walk->frames[i].module, walk->frames[i].address});
    return path;
}

static bool is_accounted_for(const rks_live_thread *live)
{
    return __atomic_load_n(&live->use, __ATOMIC_ACQUIRE) != RKS_THREAD_RUNNING ||
           __atomic_load_n(&live->call_frame, __ATOMIC_RELAXED) ||
           __atomic_load_n(&live->idle, __ATOMIC_RELAXED);
}

/* False if the thread is not blocked. Else `blocked_path` says where. */
static bool find_where(rks_traced_process *process, rks_followed *thread,
                       const rks_live_thread *live, bool *is_on_futex)
{
    char line[LINE_BYTES];
    rks_registers registers;
    bool shown = read_line(process, live->tid, "syscall", line);
    if (shown && !parse_registers(line, &registers)) return false;
    *is_on_futex = shown && strtol(line, NULL, 10) == SYS_futex;
    if (!shown || !prepare_walks(process, live->tid)) {
        thread->blocked_path = 0;
        if (!is_asleep(process, live->tid)) return false;
        process->notes |= RKS_RAW_NO_STACKS;
        return true;
    }
    uint32_t path = path_of_stack(process, live, registers);
    /* One that woke meanwhile has changed its stack, and is likely to wait where it did before. */
    char again[LINE_BYTES];
    bool moved = process->walk->cut &&
                 (!read_line(process, live->tid, "syscall", again) || strcmp(line, again) != 0);
    if (!moved) thread->blocked_path = path;
    return thread->blocked_path != 0;
}

static bool has_work(const rks_live_thread *live)
{
    return __atomic_load_n(&live->use, __ATOMIC_ACQUIRE) == RKS_THREAD_RUNNING &&
           !__atomic_load_n(&live->idle, __ATOMIC_RELAXED);
}

/* The main thread comes last, when it is known whether another one works. */
void rks_traced_look(rks_traced_process *process)
{
    uint64_t now = rks_monotonic_ns();
    bool another_works = false;
    for (uint32_t i = (uint32_t)process->threads.count; i-- > 0;) {
        rks_followed *thread = &process->threads.items[i];
        const rks_live_thread *live = rks_traced_item(process, RKS_REGION_THREADS, i + 1, 1);
        bool is_on_futex = false;
        if (!thread->is_known || !live) continue;
        if (is_accounted_for(live) || !find_where(process, thread, live, &is_on_futex) ||
            is_accounted_for(live)) {
            another_works |= has_work(live);
            continue;
        }
        uint8_t flags = RKS_RAW_OFF_CPU;
        if (i == 0 && is_on_futex && another_works) flags |= RKS_RAW_AWAITS_THREAD;
        uint64_t since = RKS_MAX(process->looked_at, live->start + (uint64_t)process->fixed.origin);
        if (since >= now) continue;
        if (thread->blocked.path != thread->blocked_path || thread->blocked.flags != flags)
            rks_traced_add_blocked(process, thread);
        thread->last_sample = RKS_MAX(thread->last_sample, rks_node_time(process->clock, now));
        thread->blocked = (rks_raw_event){{thread->last_sample},
                                          {thread->last_sample},
                                          .ns = thread->blocked.ns + (now - since),
                                          .path = thread->blocked_path,
                                          .kind = RKS_RAW_SAMPLE,
                                          .flags = flags};
    }
    process->looked_at = now;
}

/* A thread's schedstat has its time on a core, and then its time in the queue for one. */
void rks_traced_read_queues(rks_traced_process *process)
{
    bool is_rank = process->live->process.rank >= 0;
    cpu_set_t all = {0};
    for (uint32_t i = 0; i < process->threads.count; i++) {
        rks_followed *thread = &process->threads.items[i];
        const rks_live_thread *live = rks_traced_item(process, RKS_REGION_THREADS, i + 1, 1);
        char line[LINE_BYTES];
        if (!thread->is_known || !live || !read_line(process, live->tid, "schedstat", line))
            continue;
        uint64_t queued = strtoull(line + strcspn(line, " "), NULL, 10);
        process->queued_ns += queued - RKS_MIN(queued, thread->queued_ns);
        thread->queued_ns = queued;
        cpu_set_t allowed;
        if (sched_getaffinity(live->tid, sizeof allowed, &allowed) == 0)
            CPU_OR(&all, &all, &allowed);
    }
    /* Ranks crowd each other in MPI_Init, which is no part of the work. */
    if (is_rank && !process->was_rank) process->queued_ns = process->cores = 0;
    process->was_rank = is_rank;
    process->cores = RKS_MAX(process->cores, (uint32_t)CPU_COUNT(&all));
}
