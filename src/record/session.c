#include "record/session.h"
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/statfs.h>
#include <time.h>
#include <unistd.h>

__attribute__((format(printf, 2, 3))) static bool format_path(char out[RKS_SESSION_PATH],
                                                              const char *format, ...)
{
    va_list values;
    va_start(values, format);
    int length = vsnprintf(out, RKS_SESSION_PATH, format, values);
    va_end(values);
    if (length >= 0 && length < RKS_SESSION_PATH) return true;
    errno = ENAMETOOLONG;
    return false;
}

int64_t rks_unix_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

const char *rks_session_tmp(const char *asked, const rks_config *config)
{
    if (!asked) asked = rks_environment_text(RKS_ENV_TMP);
    if (!asked && config->tmp[0]) asked = config->tmp;
    if (asked) return asked;
    /* Not TMPDIR, which sites often point at the parallel file system. Containers have a tiny
     * /dev/shm that the program may need itself. */
    struct statfs memory;
    bool roomy = statfs("/dev/shm", &memory) == 0 &&
                 (uint64_t)memory.f_blocks * (uint64_t)memory.f_bsize >= UINT64_C(1) << 30;
    return roomy && access("/dev/shm", W_OK) == 0 ? "/dev/shm" : "/tmp";
}

bool rks_absolute_path(char out[RKS_SESSION_PATH], const char *path)
{
    char here[RKS_SESSION_PATH];
    if (path[0] == '/') return format_path(out, "%s", path);
    if (!getcwd(here, sizeof here)) return false;
    while (strncmp(path, "./", 2) == 0)
        path += 2;
    if (!*path || strcmp(path, ".") == 0) return format_path(out, "%s", here);
    return format_path(out, "%s/%s", here[1] ? here : "", path);
}

static void join_command(char *line, size_t capacity, char *const *command)
{
    size_t length = 0;
    for (char *const *word = command; *word && length + 1 < capacity; word++) {
        if (word != command) line[length++] = ' ';
        for (const char *at = *word; *at && length + 1 < capacity; at++)
            line[length++] = (char)((unsigned char)*at < ' ' ? ' ' : *at);
    }
    line[length] = '\0';
}

bool rks_session_describe(rks_session *session, char *const *command, const char *target,
                          rks_session_target target_kind)
{
    memset(session, 0, sizeof *session);
    memcpy(session->magic, RKS_SESSION_MAGIC, sizeof session->magic);
    session->version = RKS_SESSION_VERSION;
    session->target_kind = target_kind;
    session->pid = getpid();
    session->uid = getuid();
    session->job_id = getpid();
    session->start_ns = rks_unix_ns();
    join_command(session->command, sizeof session->command, command);
    const char *user = rks_environment_text("LOGNAME");
    if (!user) user = rks_environment_text("USER");
    if (user) (void)snprintf(session->user, sizeof session->user, "%s", user);
    if (gethostname(session->host, sizeof session->host - 1) != 0) session->host[0] = '\0';

    rks_environment_rank(&session->rank, &session->ranks);
    uint64_t own_key = (uint64_t)session->start_ns * 0x9E3779B97F4A7C15U + (uint64_t)session->pid;
    if (session->rank >= 0 && session->ranks != 1 && !rks_is_rank_starter(command[0])) {
        session->role = session->ranks ? RKS_ROLE_RANK : RKS_ROLE_LONE;
        session->key = rks_environment_launch_key();
    } else {
        session->role = RKS_ROLE_WHOLE;
        session->rank = -1;
        session->ranks = 0;
        session->key = own_key;
    }
    if (!rks_absolute_path(session->target, target)) return false;
    return format_path(session->parts, "%s%s%016" PRIx64 ".parts", session->target,
                       target_kind == RKS_TARGET_FILE ? "." : "/rankscope-",
                       session->role == RKS_ROLE_RANK ? session->key : own_key);
}

void rks_session_configure(rks_session *session, const rks_config *config)
{
    int64_t job_id = rks_environment_job_id(config->job_id_variable);
    if (job_id) session->job_id = job_id;
    session->keeps_ranks_apart = config->keeps_ranks_apart || session->role == RKS_ROLE_LONE;
}

static bool store_description(const rks_session *session, const char *path)
{
    /* Passing the limit would raise SIGXFSZ in the program. */
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < sizeof *session) {
        errno = EFBIG;
        return false;
    }
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0) return false;
    errno = ENOSPC; /* the cause of a short write */
    bool whole = write(fd, session, sizeof *session) == (ssize_t)sizeof *session;
    return close(fd) == 0 && whole;
}

bool rks_session_create(rks_session *session, const char *tmp)
{
    char path[RKS_SESSION_PATH];
    if (!rks_absolute_path(path, tmp) ||
        !format_path(session->folder, "%s/" RKS_SESSION_PREFIX "XXXXXX", path) ||
        !mkdtemp(session->folder))
        return false;
    bool named = format_path(path, "%s/" RKS_SESSION_FILE, session->folder);
    if (named && store_description(session, path)) return true;
    int cause = errno;
    if (named) unlink(path);
    rmdir(session->folder);
    errno = cause;
    return false;
}
