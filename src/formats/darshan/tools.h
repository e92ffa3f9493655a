/* The public functions of these names on plain logs: nothing is unpacked, and no output guarded. */
#ifndef RKS_FORMATS_DARSHAN_TOOLS_H
#define RKS_FORMATS_DARSHAN_TOOLS_H

#include <rankscope/darshan.h>

rks_status rks_darshan_print_plain(rks_context *ctx, const char *path, unsigned flags, FILE *stream,
                                   rks_error *err);
rks_status rks_darshan_print_plain_dxt(rks_context *ctx, const char *path, unsigned flags,
                                       FILE *stream, rks_error *err);
rks_status rks_darshan_print_plain_diff(rks_context *ctx, const char *first, const char *second,
                                        FILE *stream, rks_error *err);
rks_status rks_darshan_write_converted(rks_context *ctx, const char *input, const char *output,
                                       const rks_darshan_conversion *conversion, rks_error *err);
rks_status rks_darshan_write_merged(rks_context *ctx, const char *const *inputs, size_t count,
                                    const char *output, unsigned flags, int64_t end_s,
                                    rks_error *err);

#endif
