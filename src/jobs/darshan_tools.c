/* The jobs that write one Darshan log from others. */
#include "formats/darshan/rewrite.h"
#include "jobs/guard.h"

static rks_status check_output(const rks_context *ctx, const char *const *inputs, size_t count,
                               const char *output, rks_error *err)
{
    const rks_input input = {&rks_darshan_kind, inputs, count};
    return rks_guard_check(&(rks_guard){ctx, &input, "darshan"}, output, err);
}

rks_status rks_darshan_convert(rks_context *ctx, const char *input, const char *output,
                               const rks_darshan_conversion *conversion, rks_error *err)
{
    RKS_TRY(check_output(ctx, &input, 1, output, err));
    return rks_darshan_write_converted(ctx, input, output, conversion, err);
}

rks_status rks_darshan_merge(rks_context *ctx, const char *const *inputs, size_t count,
                             const char *output, unsigned flags, int64_t end_s, rks_error *err)
{
    RKS_TRY(check_output(ctx, inputs, count, output, err));
    return rks_darshan_write_merged(ctx, inputs, count, output, flags, end_s, err);
}
