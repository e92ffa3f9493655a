#include "record/drain/drain.h"

#include "record/drain/traced.h"
#include <ctype.h>
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define MS UINT64_C(1000000)
#define DEFAULT_JOB_LIMIT (UINT64_C(4) << 30)

enum {
    MOST_DEFAULT_SHARE = 128 << 20,
    LEAST_SHARE = 64 << 10,
    TICK_MS = 10,
    TICKS_BETWEEN_SEARCHES = 4,
    LOOKS_BETWEEN_QUEUES = 8,
    /* Looking at blocked threads takes at most one part in this many of a core. */
    LOOKING_SHARE = 100,
    /* Scripts run many short helpers, which are left out. */
    NOTABLE_LIFE_MS = 100,
    /* A young job commits more often, so that a short one that is killed leaves something. */
    YOUNG_MS = 20000,
    YOUNG_COMMIT_MS = 200,
    COMMIT_MS = 1000,
    /* One that outlives the command is not followed for ever. */
    MOST_LAST_TURNS = 256,
};

typedef struct followed_process {
    rks_traced_process traced;
    char *path;
    bool is_stored;
    bool has_failed;
    uint64_t committed_at;
    uint64_t told_queued_ns;
} followed_process;

struct rks_drain {
    rks_context *ctx;
    const rks_session *session;
    const char *folder;
    uint64_t size_limit;
    rks_node_clock clock;
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t wake;
    bool stopping;

    RKS_ARRAY(followed_process) processes;
    uint32_t processes_seen;
    size_t blank_files;
    uint64_t next_look;
    unsigned looks;
    uint64_t look_cost; /* a running mean */
    rks_listing stored;
    const char *command_defs; /* of the process that was the command itself, or NULL */
    const char *rank_defs;    /* of the latest rank */
    rks_error failure;
    uint32_t notes;
    int32_t world_size;
    int32_t ranks_seen;
    bool had_gap;
    bool has_dropped;
};

static void fail(rks_drain *drain, const rks_error *err)
{
    if (drain->failure.status != RKS_OK) return;
    drain->failure = *err;
    rks_warn(drain->ctx, "%s; the trace ends here, and the job goes on", err->message);
}

static void fail_for_memory(rks_drain *drain)
{
    rks_error err;
    (void)rks_fail_memory(&err);
    fail(drain, &err);
}

static uint64_t share_of_limit(const rks_drain *drain, const rks_raw_process *process)
{
    uint64_t ranks = (uint64_t)RKS_MAX(RKS_MAX(process->ranks, process->launch_ranks), 1);
    uint64_t sharers = RKS_MAX(ranks, drain->stored.paths.count);
    uint64_t share = drain->size_limit ? drain->size_limit / sharers
                                       : RKS_MIN(DEFAULT_JOB_LIMIT / sharers, MOST_DEFAULT_SHARE);
    return RKS_MAX(share, LEAST_SHARE);
}

static bool open_writer(rks_drain *drain, rks_traced_process *traced)
{
    const rks_raw_process *process = &traced->fixed.process;
    char rank[16] = "x";
    char host[sizeof drain->session->host];
    char stem[RKS_SESSION_PATH + 128];
    if (process->launch_rank >= 0) (void)snprintf(rank, sizeof rank, "%d", process->launch_rank);
    for (size_t i = 0; i < sizeof host; i++) {
        char letter = drain->session->host[i];
        host[i] = (char)(!letter || isalnum((unsigned char)letter) ? letter : '_');
    }
    (void)snprintf(stem, sizeof stem, "%s/" RKS_RAW_FOLDER "/%s-%s-%d-%u", drain->folder, rank,
                   host, process->pid, drain->processes_seen++);
    return rks_raw_writer_open(stem, share_of_limit(drain, process), &traced->writer, NULL) ==
           RKS_OK;
}

static bool is_followed(const rks_drain *drain, const char *path)
{
    for (size_t i = 0; i < drain->processes.count; i++)
        if (strcmp(drain->processes.items[i].path, path) == 0) return true;
    return false;
}

static void find_processes(rks_drain *drain)
{
    rks_listing files = {0};
    rks_error err;
    if (rks_listing_add(&files, drain->session->folder, "*" RKS_LIVE_SUFFIX, &err) != RKS_OK)
        fail(drain, &err);
    drain->blank_files = 0;
    for (size_t i = 0; i < files.paths.count; i++) {
        followed_process process = {{.clock = &drain->clock}};
        if (is_followed(drain, files.paths.items[i])) continue;
        if (!rks_traced_map(&process.traced, files.paths.items[i])) {
            drain->blank_files++;
            continue;
        }
        process.path = strdup(files.paths.items[i]);
        if (process.path && open_writer(drain, &process.traced) &&
            rks_array_push(&drain->processes, process))
            continue;
        fail_for_memory(drain);
        rks_traced_release(&process.traced);
        free(process.path);
    }
    rks_listing_release(&files);
}

/* Exec drops the mapping too. The process then lives on, or has a newer file. */
static bool was_replaced(const rks_drain *drain, const followed_process *process)
{
    int32_t pid = process->traced.fixed.process.pid;
    char link[32];
    char first;
    (void)snprintf(link, sizeof link, "/proc/%d/exe", pid);
    for (const followed_process *later = process + 1;
         later < drain->processes.items + drain->processes.count; later++)
        if (later->traced.fixed.process.pid == pid) return true;
    return readlink(link, &first, 1) > 0;
}

/* Pools end their workers with a signal, which does not make the job a killed one. If the job is
 * being killed, the parent will tell. */
static bool is_worker(const rks_drain *drain, const rks_raw_process *process)
{
    for (size_t i = 0; i < drain->processes.count && process->rank < 0; i++) {
        const rks_raw_process *other = &drain->processes.items[i].traced.fixed.process;
        if (other->pid == process->parent_pid &&
            strcmp(basename(other->program), basename(process->program)) == 0)
            return true;
    }
    return false;
}

static rks_raw_process describe(const rks_drain *drain, const followed_process *process, bool ended)
{
    const rks_traced_process *traced = &process->traced;
    const rks_raw_process *now = &traced->live->process;
    rks_raw_process told = traced->fixed.process;
    told.rank = now->rank;
    told.ranks = now->ranks;
    told.notes = now->notes | traced->notes;
    told.queued_ns = process->told_queued_ns;
    told.cores = traced->cores;
    told.fate = RKS_RAW_RUNNING;
    if (ended)
        told.fate =
            now->fate == RKS_RAW_EXITED || is_worker(drain, &told) || was_replaced(drain, process)
                ? RKS_RAW_EXITED
                : RKS_RAW_KILLED;
    told.start = rks_node_time(&drain->clock, told.start + (uint64_t)traced->fixed.origin);
    memcpy(told.clock, drain->clock.name, sizeof told.clock);
    memcpy(told.host, drain->session->host, sizeof told.host);
    return told;
}

static uint64_t age_of(const followed_process *process, uint64_t now)
{
    const rks_live_header *fixed = &process->traced.fixed;
    return now - (fixed->process.start + (uint64_t)fixed->origin);
}

static bool is_notable(const rks_drain *drain, const followed_process *process, bool ended)
{
    const rks_raw_process *now = &process->traced.live->process;
    bool is_command = now->parent_pid == getpid() && ended && !was_replaced(drain, process);
    return process->is_stored || now->rank >= 0 || is_command ||
           age_of(process, rks_monotonic_ns()) >= NOTABLE_LIFE_MS * MS;
}

static void commit(rks_drain *drain, followed_process *process, bool ended, bool is_last)
{
    rks_traced_process *traced = &process->traced;
    rks_error err;
    if (process->has_failed || !traced->threads.count || !is_notable(drain, process, ended)) return;
    rks_traced_add_open(traced, is_last);
    /* Each change costs a write of the head. */
    if (is_last || traced->queued_ns < process->told_queued_ns ||
        traced->queued_ns > process->told_queued_ns + process->told_queued_ns / 16 + TICK_MS * MS)
        process->told_queued_ns = traced->queued_ns;
    rks_raw_process told = describe(drain, process, ended);
    rks_raw_anchor anchor = rks_node_clock_anchor(&drain->clock);
    rks_raw_writer_set_limit(traced->writer, share_of_limit(drain, &told));
    process->has_failed = traced->out_of_memory
                              ? rks_fail_memory(&err)
                              : rks_raw_commit(traced->writer, &told, anchor, &err) != RKS_OK;
    process->committed_at = rks_monotonic_ns();
    drain->notes |= told.notes;
    drain->had_gap |= traced->had_gap;
    drain->has_dropped |= rks_raw_has_dropped(traced->writer);
    if (process->has_failed) fail(drain, &err);
    if (process->has_failed || process->is_stored) return;
    process->is_stored = true;
    const char *defs =
        rks_arena_printf(&drain->stored.arena, "%s", rks_raw_writer_defs_path(traced->writer));
    if (!defs || !rks_array_push(&drain->stored.paths, defs)) fail_for_memory(drain);
}

static bool is_commit_due(const followed_process *process, uint64_t now)
{
    uint64_t interval = age_of(process, now) < YOUNG_MS * MS ? YOUNG_COMMIT_MS : COMMIT_MS;
    return now - process->committed_at >= interval * MS ||
           rks_raw_wants_commit(process->traced.writer);
}

static void let_go(rks_drain *drain, size_t index, bool ended)
{
    if (ended) find_processes(drain); /* for was_replaced() */
    followed_process *process = &drain->processes.items[index];
    for (int turn = 0; rks_traced_take(&process->traced) && turn < MOST_LAST_TURNS; turn++)
        if (rks_raw_wants_commit(process->traced.writer)) commit(drain, process, false, false);
    commit(drain, process, ended, true);
    const rks_raw_process *last = &process->traced.live->process;
    if (ended && process->is_stored && !process->has_failed) {
        const char *defs = rks_arena_printf(&drain->stored.arena, "%s",
                                            rks_raw_writer_defs_path(process->traced.writer));
        if (last->parent_pid == getpid())
            drain->command_defs = was_replaced(drain, process) ? NULL : defs;
        if (last->rank >= 0) drain->rank_defs = defs;
    }
    drain->ranks_seen += last->rank >= 0;
    drain->world_size = RKS_MAX(drain->world_size, last->ranks);
    unlink(process->path);
    rks_traced_release(&process->traced);
    free(process->path);
    memmove(process, process + 1, (--drain->processes.count - index) * sizeof *process);
}

static uint64_t cpu_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (uint64_t)now.tv_sec * 1000 * MS + (uint64_t)now.tv_nsec;
}

/* The first look at a stack reads its libraries, so a single costly one counts for little. */
static void look_at_blocked(rks_drain *drain)
{
    uint64_t now = rks_monotonic_ns();
    if (now < drain->next_look) return;
    uint64_t before = cpu_ns();
    bool reads_queues = drain->looks++ % LOOKS_BETWEEN_QUEUES == 0;
    for (size_t i = 0; i < drain->processes.count; i++) {
        rks_traced_process *traced = &drain->processes.items[i].traced;
        if (drain->processes.items[i].has_failed) continue;
        rks_traced_look(traced);
        if (reads_queues || traced->was_rank != (traced->live->process.rank >= 0))
            rks_traced_read_queues(traced);
    }
    uint64_t cost = cpu_ns() - before;
    drain->look_cost += (RKS_MIN(cost, 2 * drain->look_cost + MS / 10) / 8) - drain->look_cost / 8;
    drain->next_look = now + drain->look_cost * LOOKING_SHARE;
}

/* True if a process has more to take at once. */
static bool take_turn(rks_drain *drain)
{
    bool behind = false;
    for (size_t i = 0; i < drain->processes.count;) {
        followed_process *process = &drain->processes.items[i];
        if (!rks_traced_is_running(&process->traced)) {
            let_go(drain, i, true);
            continue;
        }
        behind |= rks_traced_take(&process->traced);
        uint32_t *aborts = &process->traced.live->aborts;
        bool is_aborting = __atomic_load_n(aborts, __ATOMIC_ACQUIRE);
        if (is_aborting || is_commit_due(process, rks_monotonic_ns()))
            commit(drain, process, false, false);
        if (is_aborting) __atomic_store_n(aborts, 0, __ATOMIC_RELEASE);
        i++;
    }
    return behind;
}

/* The ticks are uneven, or they could keep step with the program. False when it is time to stop. */
static bool pause_for_tick(rks_drain *drain, uint64_t *random)
{
    *random = *random * 6364136223846793005U + 1442695040888963407U;
    uint64_t until = rks_monotonic_ns() + TICK_MS * MS / 2 + (*random >> 33) % (TICK_MS * MS);
    const struct timespec time = {(time_t)(until / (1000 * MS)), (long)(until % (1000 * MS))};
    pthread_mutex_lock(&drain->lock);
    if (!drain->stopping) pthread_cond_timedwait(&drain->wake, &drain->lock, &time);
    bool stopping = drain->stopping;
    pthread_mutex_unlock(&drain->lock);
    return !stopping;
}

static void *run(void *argument)
{
    rks_drain *drain = argument;
    uint64_t random = rks_monotonic_ns();
    for (unsigned tick = 0; pause_for_tick(drain, &random); tick++) {
        if (tick % TICKS_BETWEEN_SEARCHES == 0 || !drain->processes.count) find_processes(drain);
        for (int turn = 0; take_turn(drain) && turn < MOST_LAST_TURNS; turn++)
            look_at_blocked(drain);
        look_at_blocked(drain);
    }
    find_processes(drain);
    while (drain->processes.count)
        let_go(drain, 0, !rks_traced_is_running(&drain->processes.items[0].traced));
    return NULL;
}

static void release(rks_drain *drain)
{
    pthread_cond_destroy(&drain->wake);
    free(drain->processes.items);
    free(drain);
}

rks_status rks_drain_start(rks_context *ctx, const rks_session *session, const char *folder,
                           uint64_t size_limit, rks_drain **out, rks_error *err)
{
    rks_drain *drain = *out = malloc(sizeof *drain);
    if (!drain) return rks_fail_memory(err);
    *drain = (rks_drain){ctx, session, folder, size_limit, .lock = PTHREAD_MUTEX_INITIALIZER};
    rks_node_clock_start(&drain->clock);
    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(&drain->wake, &monotonic);
    errno = pthread_create(&drain->thread, NULL, run, drain);
    if (errno == 0) return RKS_OK;
    rks_status st = rks_fail_errno(err, "cannot start the thread that stores the trace");
    release(drain);
    *out = NULL;
    return st;
}

/* Every rank would say the same, so most of this is left to the first, and to the report. */
static void warn_of_losses(const rks_drain *drain)
{
    rks_context *ctx = drain->ctx;
    if (drain->blank_files)
        rks_warn(ctx,
                 "some processes found no room in %s, and are not traced; choose another "
                 "folder with --tmp, or raise ulimit -f and -v",
                 drain->session->folder);
    if (drain->session->rank > 0) return;
    if (drain->session->rank < 0 && drain->ranks_seen < drain->world_size)
        rks_warn(ctx,
                 "only %d of %d ranks were traced; for a job on several nodes, put 'rankscope "
                 "record' after mpirun or srun",
                 drain->ranks_seen, drain->world_size);
    if (drain->notes & RKS_RAW_FOREIGN_MPI)
        rks_warn(ctx,
                 "this MPI is no shared library of Open MPI or the MPICH family, so its calls ran "
                 "untouched; the trace has only samples and I/O");
    if (drain->has_dropped)
        rks_warn(ctx, "the trace reached its size limit, and has only totals of the run's middle; "
                      "--trace-size raises the limit");
    if (drain->had_gap)
        rks_warn(ctx, "at times calls came faster than they could be stored, and the trace has "
                      "only their totals; --trace-memory gives them more room");
}

/* A script around a rank passes on the signal that ended it as 128 and its number. */
static void note_status(const rks_drain *drain, int status)
{
    if (drain->command_defs) (void)rks_raw_note_status(drain->command_defs, status, NULL);
    int signal = WIFEXITED(status) ? WEXITSTATUS(status) - 128 : 0;
    if (drain->ranks_seen == 1 && drain->rank_defs && drain->rank_defs != drain->command_defs &&
        signal > 0 && signal < NSIG)
        (void)rks_raw_note_status(drain->rank_defs, W_EXITCODE(0, signal), NULL);
}

void rks_drain_stop(rks_drain *drain, int wait_status, rks_listing *stored)
{
    if (!drain) return;
    pthread_mutex_lock(&drain->lock);
    drain->stopping = true;
    pthread_cond_signal(&drain->wake);
    pthread_mutex_unlock(&drain->lock);
    pthread_join(drain->thread, NULL);
    if (wait_status >= 0) note_status(drain, wait_status);
    warn_of_losses(drain);
    *stored = drain->stored;
    release(drain);
}
