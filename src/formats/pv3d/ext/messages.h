/* The layers `messages` and `flows`. */
#ifndef RKS_FORMATS_PV3D_EXT_MESSAGES_H
#define RKS_FORMATS_PV3D_EXT_MESSAGES_H

#include "formats/pv3d/ext/plan.h"
#include "formats/pv3d/ext/sink.h"
#include "trace/match.h"

/* Runs a matcher that has been fed, and closes it, also on failure. A team step. */
rks_status rks_ext_write_messages(const rks_ext_plan *plan, rks_ext_sink *sink,
                                  rks_matcher *matcher, rks_match_totals *totals, rks_error *err);

#endif
