/* The levels of the `pyramid`, made from the `calls` tiles in the file. */
#ifndef RKS_FORMATS_PV3D_EXT_PYRAMID_H
#define RKS_FORMATS_PV3D_EXT_PYRAMID_H

#include "formats/pv3d/ext/summary.h"

/* A team step. The sink's placed tiles must be sorted and hold the `calls`. */
rks_status rks_ext_write_pyramid(const rks_ext_plan *plan, const rks_ext_summary *summary,
                                 rks_ext_sink *sink, rks_error *err);

#endif
