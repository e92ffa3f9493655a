/* From sessions to logs. */
#ifndef RKS_RECORD_FINISH_H
#define RKS_RECORD_FINISH_H

#include "base/context.h"
#include "record/session.h"
#include <rankscope/record.h>

typedef struct rks_finishing {
    rks_context *ctx;
    const char *output; /* in place of the session's own target; or NULL */
    rks_record_log_fn *on_log;
    void *user;
    int64_t end_ns;  /* 0 when recovering */
    bool unattended; /* there is no launcher, and stderr is the program's */
    bool is_traced;  /* so a job without I/O is no surprise */
    rks_account account;
    uint32_t gaps; /* that the session's processes reported to the launcher */
} rks_finishing;

static inline bool rks_writes_own_log(const rks_session *session)
{
    return session->role == RKS_ROLE_WHOLE || session->role == RKS_ROLE_LONE;
}

/* Writes the log or hands in a part, as the session's role says, and removes the folder. */
rks_status rks_finish_session(const rks_finishing *how, const char *folder, rks_error *err);

/* Writes one log from a session's folder, if not NULL, and the parts. They are removed, unless a
 * later recovery could get more from them. `ended` is as for rks_recorded_job_add(). */
rks_status rks_finish_log(const rks_finishing *how, const char *folder, const rks_session *ended,
                          const char *parts, rks_error *err);

/* Where a log goes: the caller frees it. Folders for the date are made. */
rks_status rks_log_path(const rks_session *session, const char *output, char **path,
                        rks_error *err);

#endif
