/* Any archive: it unpacks into its own folder or fails. */
#include "base/file.h"
#include "base/unpack.h"
#include "support.h"
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static rks_status expect_target(void *target, const char *path, rks_error *err)
{
    (void)err;
    if (strcmp(path, target) != 0) abort();
    return RKS_OK;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    const char *path = fuzz_file("archive", bytes, size);
    char around[PATH_MAX];
    char target[PATH_MAX + 8];
    snprintf(around, sizeof around, "%s/around", fuzz_folder());
    snprintf(target, sizeof target, "%s/target", around);
    rks_context *ctx = fuzz_context();
    if (rks_is_packed(path)) rks_unpack(ctx, path, target, NULL);
    rks_folder_each_file(around, expect_target, target, NULL);
    rks_folder_remove(around);
    rks_context_close(ctx);
    return 0;
}
