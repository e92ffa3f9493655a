/* The folder that `record --trace` writes, as a kind of input. */
#include "jobs/kind_recording.h"

#include "analysis/io/commands.h"
#include "base/team.h"
#include "base/text.h"
#include "formats/otf2/archive.h"
#include "record/archive/archive.h"
#include "record/raw_trace.h"
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define MARKER_START "rankscope trace "
#define LOG "io.darshan"

typedef struct member {
    char path[PATH_MAX + 32];
} member;

static member member_of(const char *folder, const char *name)
{
    member file;
    size_t length = strlen(folder);
    bool has_slash = length > 0 && folder[length - 1] == '/';
    snprintf(file.path, sizeof file.path, "%s%s%s", folder, has_slash ? "" : "/", name);
    return file;
}

static bool holds(const char *folder, const char *name)
{
    return access(member_of(folder, name).path, F_OK) == 0;
}

static bool is_recording(const char *folder)
{
    char head[sizeof MARKER_START - 1];
    int fd;
    uint64_t size;
    if (rks_file_open(member_of(folder, RKS_RAW_MARKER).path, &fd, &size, NULL) != RKS_OK)
        return false;
    bool fits = rks_file_read_at(fd, folder, 0, head, sizeof head, NULL) == RKS_OK &&
                memcmp(head, MARKER_START, sizeof head) == 0;
    close(fd);
    return fits;
}

static bool matches(const rks_probe *probe)
{
    return probe->is_folder && is_recording(probe->path);
}

static bool is_unfinished(const char *path)
{
    return !holds(path, RKS_ARCHIVE_ANCHOR);
}

static rks_status each_file(const char *path, rks_file_fn *visit, void *user, rks_error *err)
{
    RKS_TRY(visit(user, member_of(path, RKS_RAW_MARKER).path, err));
    if (holds(path, LOG)) RKS_TRY(visit(user, member_of(path, LOG).path, err));
    if (is_unfinished(path))
        return rks_folder_each_file(member_of(path, RKS_RAW_FOLDER).path, visit, user, err);
    return rks_otf2_each_file(member_of(path, RKS_ARCHIVE_ANCHOR).path, visit, user, err);
}

static rks_status link_member(const char *path, const char *name, const char *folder,
                              rks_error *err)
{
    char target[PATH_MAX];
    if (!realpath(member_of(path, name).path, target)) return RKS_OK;
    return symlink(target, member_of(folder, name).path) == 0
               ? RKS_OK
               : rks_fail_errno(err, "%s: cannot write there; see --tmp", folder);
}

static rks_status take_snapshot(rks_context *ctx, const char *path, const char *folder,
                                rks_error *err)
{
    /* Each process would see the job at another moment. */
    if (rks_team_size(ctx) > 1)
        return rks_fail(err, RKS_ERR_USAGE,
                        "%s: is not finished, so read it with one process; after a kill, "
                        "'rankscope record --recover' finishes it",
                        path);
    RKS_TRY(link_member(path, RKS_RAW_MARKER, folder, err));
    RKS_TRY(link_member(path, LOG, folder, err));
    return rks_archive_snapshot(ctx, path, folder, err);
}

static rks_status open_trace(rks_context *ctx, const char *path, rks_trace **out, rks_error *err)
{
    if (is_unfinished(path))
        return rks_fail(err, RKS_ERR_FORMAT,
                        "%s: the job is still running or was killed; 'rankscope convert' gives a "
                        "file of what there is so far",
                        path);
    return rks_otf2_open(ctx, path, out, err);
}

static rks_status info(rks_context *ctx, const char *const *paths, size_t count, rks_report *report,
                       rks_error *err)
{
    RKS_TRY(rks_otf2_kind.info(ctx, paths, count, report, err));
    rks_report_title(report, "Recording %s", paths[0]);
    rks_put_bool(rks_report_data(report), "has_log", holds(paths[0], LOG));
    return RKS_OK;
}

/* The log's counters cover the whole run, so they have no place in the report on a part of it. */
static rks_status add_findings(rks_context *ctx, const char *path, const rks_trace *trace,
                               rks_report *report, rks_error *err)
{
    if (!holds(path, LOG) || rks_io_refuse_scope(ctx, NULL) != RKS_OK) return RKS_OK;
    rks_error failure;
    rks_status status = rks_io_add_findings(ctx, member_of(path, LOG).path,
                                            rks_trace_defs(trace)->rank_count, report, &failure);
    if (status != RKS_ERR_FORMAT) return status == RKS_OK ? RKS_OK : rks_error_pass(&failure, err);
    rks_warn_damage(ctx, "%s", failure.message);
    return RKS_OK;
}

const rks_kind rks_recording_kind = {.name = "trace",
                                     .noun = "a recording",
                                     .matches = matches,
                                     .each_file = each_file,
                                     .is_unfinished = is_unfinished,
                                     .take_snapshot = take_snapshot,
                                     .open_trace = open_trace,
                                     .info = info,
                                     .add_findings = add_findings};

typedef struct search {
    struct timespec newest;
    char *found; /* NULL if the newest is a log */
} search;

static rks_status consider(void *user, const char *path, rks_error *err)
{
    search *look = user;
    const char *dot = strrchr(path, '.');
    bool is_log = dot && strcasecmp(dot, ".darshan") == 0 && !rks_is_folder(path);
    struct stat status;
    if ((!is_log && !is_recording(path)) || stat(path, &status) != 0) return RKS_OK;
    struct timespec time = status.st_mtim;
    if (time.tv_sec != look->newest.tv_sec ? time.tv_sec < look->newest.tv_sec
                                           : time.tv_nsec < look->newest.tv_nsec)
        return RKS_OK;
    free(look->found);
    *look = (search){time, is_log ? NULL : strdup(basename(path))};
    return is_log || look->found ? RKS_OK : rks_fail_memory(err);
}

rks_status rks_find_newest_recording(char **path, rks_error *err)
{
    if (is_recording(".")) return (*path = strdup(".")) ? RKS_OK : rks_fail_memory(err);
    search look = {0};
    rks_status status = rks_folder_each_file(".", consider, &look, err);
    *path = look.found;
    return status;
}
