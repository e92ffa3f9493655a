/* The model that every input is read into: definitions, and one stream of events per location.
 * OTF2 traces, PV3D files, DXT requests and PerfMon steps all arrive through this interface. */
#ifndef RKS_TRACE_TRACE_H
#define RKS_TRACE_TRACE_H

#include "base/context.h"
#include "trace/defs.h"

enum { RKS_BATCH_EVENTS = 2048 };

typedef struct rks_attribute_value {
    uint32_t event;     /* index in the batch, ascending */
    uint32_t attribute; /* index into the definitions */
    uint8_t type;       /* OTF2_Type */
    uint64_t value;     /* raw bits; a reference is an index */
} rks_attribute_value;

/* Consecutive events of one location, as columns. Valid until the next read. */
typedef struct rks_batch {
    size_t count;          /* at most RKS_BATCH_EVENTS; 0 at the end of the location */
    const uint8_t *kinds;  /* rks_event_kind of trace/events.h */
    const uint64_t *times; /* ticks, with clock offsets applied */
    /* Enter and Leave: the region's index. Others: where the event starts in `fields`. */
    const uint32_t *args;
    /* Fields in the order of the event table. A reference is an index into the definitions, always
     * valid or RKS_NONE; signed and floating values keep their bits. */
    const uint64_t *fields;
    const rks_attribute_value *attributes;
    size_t attribute_count;
} rks_batch;

typedef struct rks_trace rks_trace;
/* One thread's buffers for reading one location at a time, about 2 MiB at most. */
typedef struct rks_reader rks_reader;

/* `trace` may be read many times, by several readers at once. Damage ends a location early with
 * RKS_OK and is reported through rks_warn_damage(), once however often it is met. */
rks_status rks_reader_open(rks_trace *trace, rks_reader **out, rks_error *err);
rks_status rks_reader_start(rks_reader *reader, uint32_t location, rks_error *err);
rks_status rks_reader_next(rks_reader *reader, rks_batch *batch, rks_error *err);
void rks_reader_close(rks_reader *reader);

const rks_defs *rks_trace_defs(const rks_trace *trace);
void rks_trace_close(rks_trace *trace);

#endif
