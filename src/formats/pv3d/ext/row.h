/* Adds one row after another to the drafts of a band. Each worker has one of these. */
#ifndef RKS_FORMATS_PV3D_EXT_ROW_H
#define RKS_FORMATS_PV3D_EXT_ROW_H

#include "formats/pv3d/ext/samples.h"
#include "formats/pv3d/ext/summary.h"

typedef struct rks_ext_frame {
    uint64_t enter;
    uint32_t slot;
    uint32_t lasting; /* index into `lasting_ends` once it has outlasted a slice, else RKS_NONE */
} rks_ext_frame;

typedef struct rks_ext_slot {
    rks_ext_tally *overview; /* the plane of its group */
    uint32_t open;           /* calls on the stack */
    bool is_mpi;
    bool is_wait;
} rks_ext_slot;

/* Where the row stands. */
typedef struct rks_ext_place {
    uint32_t row;
    uint32_t slice;
    uint32_t depth;
    bool has_begun;
    uint64_t latest; /* the time of its latest event */
    uint64_t serial; /* of its latest call */

    /* Within the slice: */
    uint64_t step_time;
    uint64_t event_time;
    uint64_t position; /* of the latest of the input's events, from 1 */
    uint64_t event_position;
    uint64_t sample_position;
    uint32_t first_step;
    uint32_t first_event;

    uint32_t mpi_depth;
    uint32_t gap_slice; /* slices before this one have their `gap_ends` */
    uint64_t mpi_calls;
    uint64_t waits;
    uint64_t mpi_time;
    uint64_t mpi_enter;
    uint64_t gap_begin;
} rks_ext_place;

typedef struct rks_ext_row_writer {
    rks_ext_place at;
    rks_ext_outlet out;
    rks_ext_summary summary;
    rks_ext_sampler sampler;
    rks_ext_draft *drafts; /* per slice */
    rks_ext_slot *slots;
    RKS_ARRAY(rks_ext_frame) stack; /* frame 0 stands for no call */
    RKS_ARRAY(uint64_t) lasting_ends;
    RKS_ARRAY(uint32_t) crossings; /* the `lasting` of each call open at each slice's end */
} rks_ext_row_writer;

/* `writer` starts as {0} and must not move. Close it also after a failure. */
rks_status rks_ext_row_writer_open(rks_ext_row_writer *writer, const rks_ext_plan *plan,
                                   rks_ext_sink *sink, rks_error *err);
void rks_ext_row_writer_close(rks_ext_row_writer *writer);

rks_status rks_ext_row_begin(rks_ext_row_writer *writer, uint32_t band, uint32_t row,
                             rks_error *err);
/* Takes a batch of trace/calls.h that keeps its input. */
rks_status rks_ext_row_add(rks_ext_row_writer *writer, const rks_batch *batch, rks_error *err);
/* The band's last row hands its tiles to the sink. */
rks_status rks_ext_row_end(rks_ext_row_writer *writer, rks_error *err);

#endif
