#include "support.h"

#include "base/file.h"
#include <limits.h>
#include <stdlib.h>

static char folder[PATH_MAX];

rks_context *fuzz_context(void)
{
    rks_context *ctx;
    if (rks_context_open(&ctx, NULL) != RKS_OK ||
        rks_context_store(ctx, "workers", "1", NULL) != RKS_OK ||
        rks_context_store(ctx, "memory", "256M", NULL) != RKS_OK)
        abort();
    return ctx;
}

static void remove_folder(void)
{
    rks_folder_remove(folder);
}

const char *fuzz_folder(void)
{
    if (*folder) return folder;
    const char *parent = getenv("TMPDIR");
    snprintf(folder, sizeof folder, "%s/rankscope-fuzz-XXXXXX", parent ? parent : "/tmp");
    if (!mkdtemp(folder)) abort();
    atexit(remove_folder);
    return folder;
}

const char *fuzz_file(const char *name, const void *bytes, size_t size)
{
    static char path[2 * PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", fuzz_folder(), name);
    /* Truncating would make some file systems flush the old bytes first. */
    remove(path);
    FILE *file = fopen(path, "w");
    if (!file || (size > 0 && fwrite(bytes, 1, size, file) != size) || fclose(file) != 0) abort();
    return path;
}
