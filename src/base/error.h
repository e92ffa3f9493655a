/* Failing with a message: which file, what is wrong, what to do. */
#ifndef RKS_BASE_ERROR_H
#define RKS_BASE_ERROR_H

#include <rankscope/core.h>

#define RKS_PRINTF(format_at, values_at) __attribute__((format(printf, format_at, values_at)))

void rks_error_set(rks_error *err, rks_status status, const char *format, ...) RKS_PRINTF(3, 4);
/* Appends ": " and the text of errno. */
void rks_error_set_errno(rks_error *err, const char *format, ...) RKS_PRINTF(2, 3);
/* Puts "context: " before the message that a callee left. */
void rks_error_prefix(rks_error *err, const char *format, ...) RKS_PRINTF(2, 3);

/* Each fills `err` and yields the status. As macros they let analysers see that it is a failure. */
#define rks_fail(err, status, ...) (rks_error_set(err, status, __VA_ARGS__), (status))
#define rks_fail_errno(err, ...) (rks_error_set_errno(err, __VA_ARGS__), RKS_ERR_IO)
#define rks_fail_memory(err) rks_fail(err, RKS_ERR_MEMORY, "out of memory")

/* Hands on a failure that was kept for later, if there is one. */
static inline rks_status rks_error_pass(const rks_error *kept, rks_error *err)
{
    if (kept->status != RKS_OK && err) *err = *kept;
    return kept->status;
}

/* Returns a failure to the caller. For functions that hold nothing to release. */
#define RKS_TRY(call)                                                                              \
    do {                                                                                           \
        rks_status try_status = (call);                                                            \
        if (try_status != RKS_OK) return try_status;                                               \
    } while (0)

#endif
