/* The table of levels that `convert` and `info` both show. */
#ifndef RKS_FORMATS_PV3D_DESCRIBE_H
#define RKS_FORMATS_PV3D_DESCRIBE_H

#include "formats/pv3d/format.h"
#include "report/tree.h"

void rks_pv3d_describe_levels(rks_report *report, const rks_pv3d_level *levels, size_t count,
                              uint64_t ticks_per_second);

#endif
