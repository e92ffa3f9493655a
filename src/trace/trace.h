/* The model that every input is read into: definitions, and one stream of events per location.
 * OTF2 traces, PV3D files, DXT requests and PerfMon steps all arrive through this interface. */
#ifndef RKS_TRACE_TRACE_H
#define RKS_TRACE_TRACE_H

#include "base/context.h"
#include "trace/clock.h"
#include "trace/defs.h"
#include "trace/events.h"
#include <rankscope/trace.h>

enum { RKS_BATCH_EVENTS = 2048 };

typedef struct rks_attribute_value {
    uint32_t event;     /* index in the batch, ascending */
    uint32_t attribute; /* index into the definitions, always valid */
    uint8_t type;       /* rks_type, up to RKS_TYPE_LOCATION_GROUP */
    uint64_t value;     /* raw bits; a reference is an index */
} rks_attribute_value;

/* Consecutive events of one location, as columns. Valid until the next read. */
typedef struct rks_batch {
    size_t count;          /* at most RKS_BATCH_EVENTS; 0 at the end of the location */
    const uint8_t *kinds;  /* rks_event_kind of trace/events.h */
    const uint64_t *times; /* ticks, with the clocks corrected; never decreasing */
    /* Enter and Leave: the region's index, always valid. Others: where it starts in `fields`. */
    const uint32_t *args;
    /* Fields in the order of the event table. A reference is an index into the definitions, always
     * valid or RKS_NONE; signed and floating values keep their bits. */
    const uint64_t *fields;
    const rks_attribute_value *attributes;
    size_t attribute_count;
    /* The last two are set by the readers of trace/calls.h. */
    const uint8_t *repairs; /* per event an rks_repair, or NULL if no event here has one */
    uint32_t most_depth;    /* no more calls than this are open at any point in the batch */
} rks_batch;

/* RKS_FIELDS(MpiSend, &batch, i)->msgLength. Isend, Recv and Irecv start like MpiSend. */
#define RKS_FIELDS(Name, batch, event)                                                             \
    ((const struct rks_##Name *)((batch)->fields + (batch)->args[event]))

/* The fields of any event in the order of its layout. Those of a call are put in `*region`. */
static inline const uint64_t *rks_batch_fields(const rks_batch *batch, size_t event,
                                               uint64_t *region)
{
    *region = batch->args[event];
    return rks_event_is_call(batch->kinds[event]) ? region : batch->fields + *region;
}

/* One thread's buffers for reading one location at a time, about 2 MiB at most. To read a trace
 * through, use trace/pass.h; a reader is for those that go back or take turns between locations. */
typedef struct rks_reader rks_reader;

/* `trace` may be read many times, by several readers at once. Damage ends a location early with
 * RKS_OK and is reported through rks_warn_damage(), once however often it is met. Reading fails
 * with RKS_ERR_CANCELLED once the trace's context is cancelled. */
rks_status rks_reader_open(rks_trace *trace, rks_reader **out, rks_error *err);
/* A slower reader that holds little memory and no open file, for having one per location. */
rks_status rks_reader_open_small(rks_trace *trace, rks_reader **out, rks_error *err);
rks_status rks_reader_start(rks_reader *reader, uint32_t location, rks_error *err);
rks_status rks_reader_next(rks_reader *reader, rks_batch *batch, rks_error *err);
void rks_reader_close(rks_reader *reader);
/* From now on each batch that is not empty is shown to `observe` first. */
typedef rks_status rks_observer_fn(void *user, const rks_batch *batch, rks_error *err);
void rks_reader_observe(rks_reader *reader, rks_observer_fn *observe, void *user);

const rks_defs *rks_trace_defs(const rks_trace *trace);
/* The input's path, for messages. */
const char *rks_trace_name(const rks_trace *trace);
/* The file that stands for the input: of an OTF2 archive, its anchor. */
const char *rks_trace_file(const rks_trace *trace);
/* Whether the source lacks events or precision, so that it must not be analysed. */
bool rks_trace_is_lossy(const rks_trace *trace);
/* Whether reading has met damage in this location so far. */
bool rks_trace_is_damaged(const rks_trace *trace, uint32_t location);

/* Roughly how many events a location has, for progress and sharing out work. It may cost a stat().
 */
uint64_t rks_trace_estimate(const rks_trace *trace, uint32_t location);

/* The times of the first and last event, both the origin if there is none. Unless the source knows
 * them, the first call reads the whole trace: a consumer that does so anyway should note its own.
 */
rks_status rks_trace_extent(rks_trace *trace, uint64_t *first, uint64_t *last, rks_error *err);

/* Corrects all times that are read from now on. It copies `alignment`, which replaces an earlier
 * one, and NULL removes that. No reader may be in use. */
rks_status rks_trace_set_alignment(rks_trace *trace, const rks_alignment *alignment,
                                   rks_error *err);
/* NULL unless the clocks were aligned. */
const rks_alignment *rks_trace_alignment(const rks_trace *trace);
/* As "raw-clocks" does, for a trace whose times are on a screen already. */
void rks_trace_keep_clocks(rks_trace *trace);
/* False after that, with "raw-clocks", and once they are aligned. */
bool rks_trace_may_repair_clocks(const rks_trace *trace);

/* Says that only this window is to be analysed. If the source can, it then gives no more than the
 * part between the checkpoints around it (trace/checkpoints.h). 0 to UINT64_MAX gives all again.
 * Returns whether events are left out; the extent stays that of the whole. No reader may be in use.
 */
bool rks_trace_focus(rks_trace *trace, uint64_t begin, uint64_t end);

#endif
