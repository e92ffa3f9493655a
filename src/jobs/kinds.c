#include "jobs/kinds.h"

#include "base/array.h"
#include "base/file.h"
#include "trace/align.h"
#include <string.h>
#include <unistd.h>

/* A recording holds an OTF2 archive, so it comes first. PerfMon comes late, because its text files
 * have weak signatures. */
const rks_kind *const rks_kinds[] = {
    &rks_recording_kind, &rks_otf2_kind, &rks_pv3d_kind,       &rks_darshan_kind,
    &rks_chrome_kind,    &rks_pmon_kind, &rks_other_json_kind, NULL};

static rks_status read_head(rks_probe *probe, rks_error *err)
{
    probe->is_folder = rks_is_folder(probe->path);
    if (probe->is_folder)
        return access(probe->path, R_OK | X_OK) == 0
                   ? RKS_OK
                   : rks_fail_errno(err, "%s: cannot open", probe->path);
    int fd;
    uint64_t size;
    RKS_TRY(rks_file_open(probe->path, &fd, &size, err));
    probe->head_size = RKS_MIN(size, sizeof probe->head);
    rks_status status = rks_file_read_at(fd, probe->path, 0, probe->head, probe->head_size, err);
    close(fd);
    return status;
}

rks_status rks_kind_of(const char *path, const rks_kind **kind, rks_error *err)
{
    rks_probe probe = {.path = path};
    RKS_TRY(read_head(&probe, err));
    for (const rks_kind *const *candidate = rks_kinds; *candidate; candidate++) {
        *kind = *candidate;
        if ((*kind)->matches(&probe)) return RKS_OK;
    }
    if (probe.is_folder)
        return rks_fail(err, RKS_ERR_FORMAT,
                        "%s: holds no OTF2 anchor file (*.otf2), Chrome trace (*.json) or Darshan "
                        "log (*.darshan); name the folder that does, or a file. For a centre's "
                        "tree of logs see 'fleet' and 'report --job'",
                        path);
    if (probe.head_size == 0)
        return rks_fail(err, RKS_ERR_FORMAT,
                        "%s: is empty; the job that wrote it probably did not finish", path);
    if (probe.head_size > 2 &&
        (memcmp(probe.head, "\xFF\xFE", 2) == 0 || memcmp(probe.head, "\xFE\xFF", 2) == 0))
        return rks_fail(err, RKS_ERR_FORMAT, "%s: is text in UTF-16; save it as UTF-8", path);
    return rks_fail(err, RKS_ERR_FORMAT,
                    "%s: is not an OTF2 anchor, a PV3D file, a Chrome trace, a Darshan log or a "
                    "PerfMon file; to get a log of a program, run 'rankscope record -- COMMAND'",
                    path);
}

rks_status rks_kind_each_file(const rks_kind *kind, const char *path, rks_file_fn *visit,
                              void *user, rks_error *err)
{
    return kind->each_file ? kind->each_file(path, visit, user, err) : visit(user, path, err);
}

rks_status rks_input_open_unaligned(rks_context *ctx, const char *const *paths, size_t count,
                                    rks_trace **out, rks_error *err)
{
    const rks_kind *kind;
    *out = NULL;
    if (count == 0) return rks_fail(err, RKS_ERR_USAGE, "name an input");
    RKS_TRY(rks_kind_of(paths[0], &kind, err));
    if (!kind->open_trace)
        return rks_fail(err, RKS_ERR_FORMAT, "%s: %s has no timeline", paths[0], kind->noun);
    if (count == 1) return kind->open_trace(ctx, paths[0], out, err);
    if (kind->open_joined) return kind->open_joined(ctx, paths, count, out, err);
    return rks_fail(err, RKS_ERR_USAGE,
                    "%s is %s, so give one input only; 'diff' compares several, and 'view' shows "
                    "them together",
                    paths[0], kind->noun);
}

rks_status rks_input_align(rks_context *ctx, rks_trace *trace, rks_error *err)
{
    return rks_setting(ctx, "align-clocks") ? rks_trace_align_clocks(ctx, trace, err) : RKS_OK;
}

rks_status rks_input_open_trace(rks_context *ctx, const char *path, rks_trace **out, rks_error *err)
{
    return rks_input_open_joined(ctx, &path, 1, out, err);
}

rks_status rks_input_open_joined(rks_context *ctx, const char *const *paths, size_t count,
                                 rks_trace **out, rks_error *err)
{
    RKS_TRY(rks_input_open_unaligned(ctx, paths, count, out, err));
    rks_status status = rks_input_align(ctx, *out, err);
    if (status != RKS_OK) {
        rks_trace_close(*out);
        *out = NULL;
    }
    return status;
}
