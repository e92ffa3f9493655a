/* A job of one or two files, with "\n--\n" between them, from the bytes to the report. */
#include "analysis/trace/analysis.h"
#include "formats/chrome/chrome.h"
#include "report/tree.h"
#include "support.h"
#include <stdlib.h>
#include <string.h>

static void check_location(rks_reader *reader, const rks_defs *defs, uint32_t location)
{
    uint64_t time = 0;
    uint64_t depth = 0;
    rks_batch batch;
    if (rks_reader_start(reader, location, NULL) != RKS_OK) abort();
    while (rks_reader_next(reader, &batch, NULL) == RKS_OK && batch.count > 0) {
        for (size_t at = 0; at < batch.count; at++) {
            if (batch.times[at] < time) abort();
            time = batch.times[at];
            if (rks_event_is_call(batch.kinds[at]) && batch.args[at] >= defs->region_count) abort();
            if (batch.kinds[at] == RKS_EVENT_ENTER) depth++;
            if (batch.kinds[at] == RKS_EVENT_LEAVE && depth-- == 0) abort();
        }
    }
    if (depth) abort();
}

static void check_trace(rks_context *ctx, rks_trace *trace)
{
    const rks_defs *defs = rks_trace_defs(trace);
    rks_reader *reader;
    if (rks_reader_open(trace, &reader, NULL) != RKS_OK) abort();
    for (uint32_t location = 0; location < defs->location_count; location++)
        check_location(reader, defs, location);
    rks_reader_close(reader);
    rks_report *report = NULL;
    if (rks_report_open(&report, NULL) == RKS_OK) rks_analysis_report(ctx, trace, report, NULL);
    rks_report_close(report);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    const uint8_t *second = size ? memmem(bytes, size, "\n--\n", 4) : NULL;
    size_t first_size = second ? (size_t)(second - bytes) : size;
    char *first = strdup(fuzz_file("first.json", bytes, first_size));
    const char *paths[] = {
        first, second ? fuzz_file("second.json", second + 4, size - first_size - 4) : NULL};
    rks_context *ctx = fuzz_context();
    rks_trace *trace;
    rks_chrome_recognise(first, false, true);
    if (rks_chrome_open(ctx, paths, second ? 2 : 1, NULL, &trace, NULL) == RKS_OK)
        check_trace(ctx, trace);
    rks_trace_close(trace);
    rks_context_close(ctx);
    free(first);
    return 0;
}
