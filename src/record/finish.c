#include "record/finish.h"

#include "base/file.h"
#include "base/output.h"
#include "record/account.h"
#include "record/job.h"
#include "record/join.h"
#include "record/listing.h"
#include "record/parts.h"
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

static bool is_idle(const rks_recorded_job *job)
{
    for (size_t i = 0; i < job->files.count; i++)
        if (!rks_is_minor_folder(job, &job->files.items[i])) return false;
    return !job->lost_process;
}

static rks_status write_log(const rks_finishing *how, rks_recorded_job *job, rks_error *err)
{
    job->end_ns = RKS_MAX(job->end_ns, how->end_ns);
    RKS_TRY(rks_recorded_job_gather(job, err));
    bool lone = job->session->role == RKS_ROLE_LONE;
    bool idle = is_idle(job) && !lone;
    if (idle && how->unattended && job->session->target_kind != RKS_TARGET_FILE) return RKS_OK;
    char *path = NULL;
    RKS_TRY(rks_log_path(job->session, how->output, &path, err));
    /* A recovery writes the same ranks again, with those that it has added. */
    bool named = job->session->target_kind == RKS_TARGET_FILE;
    rks_status st = (lone || (named && how->end_ns)) && !rks_output_is_stream(path)
                        ? rks_join_log(job, &path, err)
                        : rks_recorded_job_write(job, path, path, err);
    if (st == RKS_OK) {
        if (!how->output && job->session->target_kind == RKS_TARGET_DATED) chmod(path, 0400);
        if (idle && !how->unattended && !how->is_traced)
            rks_warn(how->ctx, "no I/O was recorded; system paths need --include, and statically "
                               "linked programs cannot be recorded");
        /* Without a launcher, the process that ends the recording is itself still running. */
        if (job->running && !how->unattended)
            rks_warn(how->ctx,
                     "some processes of the command are still running; what they do from now on "
                     "is not in %s",
                     path);
        if (how->on_log) how->on_log(how->user, path);
    }
    free(path);
    return st;
}

rks_status rks_finish_log(const rks_finishing *how, const char *folder, const rks_session *ended,
                          const char *parts, rks_error *err)
{
    rks_recorded_job job = {how->ctx};
    rks_listing listing = {0};
    rks_status st = folder ? rks_recorded_job_add(&job, folder, ended, err) : RKS_OK;
    if (st == RKS_OK) st = rks_listing_add(&listing, parts, RKS_PART_PATTERN, err);
    for (size_t i = 0; st == RKS_OK && i < listing.paths.count; i++)
        st = rks_recorded_job_add(&job, listing.paths.items[i], NULL, err);
    if (st == RKS_OK && job.session) st = write_log(how, &job, err);
    bool more_to_come = !how->end_ns && (job.running || job.damaged || job.missing_ranks > 0) &&
                        job.session && job.session->role != RKS_ROLE_LONE;
    if (st == RKS_OK && job.session && !more_to_come) {
        if (folder) rks_discard_used(folder);
        rks_discard_used(parts);
    }
    rks_listing_release(&listing);
    rks_recorded_job_release(&job);
    return st;
}

/* Ranks that record several commands in a row can complete more than one log at a time. */
static rks_status finish_if_last(const rks_finishing *how, const rks_session *session,
                                 rks_error *err)
{
    char claim[sizeof session->parts + 32];
    (void)snprintf(claim, sizeof claim, "%s-%d-%d.parts", session->parts, session->rank,
                   session->pid);
    rks_status st = RKS_OK;
    for (bool claimed = true; st == RKS_OK && claimed;) {
        st = rks_parts_claim(session, claim, &claimed, err);
        if (st == RKS_OK && claimed) st = rks_finish_log(how, NULL, NULL, claim, err);
    }
    if (st != RKS_OK)
        rks_warn(how->ctx, "the counters are kept for: rankscope record --recover '%s'",
                 rks_is_folder(claim) ? claim : session->parts);
    return st;
}

rks_status rks_finish_session(const rks_finishing *how, const char *folder, rks_error *err)
{
    rks_session session;
    RKS_TRY(rks_session_load(folder, &session, err));
    session.end_ns = how->end_ns;
    session.gaps |= how->gaps;
    /* Without a launcher, the first process is waiting for us. */
    session.account = how->unattended ? rks_account_of(session.pid) : how->account;
    rks_status st = rks_writes_own_log(&session)
                        ? rks_finish_log(how, folder, &session, session.parts, err)
                        : rks_parts_hand_in(how->ctx, folder, &session, err);
    if (st != RKS_OK)
        rks_warn(how->ctx, "the counters are kept on %s for: rankscope record --recover '%s'",
                 session.host, folder);
    return st == RKS_OK && session.role == RKS_ROLE_RANK ? finish_if_last(how, &session, err) : st;
}

rks_status rks_record_finish(rks_context *ctx, const char *folder, rks_error *err)
{
    rks_finishing how = {ctx, .end_ns = rks_unix_ns(), .unattended = true};
    return rks_finish_session(&how, folder, err);
}
