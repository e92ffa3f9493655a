/* What a Darshan log holds. It reads every record, so it also finds all damage. */
#ifndef RKS_FORMATS_DARSHAN_INFO_H
#define RKS_FORMATS_DARSHAN_INFO_H

#include "report/tree.h"

rks_status rks_darshan_info(rks_context *ctx, const char *const *paths, size_t count,
                            rks_report *report, rks_error *err);

#endif
