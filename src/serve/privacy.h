/* What a site, which is made to be published, leaves out: the program's arguments unless
 * "arguments" is set, and paths if "hide-paths" is. */
#ifndef RKS_SERVE_PRIVACY_H
#define RKS_SERVE_PRIVACY_H

#include "jobs/kinds.h"

/* The name that stands for the input's own when paths are hidden. */
#define RKS_HIDDEN_TITLE "run"

/* `*copy` reads from `trace`. It is NULL if there is nothing to leave out. */
rks_status rks_privacy_copy_trace(rks_context *ctx, rks_trace *trace, rks_trace **copy,
                                  rks_error *err);

/* Hides the paths in a finished report. Darshan's reports do that themselves. */
rks_status rks_privacy_edit_report(const rks_context *ctx, const rks_kind *kind, rks_report *report,
                                   rks_error *err);

#endif
