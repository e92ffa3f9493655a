/* A short name for a trace. */
#ifndef RKS_TRACE_TITLE_H
#define RKS_TRACE_TITLE_H

#include <stddef.h>

/* The last part of the path, or of the folder's for an anchor file. It is not terminated. */
const char *rks_path_title(const char *path, size_t *length);

#endif
