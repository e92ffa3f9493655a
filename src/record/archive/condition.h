/* Whether a job is still running, and what its recording lacks. */
#ifndef RKS_RECORD_ARCHIVE_CONDITION_H
#define RKS_RECORD_ARCHIVE_CONDITION_H

#include "base/context.h"
#include "record/archive/placement.h"

/* Adds the archive's properties that say so, and warns of damage. True if some process has not
 * exited. */
bool rks_define_condition(rks_context *ctx, const rks_placement *placement, const char *name,
                          rks_defs *defs);

#endif
