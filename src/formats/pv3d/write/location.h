/* One thread's means to read locations into chunks. */
#ifndef RKS_FORMATS_PV3D_WRITE_LOCATION_H
#define RKS_FORMATS_PV3D_WRITE_LOCATION_H

#include "formats/pv3d/write/pairing.h"
#include "formats/pv3d/write/points.h"

typedef struct rks_v3_collector {
    const rks_v3_job *job;
    rks_reader *reader;
    rks_v3_chunk_buffer buffer;
    rks_v3_counters counters;
    rks_v3_pairing pairing;
    rks_v3_points points;
    uint64_t events; /* of the last location */
} rks_v3_collector;

/* Close it also after a failure. */
rks_status rks_v3_collector_open(const rks_v3_job *job, const bool *is_wait, rks_v3_collector **out,
                                 rks_error *err);
void rks_v3_collector_close(rks_v3_collector *collector);

/* Leaves a location's chunks in the buffer. */
rks_status rks_v3_read_location(rks_v3_collector *collector, uint32_t location, rks_error *err);
/* When its first call of a kept region starts; UINT64_MAX if it has none. */
rks_status rks_v3_first_start(rks_v3_collector *collector, uint32_t location, uint64_t *start,
                              rks_error *err);

#endif
