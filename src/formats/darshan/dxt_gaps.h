/* What a log's counters know that its trace of single requests does not show. */
#ifndef RKS_FORMATS_DARSHAN_DXT_GAPS_H
#define RKS_FORMATS_DARSHAN_DXT_GAPS_H

#include "formats/darshan/log.h"
#include "trace/defs.h"

enum { RKS_DXT_MPIIO, RKS_DXT_POSIX, RKS_DXT_LAYERS };

typedef struct rks_dxt_traced {
    uint64_t reads[RKS_DXT_LAYERS];
    uint64_t writes[RKS_DXT_LAYERS];
} rks_dxt_traced;

/* Defines the property RANKSCOPE::MISSING if the trace lacks requests, and RANKSCOPE::COLLECTIVE_IO
 * as "yes" or "no" if the counters tell whether MPI-IO read or wrote collectively. */
rks_status rks_dxt_note_gaps(rks_darshan *log, const rks_dxt_traced *traced, rks_defs *defs,
                             rks_error *err);

#endif
