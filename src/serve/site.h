/* The viewer and one input as a folder that any static server with range requests can host. */
#ifndef RKS_SERVE_SITE_H
#define RKS_SERVE_SITE_H

#include "base/context.h"

rks_status rks_export_site(rks_context *ctx, const char *input, const char *folder, rks_error *err);

#endif
