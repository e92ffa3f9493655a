/* Joins parts into one OTF2 archive. It moves their event files and reads no event. */
#ifndef RKS_RECORD_ARCHIVE_MERGE_H
#define RKS_RECORD_ARCHIVE_MERGE_H

#include "base/context.h"
#include "record/archive/placement.h"

#define RKS_ARCHIVE_NAME "traces"

/* Writes FOLDER/traces.otf2. `name` stands for the recording in messages. */
rks_status rks_merge_parts(rks_context *ctx, const rks_placement *placement, const char *name,
                           const char *folder, rks_error *err);

#endif
