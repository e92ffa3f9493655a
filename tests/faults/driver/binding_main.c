/* Stands in for the program in the fault driver: makes each table that Python can ask for of the
 * input, and prints their checksums. */
#include "../../../cli/cli.h"
#include "base/error.h"
#include "binding/python.h"
#include <inttypes.h>
#include <rankscope/jobs.h>
#include <signal.h>
#include <xxhash.h>

typedef struct results {
    rks_context *ctx;
    rks_trace *trace;
    rks_report *report;
    rks_vectors *vectors[5];
} results;

static rks_status make(const char *input, results *made, rks_error *err)
{
    RKS_TRY(rks_context_open(&made->ctx, err));
    RKS_TRY(rks_context_set(made->ctx, "workers", "1", err));
    RKS_TRY(rks_info(made->ctx, input, &made->report, err));
    RKS_TRY(rks_report_forms(made->report, &made->vectors[0], err));
    RKS_TRY(rks_trace_open(made->ctx, input, &made->trace, err));
    RKS_TRY(rks_trace_definitions(made->trace, &made->vectors[1], err));
    RKS_TRY(rks_trace_tables(made->trace, &made->vectors[2], err));
    RKS_TRY(rks_trace_waits(made->trace, &made->vectors[3], err));
    return rks_trace_time_profile(made->trace, 7, &made->vectors[4], err);
}

int cli_main(int argc, char **argv, const rks_transport *transport)
{
    (void)transport;
    signal(SIGXFSZ, SIG_IGN); /* as Python does */
    results made = {0};
    rks_error err;
    rks_status status = make(argv[argc - 1], &made, &err);
    for (size_t set = 0; set < sizeof made.vectors / sizeof(rks_vectors *); set++) {
        const rks_vector *vector;
        for (size_t at = 0; status == RKS_OK && (vector = rks_vectors_at(made.vectors[set], at));
             at++)
            printf("%s %" PRIx64 "\n", vector->name, XXH3_64bits(vector->items, vector->size));
        rks_vectors_close(made.vectors[set]);
    }
    rks_trace_close(made.trace);
    rks_report_close(made.report);
    rks_context_close(made.ctx);
    if (status == RKS_OK && fflush(stdout) != 0) status = rks_fail_errno(&err, "cannot print");
    if (status != RKS_OK) fprintf(stderr, "rankscope: error: %s\n", err.message);
    return status == RKS_OK ? CLI_DONE : CLI_FAILED;
}
