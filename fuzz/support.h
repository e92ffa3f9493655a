/* What the fuzz targets share. */
#ifndef RKS_FUZZ_SUPPORT_H
#define RKS_FUZZ_SUPPORT_H

#include "base/context.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

/* A context with one worker and a small budget. The caller closes it. */
rks_context *fuzz_context(void);

/* A scratch folder that lasts for the whole run. */
const char *fuzz_folder(void);
/* Writes the file `name` there. Its path is valid until the next call. */
const char *fuzz_file(const char *name, const void *bytes, size_t size);

#endif
