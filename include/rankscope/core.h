/* Errors and the context that every job runs in. */
#ifndef RANKSCOPE_CORE_H
#define RANKSCOPE_CORE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define RKS_API extern "C" __attribute__((visibility("default")))
#else
#define RKS_API __attribute__((visibility("default")))
#endif
#define RKS_NODISCARD __attribute__((warn_unused_result))

typedef enum rks_status {
    RKS_OK = 0,
    RKS_ERR_USAGE,     /* a wrong argument or option value */
    RKS_ERR_IO,        /* a file could not be read or written */
    RKS_ERR_FORMAT,    /* an input is not what it should be */
    RKS_ERR_LIMIT,     /* an input is past a stated limit */
    RKS_ERR_MEMORY,    /* an allocation failed */
    RKS_ERR_CANCELLED, /* rks_context_cancel() was called */
    RKS_ERR_PEER,      /* another process of the team failed, and reports why */
} rks_status;

/* Owned by the caller and filled on failure. Every function accepts NULL in its place. */
typedef struct rks_error {
    rks_status status;
    char message[1020];
} rks_error;

/* Limits, options and listeners for one job at a time. */
typedef struct rks_context rks_context;

/* Listeners are called from any thread, but one at a time. */
typedef void rks_warning_fn(void *user, const char *message);
/* `fraction` runs from 0 to 1 within each stage. */
typedef void rks_progress_fn(void *user, const char *stage, double fraction);

/* The library's version, such as "0.1.0". */
RKS_API const char *rks_version(void);

/* On success the caller owns `*out` and releases it with rks_context_close(). */
RKS_API RKS_NODISCARD rks_status rks_context_open(rks_context **out, rks_error *err);
RKS_API void rks_context_close(rks_context *ctx);

/* Sets the option that the command line spells `--name`; `value` is NULL for a switch.
 * An unknown name fails here with RKS_ERR_USAGE; a bad value fails when a job reads it. */
RKS_API RKS_NODISCARD rks_status rks_context_set(rks_context *ctx, const char *name,
                                                 const char *value, rks_error *err);

RKS_API void rks_context_on_warning(rks_context *ctx, rks_warning_fn *listener, void *user);
RKS_API void rks_context_on_progress(rks_context *ctx, rks_progress_fn *listener, void *user);

/* Makes the running job fail soon with RKS_ERR_CANCELLED. Safe in a signal handler. */
RKS_API void rks_context_cancel(rks_context *ctx);

/* Whether a job met damaged input, so that its result is incomplete. Warnings name the files. */
RKS_API bool rks_context_damaged(const rks_context *ctx);

#endif
