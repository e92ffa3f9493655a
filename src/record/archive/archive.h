/* Makes the OTF2 archive of a recording, FOLDER/traces.otf2, from its raw trace.
 *
 * Each process's events are converted on their own, into a part. Joining the parts reads no event,
 * so ranks that convert their own processes share nearly all the work. */
#ifndef RKS_RECORD_ARCHIVE_ARCHIVE_H
#define RKS_RECORD_ARCHIVE_ARCHIVE_H

#include "base/context.h"

#define RKS_ARCHIVE_ANCHOR "traces.otf2"

/* Converts a process that has ended. This only saves rks_archive_finish() time. */
rks_status rks_archive_add_process(rks_context *ctx, const char *folder, const char *defs_path,
                                   rks_error *err);

/* Converts what is left, writes the archive and removes the raw trace. After a failure the raw
 * trace is as it was. Only one process may call it at a time. */
rks_status rks_archive_finish(rks_context *ctx, const char *folder, rks_error *err);

/* Writes the archive of the raw trace as it is now into the empty folder `output`, and changes
 * nothing in `folder`. The job may be running. */
rks_status rks_archive_snapshot(rks_context *ctx, const char *folder, const char *output,
                                rks_error *err);

#endif
