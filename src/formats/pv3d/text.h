/* The text form of a level. */
#ifndef RKS_FORMATS_PV3D_TEXT_H
#define RKS_FORMATS_PV3D_TEXT_H

#include "base/context.h"
#include "base/printer.h"
#include "formats/pv3d/body.h"

/* It adds the number of blocks to the context's progress. */
rks_status rks_pv3d_print_level(rks_context *ctx, const rks_pv3d_body *body,
                                const rks_pv3d_level *level, rks_printer *out, rks_error *err);

#endif
