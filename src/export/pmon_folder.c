#include "export/pmon_folder.h"

#include "base/text.h"
#include <stdlib.h>

rks_status rks_pmon_file_create(const rks_output *folder, const char *shown, const char *name,
                                FILE **out, rks_error *err)
{
    char *path = rks_format("%s/%s", rks_output_staging(folder), name);
    if (!path) return rks_fail_memory(err);
    *out = fopen(path, "we");
    if (!*out) rks_error_set_errno(err, "cannot create %s/%s", shown, name);
    free(path);
    return *out ? RKS_OK : RKS_ERR_IO;
}

rks_status rks_pmon_file_finish(FILE *file, const char *shown, rks_status status, rks_error *err)
{
    if (!file) return status;
    bool failed = ferror(file);
    failed |= fclose(file) != 0;
    return status == RKS_OK && failed ? rks_fail_errno(err, "cannot write into %s", shown) : status;
}
