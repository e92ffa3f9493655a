#include "base/output.h"

#include "base/context_state.h"
#include "base/file.h"
#include "base/team.h"
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <time.h>
#include <unistd.h>

enum { STREAM_BUFFER = 1 << 18, MOST_LINKS = 40 };

typedef enum staging_kind {
    DIRECT,  /* a pipe or device, or another process's file: nothing to rename or remove */
    UNNAMED, /* gets its staging name at the commit, so even SIGKILL leaves nothing */
    NAMED,
    FOLDER,
} staging_kind;

struct rks_output {
    staging_kind kind;
    int fd;
    FILE *stream;
    char *stream_buffer;
    rks_context *team;
    char name[PATH_MAX];   /* as the user gave it */
    char target[PATH_MAX]; /* with links followed */
    char staging[PATH_MAX];
};

static rks_status create(const char *path, rks_output **out, rks_error *err)
{
    *out = NULL;
    if (!*path || strlen(path) > PATH_MAX - 64)
        return rks_fail(err, RKS_ERR_USAGE, "\"%s\": the output's name is empty or too long", path);
    rks_output *output = calloc(1, sizeof *output);
    if (!output) return rks_fail_memory(err);
    output->fd = -1;
    snprintf(output->name, sizeof output->name, "%s", path);
    if (!realpath(path, output->target)) snprintf(output->target, PATH_MAX, "%s", path);
    *out = output;
    return RKS_OK;
}

static rks_status settle(rks_output **out, rks_status status)
{
    if (status == RKS_OK) return status;
    rks_output_close(*out);
    *out = NULL;
    return status;
}

/* The length of the target's folder, with its slash. */
static int folder_length(const rks_output *output)
{
    const char *slash = strrchr(output->target, '/');
    return slash ? (int)(slash - output->target) + 1 : 0;
}

static void choose_staging_name(rks_output *output)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    snprintf(output->staging, sizeof output->staging, "%.*s.rankscope-%x-%lx.part",
             folder_length(output), output->target, (unsigned)getpid(),
             (unsigned long)now.tv_sec << 30 | (unsigned long)now.tv_nsec);
}

static int open_staging(rks_output *output, bool needs_name)
{
    choose_staging_name(output);
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%.*s.", folder_length(output), output->target);
    /* NFS and most parallel file systems have no unnamed files. */
    int fd = needs_name || access("/proc/self/fd", X_OK) != 0
                 ? -1
                 : open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0666);
    if (fd >= 0) {
        output->kind = UNNAMED;
        return fd;
    }
    fd = open(output->staging, O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, 0666);
    if (fd >= 0) output->kind = NAMED;
    return fd;
}

static rks_status attach(rks_output *output, int fd, rks_error *err)
{
    output->fd = fd;
    if (fd < 0) return rks_fail_errno(err, "%s: cannot create", output->name);
    output->stream_buffer = malloc(STREAM_BUFFER);
    output->stream = output->stream_buffer ? fdopen(fd, "w") : NULL;
    if (!output->stream) return rks_fail_memory(err);
    setvbuf(output->stream, output->stream_buffer, _IOFBF, STREAM_BUFFER);
    return RKS_OK;
}

/* The number of the descriptor that `path` stands for, or -1. Such names are links that lead
 * through /proc/PID/fd. Following that last link would give the file behind the descriptor. */
static int descriptor_named(const char *path)
{
    if (strcmp(path, "-") == 0) return STDOUT_FILENO;
    char link[PATH_MAX];
    snprintf(link, sizeof link, "%s", path);
    for (int hops = 0; hops < MOST_LINKS; hops++) {
        char target[PATH_MAX] = "";
        if (readlink(link, target, sizeof target - 1) <= 0) break;
        char *name = basename(link);
        char *end;
        long number = strtol(name, &end, 10);
        bool is_number = !*end;
        size_t room = sizeof link - (size_t)(name - link);
        struct statfs disk;
        snprintf(name, room, ".");
        if (is_number && statfs(link, &disk) == 0 && disk.f_type == PROC_SUPER_MAGIC)
            return (int)number;
        snprintf(*target == '/' ? link : name, *target == '/' ? sizeof link : room, "%s", target);
    }
    return -1;
}

bool rks_output_is_stream(const char *path)
{
    struct stat file;
    return descriptor_named(path) >= 0 ||
           (stat(path, &file) == 0 && !S_ISREG(file.st_mode) && !S_ISDIR(file.st_mode));
}

/* A copy of our own descriptor shares its position, so that what others write next comes after. */
static int open_stream(const char *path)
{
    int fd = descriptor_named(path);
    struct stat named;
    struct stat ours;
    bool is_ours =
        strcmp(path, "-") == 0 || (fd >= 0 && stat(path, &named) == 0 && fstat(fd, &ours) == 0 &&
                                   named.st_dev == ours.st_dev && named.st_ino == ours.st_ino);
    if (is_ours) return fcntl(fd, F_DUPFD_CLOEXEC, 3);
    return open(path, O_WRONLY | O_CLOEXEC | (fd >= 0 ? O_APPEND : 0));
}

static rks_status open_file(rks_output *output, bool needs_name, rks_error *err)
{
    struct stat old;
    bool exists = stat(output->name, &old) == 0;
    if (rks_output_is_stream(output->name) || (exists && S_ISDIR(old.st_mode)))
        return attach(output, open_stream(output->name), err);
    RKS_TRY(attach(output, open_staging(output, needs_name), err));
    if (exists) fchmod(output->fd, old.st_mode & 0777);
    return RKS_OK;
}

rks_status rks_output_begin(const char *path, rks_output **out, rks_error *err)
{
    RKS_TRY(create(path, out, err));
    return settle(out, open_file(*out, false, err));
}

static rks_status open_shared(rks_context *ctx, rks_output *output, rks_error *err)
{
    bool first = rks_team_rank(ctx) == 0;
    output->team = ctx;
    if (first) {
        RKS_TRY(open_file(output, true, err));
        if (output->kind == DIRECT)
            return rks_fail(err, RKS_ERR_USAGE, "%s: several processes need an ordinary file",
                            output->name);
    }
    rks_parcels name;
    RKS_TRY(rks_team_gather_all(ctx, output->staging, first ? PATH_MAX : 0, &name, err));
    memcpy(output->staging, name.bytes, PATH_MAX);
    rks_parcels_release(&name);
    return first ? RKS_OK : attach(output, open(output->staging, O_RDWR | O_CLOEXEC), err);
}

rks_status rks_output_begin_shared(rks_context *ctx, const char *path, rks_output **out,
                                   rks_error *err)
{
    if (rks_team_size(ctx) == 1) return rks_output_begin(path, out, err);
    RKS_TRY(create(path, out, err));
    return settle(out, open_shared(ctx, *out, err));
}

static bool is_absent_or_empty(const char *path)
{
    DIR *folder = opendir(path);
    if (!folder) return errno == ENOENT;
    int entries = 0;
    while (entries <= 2 && readdir(folder))
        entries++;
    closedir(folder);
    return entries <= 2;
}

static rks_status open_folder(rks_output *output, rks_error *err)
{
    if (descriptor_named(output->name) >= 0)
        return rks_fail(err, RKS_ERR_USAGE,
                        "%s: this output is several files, not a stream; name a new folder",
                        output->name);
    if (!is_absent_or_empty(output->target))
        return rks_fail(err, RKS_ERR_IO, "%s: exists already; remove it or name a new folder",
                        output->name);
    for (size_t end = strlen(output->target); end > 1 && output->target[end - 1] == '/';)
        output->target[--end] = '\0';
    choose_staging_name(output);
    if (mkdir(output->staging, 0777) != 0)
        return rks_fail_errno(err, "%s: cannot create", output->name);
    output->kind = FOLDER;
    return RKS_OK;
}

rks_status rks_output_begin_folder(const char *path, rks_output **out, rks_error *err)
{
    RKS_TRY(create(path, out, err));
    return settle(out, open_folder(*out, err));
}

const char *rks_output_staging(const rks_output *output)
{
    return output->staging;
}

FILE *rks_output_stream(rks_output *output)
{
    return output->stream;
}

rks_status rks_output_write_at(rks_output *output, uint64_t offset, const void *bytes, size_t size,
                               rks_error *err)
{
    return rks_file_write_at(output->fd, output->name, offset, bytes, size, err);
}

int rks_output_fd(const rks_output *output)
{
    return output->fd;
}

const char *rks_output_name(const rks_output *output)
{
    return output->name;
}

rks_status rks_output_share_writes(rks_output *output, rks_error *err)
{
    if (!output->team) return RKS_OK;
    /* NFS sends writes when a descriptor is closed, and drops stale pages when a file is opened. */
    int copy = fcntl(output->fd, F_DUPFD_CLOEXEC, 3);
    if (copy < 0 || close(copy) != 0) return rks_fail_errno(err, "%s: cannot write", output->name);
    RKS_TRY(rks_team_barrier(output->team, err));
    copy = open(output->staging, O_RDONLY | O_CLOEXEC);
    if (copy < 0) return rks_fail_errno(err, "%s: cannot read", output->name);
    close(copy);
    return RKS_OK;
}

static rks_status close_file(rks_output *output, rks_error *err)
{
    if (fflush(output->stream) != 0) return rks_fail_errno(err, "%s: cannot write", output->name);
    if (ferror(output->stream))
        return rks_fail(err, RKS_ERR_IO, "%s: cannot write; is the disk full?", output->name);
    if (output->kind == UNNAMED) {
        char link[64];
        snprintf(link, sizeof link, "/proc/self/fd/%d", output->fd);
        if (linkat(AT_FDCWD, link, AT_FDCWD, output->staging, AT_SYMLINK_FOLLOW) != 0)
            return rks_fail_errno(err, "%s: cannot create", output->name);
        output->kind = NAMED;
    }
    /* Network file systems report a full quota only here. */
    int result = fclose(output->stream);
    output->stream = NULL;
    output->fd = -1;
    return result == 0 ? RKS_OK : rks_fail_errno(err, "%s: cannot write", output->name);
}

rks_status rks_output_commit(rks_output *output, rks_error *err)
{
    if (output->stream) RKS_TRY(close_file(output, err));
    if (output->team) RKS_TRY(rks_team_barrier(output->team, err));
    if (output->kind != DIRECT && rename(output->staging, output->target) != 0)
        return rks_fail_errno(err, "%s: cannot create", output->name);
    output->kind = DIRECT;
    return RKS_OK;
}

void rks_output_close(rks_output *output)
{
    if (!output) return;
    if (output->stream)
        fclose(output->stream);
    else if (output->fd >= 0)
        close(output->fd);
    if (output->kind == NAMED) unlink(output->staging);
    if (output->kind == FOLDER) rks_folder_remove(output->staging);
    free(output->stream_buffer);
    free(output);
}

void rks_output_set_guard(rks_context *ctx, rks_output_guard_fn *guard, const void *user)
{
    ctx->guard = guard;
    ctx->guard_user = user;
}

rks_status rks_output_check(const rks_context *ctx, const char *path, rks_error *err)
{
    return ctx->guard ? ctx->guard(ctx->guard_user, path, err) : RKS_OK;
}
