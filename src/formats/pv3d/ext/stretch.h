/* The inner loops of the row writer, over the events of one batch that lie in one slice. */
#ifndef RKS_FORMATS_PV3D_EXT_STRETCH_H
#define RKS_FORMATS_PV3D_EXT_STRETCH_H

#include "formats/pv3d/ext/row.h"

/* Adds the events from `first` up to `end`. `*attribute` follows along in the batch. */
rks_status rks_ext_add_stretch(rks_ext_row_writer *writer, const rks_batch *batch, size_t first,
                               size_t end, size_t *attribute, rks_error *err);

/* Ends, at `time`, the gap between MPI calls that was open at the ends of the last slices. */
void rks_ext_end_gap(rks_ext_row_writer *writer, uint64_t time);

/* Where the summary's uses for the row's slice start. */
static inline size_t rks_ext_first_use(const rks_ext_row_writer *writer)
{
    return writer->at.slice / writer->summary.period_slices * writer->summary.slots;
}

#endif
