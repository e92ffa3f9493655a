#include "record/finish.h"

#include "base/file.h"
#include "base/output.h"
#include "base/text.h"
#include "record/job.h"
#include "record/listing.h"
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static rks_status put_file(const char *folder, const char *name, const void *bytes, size_t size,
                           rks_error *err)
{
    rks_output *output = NULL;
    char *path = rks_format("%s/%s", folder, name);
    rks_status st = path ? rks_output_begin(path, &output, err) : rks_fail_memory(err);
    if (st == RKS_OK) st = rks_output_write_at(output, 0, bytes, size, err);
    if (st == RKS_OK) st = rks_output_commit(output, err);
    rks_output_close(output);
    free(path);
    return st;
}

static rks_status copy_counters(rks_context *ctx, const char *path, const char *part,
                                rks_error *err)
{
    rks_counters counters;
    RKS_TRY(rks_counters_load(ctx, path, &counters, err));
    rks_status st = RKS_OK;
    if (counters.bytes)
        st = put_file(part, strrchr(path, '/') + 1, counters.bytes, counters.size, err);
    else if (counters.damaged)
        st = put_file(part, RKS_MAPPED_LOST, "", 0, err);
    rks_counters_release(&counters);
    return st;
}

static rks_status fill_part(rks_context *ctx, const char *folder, const rks_session *session,
                            const char *part, rks_error *err)
{
    rks_listing listing = {0};
    rks_status st = rks_listing_add(&listing, folder, RKS_MAPPED_LOST, err);
    size_t markers = listing.paths.count;
    if (st == RKS_OK && markers) st = put_file(part, RKS_MAPPED_LOST, "", 0, err);
    if (st == RKS_OK) st = put_file(part, RKS_SESSION_FILE, session, sizeof *session, err);
    if (st == RKS_OK) st = rks_listing_add(&listing, folder, "*" RKS_MAPPED_SUFFIX, err);
    for (size_t i = markers; st == RKS_OK && i < listing.paths.count; i++)
        st = copy_counters(ctx, listing.paths.items[i], part, err);
    rks_listing_release(&listing);
    return st;
}

rks_status rks_hand_in(const rks_finishing *how, const char *folder, rks_session *session,
                       rks_error *err)
{
    session->end_ns = how->end_ns;
    char *part =
        rks_format("%s/%d-%lld.part", session->parts, session->rank, (long long)session->start_ns);
    if (!part) return rks_fail_memory(err);
    rks_output *output = NULL;
    rks_status st = rks_folder_create(session->parts, 0700, err);
    if (st == RKS_OK && !rks_is_folder(part)) {
        st = rks_output_begin_folder(part, &output, err);
        if (st == RKS_OK)
            st = fill_part(how->ctx, folder, session, rks_output_staging(output), err);
        if (st == RKS_OK) st = rks_output_commit(output, err);
    }
    if (st == RKS_OK) rks_folder_remove(folder);
    rks_output_close(output);
    free(part);
    return st;
}

static rks_status write_log(const rks_finishing *how, rks_recorded_job *job, rks_error *err)
{
    job->end_ns = RKS_MAX(job->end_ns, how->end_ns);
    RKS_TRY(rks_recorded_job_gather(job, err));
    bool idle = job->files.count == 0 && !job->lost_process;
    if (idle && how->skip_if_idle && job->session->target_kind != RKS_TARGET_FILE) return RKS_OK;
    char *path = NULL;
    RKS_TRY(rks_log_path(job->session, how->output, &path, err));
    rks_status st = rks_recorded_job_write(job, path, err);
    if (st == RKS_OK) {
        /* A site's folders are open to all, but a user's file names are not. */
        if (!how->output && job->session->target_kind == RKS_TARGET_DATED) chmod(path, 0400);
        if (idle && !how->skip_if_idle)
            rks_warn(how->ctx, "no I/O was recorded; system paths need --include, and statically "
                               "linked programs cannot be recorded");
        if (how->on_log) how->on_log(how->user, path);
    }
    free(path);
    return st;
}

rks_status rks_finish_log(const rks_finishing *how, const char *folder, const char *parts,
                          rks_error *err)
{
    rks_recorded_job job = {how->ctx};
    rks_listing listing = {0};
    rks_status st = folder ? rks_recorded_job_add(&job, folder, err) : RKS_OK;
    if (st == RKS_OK) st = rks_listing_add(&listing, parts, RKS_PART_PATTERN, err);
    for (size_t i = 0; st == RKS_OK && i < listing.paths.count; i++)
        st = rks_recorded_job_add(&job, listing.paths.items[i], err);
    if (st == RKS_OK && job.session) st = write_log(how, &job, err);
    bool more_to_come = !how->end_ns && (job.running || job.damaged || job.missing_ranks > 0);
    if (st == RKS_OK && job.session && !more_to_come) {
        if (folder) rks_folder_remove(folder);
        rks_folder_remove(parts);
    }
    rks_listing_release(&listing);
    rks_recorded_job_release(&job);
    return st;
}

static rks_status count_ranks(const char *parts, int32_t *count, rks_error *err)
{
    rks_listing listing = {0};
    rks_status st = rks_listing_add(&listing, parts, RKS_PART_PATTERN, err);
    rks_map seen = {0};
    for (size_t i = 0; st == RKS_OK && i < listing.paths.count; i++)
        if (!rks_map_put(&seen, strtoull(strrchr(listing.paths.items[i], '/') + 1, NULL, 10), 0))
            st = rks_fail_memory(err);
    *count = (int32_t)seen.count;
    rks_map_release(&seen);
    rks_listing_release(&listing);
    return st;
}

/* Several ranks may each find all parts there. Only one can rename the folder. */
static rks_status finish_if_last(const rks_finishing *how, const rks_session *session,
                                 rks_error *err)
{
    int32_t count;
    RKS_TRY(count_ranks(session->parts, &count, err));
    if (count < session->ranks) return RKS_OK;
    char *claimed = rks_format("%s-%d.parts", session->parts, session->pid);
    if (!claimed) return rks_fail_memory(err);
    rks_status st = RKS_OK;
    if (rename(session->parts, claimed) == 0) {
        st = rks_finish_log(how, NULL, claimed, err);
        if (st != RKS_OK)
            rks_warn(how->ctx, "the counters are kept for: rankscope record --recover '%s'",
                     claimed);
    } else if (errno != ENOENT && errno != ESTALE) {
        st = rks_fail_errno(err, "%s: cannot rename", session->parts);
    }
    free(claimed);
    return st;
}

rks_status rks_finish_session(const rks_finishing *how, const char *folder, rks_error *err)
{
    rks_session session;
    RKS_TRY(rks_session_load(folder, &session, err));
    rks_status st = session.role == RKS_ROLE_WHOLE ? rks_finish_log(how, folder, session.parts, err)
                                                   : rks_hand_in(how, folder, &session, err);
    if (st != RKS_OK)
        rks_warn(how->ctx, "the counters are kept on %s for: rankscope record --recover '%s'",
                 session.host, folder);
    return st == RKS_OK && session.role == RKS_ROLE_RANK ? finish_if_last(how, &session, err) : st;
}

rks_status rks_record_finish(rks_context *ctx, const char *folder, rks_error *err)
{
    rks_finishing how = {ctx, .end_ns = rks_unix_ns(), .skip_if_idle = true};
    return rks_finish_session(&how, folder, err);
}
