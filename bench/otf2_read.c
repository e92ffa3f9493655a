/* Reads every event of an OTF2 trace on one thread and does nothing else, for bench/otf2.sh. */
#include "formats/otf2/archive.h"
#include <inttypes.h>
#include <stdio.h>

static rks_status read_all(rks_trace *trace, uint64_t *events, rks_error *err)
{
    rks_reader *reader;
    rks_status status = rks_reader_open(trace, &reader, err);
    for (uint32_t at = 0; status == RKS_OK && at < rks_trace_defs(trace)->location_count; at++) {
        rks_batch batch;
        status = rks_reader_start(reader, at, err);
        while (status == RKS_OK && (status = rks_reader_next(reader, &batch, err)) == RKS_OK &&
               batch.count > 0)
            *events += batch.count;
    }
    rks_reader_close(reader);
    return status;
}

int main(int argc, char **argv)
{
    rks_error err = {RKS_ERR_USAGE, "usage: otf2-read TRACE"};
    rks_context *ctx = NULL;
    rks_trace *trace = NULL;
    uint64_t events = 0;
    bool done = argc == 2 && rks_context_open(&ctx, &err) == RKS_OK &&
                rks_otf2_open(ctx, argv[1], &trace, &err) == RKS_OK &&
                read_all(trace, &events, &err) == RKS_OK;
    if (done)
        printf("%" PRIu64 "\n", events);
    else
        fprintf(stderr, "%s\n", err.message);
    rks_trace_close(trace);
    rks_context_close(ctx);
    return !done;
}
