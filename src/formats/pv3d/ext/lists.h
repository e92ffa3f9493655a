/* The lists of rows and definitions. */
#ifndef RKS_FORMATS_PV3D_EXT_LISTS_H
#define RKS_FORMATS_PV3D_EXT_LISTS_H

#include "formats/pv3d/ext/summary.h"

rks_status rks_ext_write_lists(const rks_ext_plan *plan, const rks_ext_summary *summary,
                               rks_ext_sink *sink, rks_error *err);

#endif
