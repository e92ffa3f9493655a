/* What a job asks of its context: options, limits, warnings, progress and cancellation. */
#ifndef RKS_BASE_CONTEXT_H
#define RKS_BASE_CONTEXT_H

#include "base/error.h"
#include <rankscope/jobs.h>

/* Records an option whose name was checked. "workers", "memory" and "tmp" take effect at once. */
rks_status rks_context_store(rks_context *ctx, const char *name, const char *value, rks_error *err);

/* Drops every value of an option. */
void rks_context_forget(rks_context *ctx, const char *name);

/* A context for a side job: the same limits and options, but no listeners, team or damage.
 * It is cancelled with `ctx`, which must outlive it. */
rks_status rks_context_copy(const rks_context *ctx, rks_context **out, rks_error *err);

/* The last value given, "" for a switch that is on, or NULL. */
const char *rks_setting(const rks_context *ctx, const char *name);
/* The values of a repeated option, by index from 0; NULL after the last. */
const char *rks_setting_at(const rks_context *ctx, const char *name, size_t index);

/* These leave `*value` alone if the option is not set, and fail with RKS_ERR_USAGE on a bad one. */
rks_status rks_setting_integer(const rks_context *ctx, const char *name, int64_t least,
                               int64_t most, int64_t *value, rks_error *err);
rks_status rks_setting_size(const rks_context *ctx, const char *name, uint64_t *bytes,
                            rks_error *err);
/* "3ms", "2.5s", "1min"; a bare number is seconds. */
rks_status rks_setting_seconds(const rks_context *ctx, const char *name, double *seconds,
                               rks_error *err);
/* The position of the value in a NULL-terminated list, in any letter case. */
rks_status rks_setting_choice(const rks_context *ctx, const char *name, const char *const *choices,
                              int *position, rks_error *err);

/* Threads to use: at least 1, and fewer than asked for if memory is short. */
unsigned rks_workers(const rks_context *ctx);
/* The cap on the process's resident size, in bytes. To get a part of it see base/budget.h. */
uint64_t rks_memory(const rks_context *ctx);
/* The folder for spill files. */
const char *rks_tmp_folder(const rks_context *ctx);

/* The rest is safe from any thread. */
void rks_warn(rks_context *ctx, const char *format, ...) RKS_PRINTF(2, 3);
/* A warning that also marks the result incomplete. It names the damaged file. */
void rks_warn_damage(rks_context *ctx, const char *format, ...) RKS_PRINTF(2, 3);

/* Starts a stage of `total` units of work. `stage` must outlive it. */
void rks_progress_begin(rks_context *ctx, const char *stage, uint64_t total);
void rks_progress_add(rks_context *ctx, uint64_t done);
/* Shows the progress of a copy, while `ctx` itself is idle, to the listener of `ctx`. */
void rks_progress_share(const rks_context *ctx, rks_context *copy);

/* RKS_ERR_CANCELLED once the job was cancelled. Long loops call it about once per batch. */
rks_status rks_check_cancel(const rks_context *ctx, rks_error *err);

#endif
