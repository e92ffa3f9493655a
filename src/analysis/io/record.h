/* What one Darshan record says, in terms that all layers share. */
#ifndef RKS_ANALYSIS_IO_RECORD_H
#define RKS_ANALYSIS_IO_RECORD_H

#include "analysis/io/job.h"

/* RKS_IO_LAYERS for a module that times no I/O. */
rks_io_layer rks_io_layer_of(rks_darshan_module module);

/* Fills the figures of `*use` and `*share` for a record that stands for `ranks` ranks.
 * Returns whether it holds an impossible time, which counts as 0. */
bool rks_io_read_record(const rks_io_thresholds *thresholds, rks_darshan_module module,
                        const rks_darshan_record *record, double ranks, rks_io_use *use,
                        rks_io_share *share);

/* The layout in an H5D record, without its name and time. */
rks_io_dataset rks_io_read_dataset(const rks_darshan_record *record);

#endif
