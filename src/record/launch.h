/* The steps of running a command under the recorder. */
#ifndef RKS_RECORD_LAUNCH_H
#define RKS_RECORD_LAUNCH_H

#include "base/arena.h"
#include "base/context.h"
#include "record/session.h"
#include <signal.h>

/* The libraries to preload, as LD_PRELOAD lists them. Links to them may be made in `scratch`. */
rks_status rks_preload_list(const char *scratch, bool with_tracer, rks_arena *arena,
                            const char **list, rks_error *err);

/* Finds a program as a shell does. NULL if it is not found or memory is short; errno tells. */
const char *rks_find_program(const char *name, rks_arena *arena);
/* The error for a NULL from rks_find_program(). */
rks_status rks_fail_to_find(const char *name, rks_error *err);
/* Warns if the dynamic linker will not preload into it. */
void rks_check_program(rks_context *ctx, const char *path);

/* From hold to release, signals wait: for the command while it runs, and then for the log. */
typedef struct rks_held_signals {
    sigset_t held;
    sigset_t mask_before;
    struct sigaction on_child_before;
} rks_held_signals;

void rks_signals_hold(rks_held_signals *signals);
void rks_signals_release(const rks_held_signals *signals);

/* Runs a program to its end, passing signals on. Fails only if it could not be started. */
rks_status rks_run_program(const char *path, char *const *command, char *const *environment,
                           const rks_held_signals *signals, int *wait_status, rks_account *account,
                           rks_error *err);

#endif
