/* What `record --trace` does besides recording I/O. */
#ifndef RKS_RECORD_TRACING_H
#define RKS_RECORD_TRACING_H

#include "record/drain/drain.h"
#include "record/finish.h"

#define RKS_TRACE_LOG "io.darshan"

/* Starts as {ctx}. Unless a trace is asked for, it never gets a folder and adds nothing. */
typedef struct rks_tracing {
    rks_context *ctx;
    const char *folder;
    int32_t rank;
    uint64_t size_limit;
    rks_drain *drain;
    bool is_finished;
    bool wrote_log;
} rks_tracing;

/* Makes the recording's folder, and turns `*output` into the path of the log in it. */
rks_status rks_tracing_prepare(rks_tracing *tracing, char *const *command, const char **output,
                               rks_arena *arena, rks_error *err);
/* Just before the command starts, with signals blocked. */
rks_status rks_tracing_start(rks_tracing *tracing, const rks_session *session, rks_error *err);
/* Undoes both, unless the session was finished. */
void rks_tracing_give_up(rks_tracing *tracing);

/* Like rks_finish_session(). With a trace it also converts this session's processes, and whoever
 * writes the log makes the archive; `on_log` is then told of the folder. Failures are then only
 * warnings: the launcher would end the other ranks for them. */
rks_status rks_tracing_finish_session(rks_tracing *tracing, const rks_session *session,
                                      const rks_finishing *how, int wait_status, rks_error *err);

/* Whether a folder is a recording that has no archive yet. */
bool rks_tracing_is_unfinished(const char *folder);
/* Makes that archive. It refuses if the job is still running. */
rks_status rks_tracing_recover(const rks_finishing *how, const char *folder, rks_error *err);

#endif
