/* What converting a run found. It is kept in the cache beside the timeline, so that a second look
 * gives the same warnings and exit code without reading the input. */
#ifndef RKS_SERVE_NOTES_H
#define RKS_SERVE_NOTES_H

#include "serve/shown.h"

/* Starts as {0}. */
typedef struct rks_notes {
    rks_report *document;
    rks_node *warnings;
    size_t warning_count;
    const rks_context *job;
    rks_context *user;
} rks_notes;

/* From now on the warnings of `job` are noted, and passed on to `user`. */
rks_status rks_notes_begin(rks_notes *notes, rks_context *job, rks_context *user, rks_error *err);
rks_status rks_notes_save(rks_notes *notes, const rks_shown *shown, const char *path,
                          rks_error *err);
void rks_notes_release(rks_notes *notes);

/* Fills in `shown`, and repeats the warnings to `user`. False if the notes cannot be read. */
bool rks_notes_recall(int fd, rks_shown *shown, rks_context *user);

#endif
