/* The files of a folder that an export is filling. */
#ifndef RKS_EXPORT_PMON_FOLDER_H
#define RKS_EXPORT_PMON_FOLDER_H

#include "base/output.h"

/* `shown` is the folder's final path, for messages. */
rks_status rks_pmon_file_create(const rks_output *folder, const char *shown, const char *name,
                                FILE **out, rks_error *err);
/* Closes a file, which may be NULL. Gives `status` if that is a failure, and otherwise checks that
 * all was written. */
rks_status rks_pmon_file_finish(FILE *file, const char *shown, rks_status status, rks_error *err);

#endif
