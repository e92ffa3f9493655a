/* Recording a command's I/O into a Darshan log. Options come from the context: see
 * rks_option_at(RKS_JOB_RECORD, ...). */
#ifndef RANKSCOPE_RECORD_H
#define RANKSCOPE_RECORD_H

#include <rankscope/core.h>

/* Told of each log that was written. May be NULL. */
typedef void rks_record_log_fn(void *user, const char *path);

/* Runs `command`, which ends with NULL, and writes its log to `output`. If that is a folder, or
 * NULL for the current one, the log gets a Darshan-style name. Among the ranks of a parallel
 * launch, only the last to end writes it.
 *
 * With the option "trace", `output` names a folder for an OTF2 archive and the log, and `on_log` is
 * told of that folder.
 *
 * `*wait_status` is as from waitpid(), even if the log then fails; -1 if the command never started.
 * Until the call returns, signals sent to the caller go to the command. Other threads must keep
 * them blocked. */
RKS_API RKS_NODISCARD rks_status rks_record(rks_context *ctx, char *const *command,
                                            const char *output, int *wait_status,
                                            rks_record_log_fn *on_log, void *user, rks_error *err);

/* Writes the logs of recordings that were killed, and whose counters or log belong in `folder`.
 * With a NULL `output` each goes where it was meant to. */
RKS_API RKS_NODISCARD rks_status rks_record_recover(rks_context *ctx, const char *folder,
                                                    const char *output, rks_record_log_fn *on_log,
                                                    void *user, rks_error *err);

/* Ends the recording whose counters are in `folder`, for a program preloaded without a launcher. */
RKS_API RKS_NODISCARD rks_status rks_record_finish(rks_context *ctx, const char *folder,
                                                   rks_error *err);

#endif
