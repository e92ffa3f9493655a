/* rks_darshan_convert() and rks_darshan_merge() without their guard on the output. */
#ifndef RKS_FORMATS_DARSHAN_REWRITE_H
#define RKS_FORMATS_DARSHAN_REWRITE_H

#include <rankscope/darshan.h>

rks_status rks_darshan_write_converted(rks_context *ctx, const char *input, const char *output,
                                       const rks_darshan_conversion *conversion, rks_error *err);
rks_status rks_darshan_write_merged(rks_context *ctx, const char *const *inputs, size_t count,
                                    const char *output, unsigned flags, int64_t end_s,
                                    rks_error *err);

#endif
