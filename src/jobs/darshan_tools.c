/* The jobs that stand in for Darshan's tools. They add unpacking and the guard on the output. */
#include "base/unpack.h"
#include "formats/darshan/tools.h"
#include "jobs/guard.h"

/* Plain names go to the reader of logs as they are, since it knows best what is wrong with them. */
static rks_status open_logs(rks_context *ctx, const char *const *names, size_t count,
                            rks_input *input, rks_error *err)
{
    *input = (rks_input){&rks_darshan_kind, names, count};
    size_t plain = 0;
    while (plain < count && !rks_is_packed(names[plain]))
        plain++;
    if (plain == count) return RKS_OK;
    RKS_TRY(rks_input_open_mixed(ctx, RKS_JOB_INFO, names, count, input, err));
    for (size_t i = 0; i < count; i++) {
        if (input->kinds[i] != &rks_darshan_kind)
            return rks_fail(err, RKS_ERR_FORMAT, "%s: is %s, not a Darshan log", names[i],
                            input->kinds[i]->noun);
        if (rks_input_is_unpacked(input, i) && rks_is_folder(input->paths[i]))
            return rks_fail(err, RKS_ERR_FORMAT, "%s: holds several logs; unpack it and name them",
                            names[i]);
    }
    return RKS_OK;
}

static rks_status close_logs(rks_context *ctx, rks_input *input, rks_status status, rks_error *err)
{
    if (status != RKS_OK && err) rks_unalias(ctx, err->message, sizeof err->message);
    rks_input_release(input);
    return status;
}

static rks_status check_output(const rks_context *ctx, const rks_input *input, const char *output,
                               rks_error *err)
{
    return rks_guard_check(&(rks_guard){ctx, input, "darshan"}, output, err);
}

rks_status rks_darshan_print(rks_context *ctx, const char *path, unsigned flags, FILE *stream,
                             rks_error *err)
{
    rks_input log;
    rks_status status = open_logs(ctx, &path, 1, &log, err);
    if (status == RKS_OK) status = rks_darshan_print_plain(ctx, log.paths[0], flags, stream, err);
    return close_logs(ctx, &log, status, err);
}

rks_status rks_darshan_print_dxt(rks_context *ctx, const char *path, unsigned flags, FILE *stream,
                                 rks_error *err)
{
    rks_input log;
    rks_status status = open_logs(ctx, &path, 1, &log, err);
    if (status == RKS_OK)
        status = rks_darshan_print_plain_dxt(ctx, log.paths[0], flags, stream, err);
    return close_logs(ctx, &log, status, err);
}

rks_status rks_darshan_print_diff(rks_context *ctx, const char *first, const char *second,
                                  FILE *stream, rks_error *err)
{
    const char *const names[] = {first, second};
    rks_input logs;
    rks_status status = open_logs(ctx, names, 2, &logs, err);
    if (status == RKS_OK)
        status = rks_darshan_print_plain_diff(ctx, logs.paths[0], logs.paths[1], stream, err);
    return close_logs(ctx, &logs, status, err);
}

rks_status rks_darshan_convert(rks_context *ctx, const char *input, const char *output,
                               const rks_darshan_conversion *conversion, rks_error *err)
{
    rks_input log;
    rks_status status = open_logs(ctx, &input, 1, &log, err);
    if (status == RKS_OK) status = check_output(ctx, &log, output, err);
    if (status == RKS_OK)
        status = rks_darshan_write_converted(ctx, log.paths[0], output, conversion, err);
    return close_logs(ctx, &log, status, err);
}

rks_status rks_darshan_merge(rks_context *ctx, const char *const *inputs, size_t count,
                             const char *output, unsigned flags, int64_t end_s, rks_error *err)
{
    rks_input logs;
    rks_status status = open_logs(ctx, inputs, count, &logs, err);
    if (status == RKS_OK) status = check_output(ctx, &logs, output, err);
    if (status == RKS_OK)
        status = rks_darshan_write_merged(ctx, logs.paths, count, output, flags, end_s, err);
    return close_logs(ctx, &logs, status, err);
}
