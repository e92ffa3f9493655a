/* Puts each rank's DXT requests, which a log stores file by file, in order of time. */
#ifndef RKS_FORMATS_DARSHAN_DXT_SORT_H
#define RKS_FORMATS_DARSHAN_DXT_SORT_H

#include "base/array.h"
#include "base/store.h"

typedef struct rks_dxt_request {
    uint64_t start, end; /* nanoseconds */
    int64_t offset, size;
    uint32_t file;
    uint32_t region;
} rks_dxt_request;

typedef struct rks_dxt_sorter rks_dxt_sorter;

rks_status rks_dxt_sorter_open(rks_context *ctx, rks_dxt_sorter **out, rks_error *err);
void rks_dxt_sorter_close(rks_dxt_sorter *sorter);

/* Requests are sorted within their group. */
rks_status rks_dxt_sorter_add(rks_dxt_sorter *sorter, uint32_t group,
                              const rks_dxt_request *request, rks_error *err);

/* After the last addition: starts on a group, which must be above the one before. */
rks_status rks_dxt_sorter_start(rks_dxt_sorter *sorter, uint32_t group, rks_error *err);
/* `*request` is NULL after the group's last, and otherwise valid until the next call. */
rks_status rks_dxt_sorter_next(rks_dxt_sorter *sorter, const rks_dxt_request **request,
                               rks_error *err);

#endif
