/* manifest.json, which tells the viewer what there is and how it lines up in time. */
#ifndef RKS_SERVE_MANIFEST_H
#define RKS_SERVE_MANIFEST_H

#include "serve/shown.h"

/* `live` says that a server can make reports of a selection. The caller frees `*json`. */
rks_status rks_manifest(const rks_shown *shown, size_t count, bool live, char **json,
                        rks_error *err);

#endif
