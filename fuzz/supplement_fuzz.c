/* The inflated bytes of the recorder's supplement, read and then merged with themselves. */
#include "support.h"

#include "formats/darshan/supplement.h"
#include "formats/darshan/tools.h"
#include "formats/darshan/writer.h"
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    char output[4096];
    snprintf(output, sizeof output, "%s/merged", fuzz_folder());
    const char *path = fuzz_file("log", "", 0);
    const char *inputs[] = {path, path};
    rks_darshan_writer *writer = NULL;
    rks_darshan_job job = {.start_s = 1, .end_s = 9, .nprocs = 2};
    rks_context *ctx = fuzz_context();
    if (rks_darshan_writer_open(path, &job, &writer, NULL) != RKS_OK ||
        rks_darshan_write_trailer(writer, RKS_SUPPLEMENT_VERSION, bytes, size, NULL) != RKS_OK ||
        rks_darshan_writer_commit(writer, NULL) != RKS_OK ||
        rks_darshan_write_merged(ctx, inputs, 2, output, RKS_DARSHAN_RENUMBER, 0, NULL) != RKS_OK)
        abort();
    rks_darshan_writer_close(writer);
    rks_context_close(ctx);
    return 0;
}
