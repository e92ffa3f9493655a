/* Turns the raw trace of one process into a part. */
#ifndef RKS_RECORD_ARCHIVE_CONVERT_H
#define RKS_RECORD_ARCHIVE_CONVERT_H

#include "base/context.h"
#include "record/archive/channels.h"
#include "record/drain/reader.h"

/* The attribute of an Enter that stands for several failed polls. */
enum { RKS_ATTRIBUTE_CALLS = 0 };
#define RKS_ATTRIBUTE_CALLS_NAME "calls"

/* Fills `folder`, which exists. Without `omissions` it stops at the first gap and leaves a part
 * that only says `has_gaps`. */
rks_status rks_convert_process(rks_context *ctx, const rks_raw *raw, const rks_omissions *omissions,
                               const char *folder, rks_error *err);

/* Adds what the process's gaps dropped. */
rks_status rks_survey_gaps(rks_context *ctx, const rks_raw *raw, rks_omissions *omissions,
                           rks_error *err);

#endif
