/* `rankscope record`: starts a session, runs the command in it, and finishes it. */
#include "record/launch.h"

#include "base/array.h"
#include "base/file.h"
#include "base/output.h"
#include "formats/darshan/log.h"
#include "record/counters.h"
#include "record/finish.h"
#include "record/live_trace.h"
#include "record/notices.h"
#include "record/options.h"
#include "record/system_paths.h"
#include "record/tracing.h"
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

const rks_option rks_record_options[] = {
    {"trace", NULL, "also record MPI, OpenMP and call stacks; -o then names a folder",
     RKS_JOB_RECORD},
    {"trace-size", "SIZE", "disk space for the job's raw trace (default 128M a process, 4G in all)",
     RKS_JOB_RECORD},
    {"trace-memory", "SIZE", "room for each process's events until they are stored (default 128M)",
     RKS_JOB_RECORD},
    {"dxt", NULL, "also trace every read and write", RKS_JOB_RECORD},
    {"include", "PATTERN", "record these paths even if excluded, such as /dev/shm; may repeat",
     RKS_JOB_RECORD},
    {"exclude", "PATTERN", "leave out these paths, such as '*.pyc'; may repeat", RKS_JOB_RECORD},
    {"max-files", "N", "files for each process and layer (default 1048576)", RKS_JOB_RECORD},
    {"dxt-memory", "SIZE", "room for each process's trace, at 32 bytes a request (default 1G)",
     RKS_JOB_RECORD},
    {"tmp", "FOLDER", "a folder on the node for the live counters (default /dev/shm)",
     RKS_JOB_RECORD},
    {0},
};

/* Helpers, such as those of Python's multiprocessing, end just after the command. */
enum { GRACE_MS = 1000 };

typedef struct launch {
    rks_context *ctx;
    rks_arena arena;
    RKS_ARRAY(char *) environment;
    rks_config config;
    rks_session session;
    rks_tracing tracing;
    int notices; /* a socket, or -1 */
} launch;

/* With a NULL value, only removes the variable. */
static rks_status set_variable(launch *run, const char *name, const char *value, rks_error *err)
{
    size_t length = strlen(name);
    size_t kept = 0;
    for (size_t i = 0; i < run->environment.count; i++) {
        char *entry = run->environment.items[i];
        if (strncmp(entry, name, length) != 0 || entry[length] != '=')
            run->environment.items[kept++] = entry;
    }
    run->environment.count = kept;
    if (!value) return RKS_OK;
    char *entry = rks_arena_printf(&run->arena, "%s=%s", name, value);
    return entry && rks_array_push(&run->environment, entry) ? RKS_OK : rks_fail_memory(err);
}

/* Puts `value` before what the variable's list held. */
static rks_status prepend(launch *run, const char *name, const char *value, rks_error *err)
{
    const char *before = rks_environment_text(name);
    if (before) value = rks_arena_printf(&run->arena, "%s:%s", value, before);
    return value ? set_variable(run, name, value, err) : rks_fail_memory(err);
}

static rks_status pass_patterns(launch *run, const char *option, const char *name, rks_error *err)
{
    const char *list = NULL;
    const char *pattern;
    for (size_t i = 0; (pattern = rks_setting_at(run->ctx, option, i)); i++) {
        char path[RKS_SESSION_PATH];
        if (!*pattern || strchr(pattern, ':'))
            return rks_fail(err, RKS_ERR_USAGE,
                            "--%s '%s': give one path or pattern, with ? in place of a colon",
                            option, pattern);
        if (*pattern != '*' && !rks_absolute_path(path, pattern))
            return rks_fail_errno(err, "--%s %s", option, pattern);
        list = rks_arena_printf(&run->arena, "%s%s%s", list ? list : "", list ? ":" : "",
                                *pattern == '*' ? pattern : path);
        if (!list) return rks_fail_memory(err);
    }
    return list ? prepend(run, name, list, err) : RKS_OK;
}

static rks_status pass_number(launch *run, const char *option, const char *name, uint64_t value,
                              rks_error *err)
{
    char text[32];
    (void)snprintf(text, sizeof text, "%" PRIu64, value);
    return rks_setting(run->ctx, option) ? set_variable(run, name, text, err) : RKS_OK;
}

static rks_status pass_options(launch *run, rks_error *err)
{
    rks_context *ctx = run->ctx;
    int64_t files = 0;
    uint64_t memory = 0;
    uint64_t trace_memory = 0;
    RKS_TRY(rks_setting_integer(ctx, "max-files", 1, RKS_MOST_MAX_FILES, &files, err));
    RKS_TRY(rks_setting_size(ctx, "dxt-memory", &memory, err));
    RKS_TRY(rks_setting_size(ctx, "trace-memory", &trace_memory, err));
    if (trace_memory > RKS_MOST_TRACE_MEMORY)
        return rks_fail(err, RKS_ERR_USAGE, "--trace-memory can be at most 64G");
    if (memory > RKS_MOST_DXT_MEMORY)
        return rks_fail(err, RKS_ERR_USAGE, "--dxt-memory can be at most 24G");

    for (char **entry = environ; *entry; entry++)
        if (!rks_array_push(&run->environment, *entry)) return rks_fail_memory(err);
    RKS_TRY(pass_number(run, "max-files", RKS_ENV_MAX_FILES, (uint64_t)files, err));
    RKS_TRY(pass_number(run, "dxt-memory", RKS_ENV_DXT_MEMORY, memory, err));
    RKS_TRY(pass_number(run, "trace-memory", RKS_ENV_TRACE_MEMORY, trace_memory, err));
    RKS_TRY(pass_patterns(run, "include", RKS_ENV_INCLUDE, err));
    RKS_TRY(pass_patterns(run, "exclude", RKS_ENV_EXCLUDE, err));
    if (rks_setting(ctx, "dxt") || rks_setting(ctx, "dxt-memory"))
        RKS_TRY(set_variable(run, RKS_ENV_DXT, "1", err));
    return set_variable(run, "DARSHAN_DISABLE", NULL, err);
}

/* As in `record -o ./app input`, where the log's name was left out. */
static bool is_other_file(const char *path)
{
    int fd;
    uint64_t size;
    uint8_t head[64];
    if (rks_file_open(path, &fd, &size, NULL) != RKS_OK) return false;
    size = RKS_MIN(size, sizeof head);
    bool other = size > 0 && rks_file_read_at(fd, path, 0, head, size, NULL) == RKS_OK &&
                 !rks_darshan_matches(head, size);
    close(fd);
    return other;
}

/* A log that cannot be written is better found out before the job than after it. */
static rks_status check_target(const rks_session *session, rks_error *err)
{
    char *path = NULL;
    rks_output *probe = NULL;
    RKS_TRY(rks_log_path(session, NULL, &path, err));
    rks_status st = rks_output_begin(path, &probe, err);
    if (st == RKS_ERR_IO) rks_error_prefix(err, "choose another place for the log with -o");
    rks_output_close(probe);
    free(path);
    return st;
}

/* Containers and some sites keep users' files under /usr. */
static void check_working_folder(rks_context *ctx)
{
    char inside[RKS_SESSION_PATH];
    if (rks_setting(ctx, "include") || rks_environment_text(RKS_ENV_INCLUDE)) return;
    if (rks_absolute_path(inside, "file") && rks_system_path_kind(inside) != RKS_NOT_OUTSIDE)
        rks_warn(ctx, "the current folder counts as a system path, so its files are left out; to "
                      "record them, add: --include .");
}

static void warn_of_setting(void *user, const char *setting, const char *fault)
{
    const launch *run = user;
    if (run->session.rank <= 0)
        rks_warn(run->ctx, "Darshan's configuration: %s: %s", setting, fault);
}

/* Each process reads the file for itself, perhaps in another folder. */
static rks_status configure(launch *run, const char *program, rks_error *err)
{
    rks_config_load(&run->config, program, run->session.rank, warn_of_setting, run);
    rks_session_configure(&run->session, &run->config);
    return run->config.path[0] ? set_variable(run, RKS_ENV_CONFIG, run->config.path, err) : RKS_OK;
}

/* An earlier log is replaced, unless it is meant to be kept or the command is about to use it. */
static rks_status check_earlier_log(char *const *command, const char *output, rks_error *err)
{
    struct stat log;
    struct stat named;
    if (stat(output, &log) != 0 || !S_ISREG(log.st_mode)) return RKS_OK;
    if (!(log.st_mode & S_IWUSR))
        return rks_fail(err, RKS_ERR_USAGE,
                        "%s: is read-only; give the log another name, or remove this one first",
                        output);
    /* After -o it is no input: an inner `record` may join its log to this one. */
    for (const char *before = ""; *command; before = *command++)
        if (strcmp(before, "-o") != 0 && strcmp(before, "--output") != 0 &&
            stat(*command, &named) == 0 && named.st_dev == log.st_dev && named.st_ino == log.st_ino)
            return rks_fail(err, RKS_ERR_USAGE,
                            "%s: is an argument of the command; give the log another name", output);
    return RKS_OK;
}

static rks_status start_session(launch *run, char *const *command, const char *output,
                                rks_error *err)
{
    RKS_TRY(rks_tracing_prepare(&run->tracing, command, &output, &run->arena, err));
    if (!output) output = rks_environment_text("DARSHAN_LOGFILE");
    if (!output) output = ".";
    if (!*output || strcmp(output, "-") == 0)
        return rks_fail(err, RKS_ERR_USAGE, "-o needs the name of a file or folder");
    if (is_other_file(output))
        return rks_fail(err, RKS_ERR_USAGE,
                        "%s: exists and is no Darshan log; give the log another name", output);
    RKS_TRY(check_earlier_log(command, output, err));
    if (!rks_session_describe(&run->session, command, output,
                              rks_is_folder(output) ? RKS_TARGET_FOLDER : RKS_TARGET_FILE))
        return rks_fail_errno(err, "%s: cannot write a log there", output);
    RKS_TRY(configure(run, command[0], err));
    if (run->session.rank <= 0) RKS_TRY(check_target(&run->session, err));
    const char *tmp = rks_session_tmp(rks_setting(run->ctx, "tmp"), &run->config);
    if (!rks_session_create(&run->session, tmp))
        return rks_fail_errno(
            err, "%s: cannot keep the counters there (choose a folder with --tmp)", tmp);
    return RKS_OK;
}

static rks_status pass_session(launch *run, rks_error *err)
{
    const rks_session *session = &run->session;
    const char *libraries;
    RKS_TRY(rks_preload_list(session->folder, run->tracing.folder != NULL, &run->arena, &libraries,
                             err));
    RKS_TRY(prepend(run, "LD_PRELOAD", libraries, err));
    /* A program built with AddressSanitizer would refuse to start behind our libraries. */
    RKS_TRY(prepend(run, "ASAN_OPTIONS", "verify_asan_link_order=0", err));
    const char *value =
        rks_arena_printf(&run->arena, "%" PRId64 ":0:%s", session->start_ns, session->folder);
    if (!value) return rks_fail_memory(err);
    RKS_TRY(set_variable(run, RKS_ENV_SESSION, value, err));
    RKS_TRY(set_variable(run, RKS_ENV_PARTS, session->parts, err));
    return rks_array_push(&run->environment, NULL) ? RKS_OK : rks_fail_memory(err);
}

rks_status rks_record(rks_context *ctx, char *const *command, const char *output, int *wait_status,
                      rks_record_log_fn *on_log, void *user, rks_error *err)
{
    *wait_status = -1;
    if (!command[0]) return rks_fail(err, RKS_ERR_USAGE, "there is no command to record");
    launch run = {ctx, .tracing = {ctx}, .notices = -1};
    rks_finishing how = {ctx, NULL, on_log, user};
    rks_held_signals signals;
    rks_signals_hold(&signals);
    rks_status st = pass_options(&run, err);
    if (st != RKS_OK) goto done;
    const char *program = rks_find_program(command[0], &run.arena);
    if (!program) {
        if (errno != ENOMEM) *wait_status = W_EXITCODE(127, 0);
        st = rks_fail_to_find(command[0], err);
        goto done;
    }
    if ((st = start_session(&run, command, output, err)) != RKS_OK) goto done;
    if (run.session.rank <= 0) {
        rks_check_program(ctx, program);
        check_working_folder(ctx);
    }

    run.notices = rks_notices_listen(run.session.folder);
    st = pass_session(&run, err);
    if (st == RKS_OK) st = rks_tracing_start(&run.tracing, &run.session, err);
    if (st == RKS_OK)
        st = rks_run_program(program, command, run.environment.items, &signals, wait_status,
                             &how.account, err);
    if (st == RKS_OK) {
        how.end_ns = rks_unix_ns();
        rks_counters_await(run.session.folder, GRACE_MS);
        how.gaps = rks_notices_collect(run.notices, run.session.start_ns);
        st = rks_tracing_finish_session(&run.tracing, &run.session, &how, *wait_status, err);
    } else {
        rks_tracing_give_up(&run.tracing);
        rks_folder_remove(run.session.folder);
    }
    if (st == RKS_OK && *wait_status != 0 && rks_is_folder(run.session.parts))
        rks_warn(ctx,
                 "rank %d failed; if the others are killed before they write the log, run: "
                 "rankscope record --recover '%s'",
                 run.session.rank,
                 run.tracing.is_finished ? run.tracing.folder : run.session.parts);
done:
    rks_tracing_give_up(&run.tracing);
    rks_signals_release(&signals);
    if (run.notices >= 0) close(run.notices);
    rks_config_release(&run.config);
    free((void *)run.environment.items);
    rks_arena_release(&run.arena);
    return st;
}
