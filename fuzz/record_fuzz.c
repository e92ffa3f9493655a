/* The mapped file of a recorded process, from its bytes to the log. */
#include "support.h"

#include "record/job.h"
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    static const rks_session session = {RKS_SESSION_MAGIC, RKS_SESSION_VERSION, .rank = -1,
                                        .start_ns = INT64_C(1700000000000000000),
                                        .parts = "/log.parts"};
    fuzz_file(RKS_SESSION_FILE, &session, sizeof session);
    fuzz_file("0" RKS_MAPPED_SUFFIX, bytes, size);
    /* A second process makes records merge. */
    fuzz_file("1" RKS_MAPPED_SUFFIX, bytes, size);
    rks_recorded_job job = {fuzz_context()};
    if (rks_recorded_job_add(&job, fuzz_folder(), NULL, NULL) == RKS_OK &&
        rks_recorded_job_gather(&job, NULL) == RKS_OK &&
        rks_recorded_job_write(&job, fuzz_file("log", "", 0), "log", NULL) != RKS_OK)
        abort(); /* whatever was gathered must make a log */
    rks_recorded_job_release(&job);
    rks_context_close(job.ctx);
    return 0;
}
