/* A folder beside the log holds the lock and the logs that wait to be joined. Whoever has the lock
 * joins all that wait with its own launch's key, so thousands of ranks rewrite the log only a few
 * times. The lock is a folder, since parallel file systems often lack locks that span nodes. */
#include "record/join.h"

#include "base/file.h"
#include "base/text.h"
#include "formats/darshan/tools.h"
#include "record/listing.h"
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    NS = 1000000000,
    FIRST_NAP_US = 2000,
    LONGEST_NAP_US = 500000,
    /* Only SIGKILL leaves a lock behind. One from another node is taken over after so long. */
    ABANDONED_US = 60000000,
    NAMELESS_US = 2000000,
};

typedef struct joining {
    const rks_recorded_job *job;
    rks_arena arena;
    const char *folder, *lock, *piece, *joined;
    const char *holder; /* our name, inside the lock */
    char launch[64];
} joining;

void rks_launch_line(char *line, size_t room, const rks_session *session)
{
    (void)snprintf(line, room, "rankscope_launch=%016" PRIx64 "\n", session->key);
}

static rks_status name_files(joining *state, const char *path, rks_error *err)
{
    const rks_session *session = state->job->session;
    const char *slash = strrchr(path, '/');
    const char *name = slash ? slash + 1 : path;
    uint64_t key = session->target_kind == RKS_TARGET_FILE ? rks_darshan_id_of(name) : session->key;
    rks_arena *arena = &state->arena;
    const char *folder = rks_arena_printf(arena, "%.*s.rankscope-%016" PRIx64 ".joining",
                                          (int)(name - path), path, key);
    if (!folder) return rks_fail_memory(err);
    state->folder = folder;
    state->lock = rks_arena_printf(arena, "%s/lock", folder);
    state->holder = rks_arena_printf(arena, "%s/lock/%d@%s", folder, getpid(), session->host);
    state->joined = rks_arena_printf(arena, "%s/joined", folder);
    state->piece = rks_arena_printf(arena, "%s/%016" PRIx64 "-%08d.log", folder, session->key,
                                    RKS_MAX(session->rank, 0));
    rks_launch_line(state->launch, sizeof state->launch, session);
    return state->lock && state->holder && state->joined && state->piece ? RKS_OK
                                                                         : rks_fail_memory(err);
}

/* The last to leave removes the folder, so it may vanish at any time while it is empty. */
static int make_inside(const joining *state, const char *path)
{
    for (;;) {
        if (mkdir(state->folder, 0700) != 0 && errno != EEXIST) return errno;
        if (mkdir(path, 0700) == 0) return 0;
        if (errno != ENOENT && errno != ESTALE) return errno;
    }
}

static bool is_abandoned(const joining *state, unsigned unchanged_us)
{
    rks_listing holders = {0};
    bool abandoned = unchanged_us > ABANDONED_US;
    if (!abandoned && rks_listing_add(&holders, state->lock, "*@*", NULL) == RKS_OK) {
        char *host = NULL;
        long pid =
            holders.paths.count ? strtol(strrchr(holders.paths.items[0], '/') + 1, &host, 10) : 0;
        abandoned = pid > 0 ? strcmp(host + 1, state->job->session->host) == 0 &&
                                  kill((pid_t)pid, 0) != 0 && errno == ESRCH
                            : unchanged_us > NAMELESS_US;
        /* The holder may just have ended, and the lock be another's by now. */
        if (abandoned && pid > 0) abandoned = rmdir(holders.paths.items[0]) == 0;
    }
    rks_listing_release(&holders);
    return abandoned;
}

/* `*held` stays false if another has joined our waiting log meanwhile. */
static rks_status take_lock(const joining *state, bool waiting, bool *held, rks_error *err)
{
    struct stat watched = {0};
    unsigned unchanged_us = 0;
    for (unsigned nap = FIRST_NAP_US;; nap = RKS_MIN(2 * nap, (unsigned)LONGEST_NAP_US)) {
        errno = make_inside(state, state->lock);
        *held = errno == 0;
        if (*held) {
            mkdir(state->holder, 0700);
            return RKS_OK;
        }
        if (errno != EEXIST) return rks_fail_errno(err, "%s: cannot create", state->lock);
        if (waiting && access(state->piece, F_OK) != 0 && errno == ENOENT) return RKS_OK;
        struct stat now = {0};
        stat(state->lock, &now);
        bool same = now.st_ino == watched.st_ino && now.st_mtime == watched.st_mtime;
        unchanged_us = same ? unchanged_us + nap : 0;
        watched = now;
        if (is_abandoned(state, unchanged_us)) rks_folder_remove(state->lock);
        usleep(nap);
    }
}

static bool has_rank(const rks_supplement *supplement, int64_t rank)
{
    for (size_t i = 0; i < supplement->ranks.count; i++)
        if (supplement->ranks.items[i].rank == rank) return true;
    return false;
}

/* In whole numbers that a damaged log cannot overflow. */
static bool is_before(int64_t s, int64_t ns, int64_t time_ns)
{
    return s < time_ns / NS || (s == time_ns / NS && ns < time_ns % NS);
}

/* A rank that the log already has belongs to a later command of the same launch. */
static rks_status is_companion(const joining *state, const char *path, bool *answer, rks_error *err)
{
    const rks_recorded_job *job = state->job;
    rks_context *quiet = NULL;
    rks_darshan *log = NULL;
    rks_supplement supplement = {0};
    *answer = false;
    struct stat status;
    if (stat(path, &status) != 0 || status.st_uid != geteuid()) return RKS_OK;
    rks_status st = rks_context_open(&quiet, err);
    if (st == RKS_OK) st = rks_darshan_reopen(quiet, path, &log, err);
    if (st == RKS_OK && !rks_darshan_is_damaged(log) &&
        strncmp(log->job.metadata, RKS_RECORDER_LINE, strlen(RKS_RECORDER_LINE)) == 0) {
        bool same_launch = strstr(log->job.metadata, state->launch) != NULL;
        if (job->session->role != RKS_ROLE_LONE)
            *answer = !same_launch && !is_before(log->job.end_s, log->job.end_ns, job->start_ns) &&
                      is_before(log->job.start_s, log->job.start_ns, job->end_ns);
        else if (same_launch && (st = rks_supplement_read(log, &supplement, err)) == RKS_OK)
            *answer = supplement.present && !has_rank(&supplement, job->session->rank);
    }
    rks_supplement_release(&supplement);
    rks_darshan_close(log);
    rks_context_close(quiet);
    return st == RKS_ERR_MEMORY ? st : RKS_OK;
}

/* A name that was made up ends in the launch's key, but starts with what differs between ranks. */
static rks_status list_logs_of_launch(const joining *state, const char *path, rks_listing *logs,
                                      rks_error *err)
{
    char pattern[64];
    (void)snprintf(pattern, sizeof pattern, "*-%" PRIu64 "_1.darshan", state->job->session->key);
    const char *slash = strrchr(path, '/');
    const char *folder =
        rks_arena_printf(&logs->arena, "%.*s", slash ? (int)(slash - path) : 1, slash ? path : ".");
    return folder ? rks_listing_add(logs, folder, pattern, err) : rks_fail_memory(err);
}

static rks_status find_companion(const joining *state, char **path, bool *found, rks_error *err)
{
    RKS_TRY(is_companion(state, *path, found, err));
    if (*found || state->job->session->target_kind == RKS_TARGET_FILE) return RKS_OK;
    rks_listing logs = {0};
    rks_status st = list_logs_of_launch(state, *path, &logs, err);
    for (size_t i = 0; st == RKS_OK && !*found && i < logs.paths.count; i++) {
        st = is_companion(state, logs.paths.items[i], found, err);
        if (!*found) continue;
        free(*path);
        if (!(*path = strdup(logs.paths.items[i]))) st = rks_fail_memory(err);
    }
    rks_listing_release(&logs);
    return st;
}

static rks_status join_pieces(const joining *state, const char *path, bool with_log, rks_error *err)
{
    const rks_session *session = state->job->session;
    char pattern[32];
    char resolved[PATH_MAX];
    (void)snprintf(pattern, sizeof pattern, "%016" PRIx64 "-*.log", session->key);
    rks_listing inputs = {0};
    rks_status st =
        !with_log || rks_array_push(&inputs.paths, path) ? RKS_OK : rks_fail_memory(err);
    if (st == RKS_OK) st = rks_listing_add(&inputs, state->folder, pattern, err);
    unsigned flags =
        RKS_DARSHAN_ALIGN_TIMES | (session->role == RKS_ROLE_LONE ? 0 : RKS_DARSHAN_RENUMBER);
    if (st == RKS_OK)
        st = rks_darshan_write_merged(state->job->ctx, inputs.paths.items, inputs.paths.count,
                                      state->joined, flags, 0, err);
    if (st == RKS_OK) chmod(state->joined, 0600);
    if (st == RKS_OK && rename(state->joined, realpath(path, resolved) ? resolved : path) != 0)
        st = rks_fail_errno(err, "%s: cannot create", path);
    for (size_t i = with_log; st == RKS_OK && i < inputs.paths.count; i++)
        unlink(inputs.paths.items[i]);
    rks_listing_release(&inputs);
    return st;
}

static rks_status write_under_lock(const joining *state, bool waiting, char **path, rks_error *err)
{
    bool found = false;
    if (waiting && access(state->piece, F_OK) != 0) return RKS_OK;
    RKS_TRY(find_companion(state, path, &found, err));
    if (!waiting && !found) return rks_recorded_job_write(state->job, *path, *path, err);
    if (!waiting) RKS_TRY(rks_recorded_job_write(state->job, state->piece, *path, err));
    return join_pieces(state, *path, found, err);
}

/* Ranks write their own logs side by side, before any has the lock. */
static rks_status leave_piece(joining *state, const char *name, rks_error *err)
{
    const char *keeper = rks_arena_printf(&state->arena, "%s.%d", state->piece, getpid());
    if (!keeper) return rks_fail_memory(err);
    errno = make_inside(state, keeper);
    if (errno && errno != EEXIST) return rks_fail_errno(err, "%s: cannot create", keeper);
    rks_status st = rks_recorded_job_write(state->job, state->piece, name, err);
    rmdir(keeper);
    return st;
}

rks_status rks_join_log(const rks_recorded_job *job, char **path, rks_error *err)
{
    joining state = {job};
    bool waiting = job->session->role == RKS_ROLE_LONE;
    bool held = false;
    rks_status st = name_files(&state, *path, err);
    if (st == RKS_OK && waiting) st = leave_piece(&state, *path, err);
    if (st == RKS_OK) st = take_lock(&state, waiting, &held, err);
    if (held)
        st = write_under_lock(&state, waiting, path, err);
    else if (st == RKS_ERR_IO && !waiting) /* a want of the lock must not cost the log */
        st = rks_recorded_job_write(job, *path, *path, err);
    if (st != RKS_OK && state.piece) unlink(state.piece); /* its counters are kept */
    if (held) {
        rmdir(state.holder);
        rmdir(state.lock);
    }
    if (state.folder) rmdir(state.folder);
    rks_arena_release(&state.arena);
    return st;
}
