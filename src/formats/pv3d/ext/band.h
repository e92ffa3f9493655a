/* Reads the rows of a band and makes its `calls`, `context`, `events`, `samples` and `series`. */
#ifndef RKS_FORMATS_PV3D_EXT_BAND_H
#define RKS_FORMATS_PV3D_EXT_BAND_H

#include "formats/pv3d/ext/summary.h"
#include "trace/checkpoints.h"
#include "trace/match.h"

/* Does this process's share of the bands, and leaves their sum in `summary`, which starts as {0}
 * and is to be released also after a failure. It feeds `checkpoints`, and `matcher` unless that is
 * NULL. */
rks_status rks_ext_write_bands(const rks_ext_plan *plan, rks_ext_sink *sink, rks_matcher *matcher,
                               rks_checkpoint_finder *checkpoints, rks_ext_summary *summary,
                               rks_error *err);

#endif
