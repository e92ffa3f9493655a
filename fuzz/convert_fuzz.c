/* Any events whatever must convert to a version 3 file that passes its check. */
#include "base/cursor.h"
#include "formats/pv3d/convert.h"
#include "formats/pv3d/file.h"
#include "support.h"
#include "support/memory_trace.h"
#include "trace/define.h"
#include <stdlib.h>

enum { LOCATIONS = 3, REGIONS = 4, METRICS = 3 };

static void set_options(rks_context *ctx, uint64_t choices)
{
    static const char *const options[][2] = {
        {"loss-level", "0+1+2"},       {"quantize-mode", "delta-ceil"},
        {"span-duplicate-limit", "1"}, {"begin-time", "300"},
        {"region-list", "b"},          {"papi-loss", "yes"},
        {"ll1-drop-threshold", "0"},   {"no-derived", NULL}};
    for (size_t i = 0; i < RKS_COUNT(options); i++)
        if (choices >> i & 1) rks_context_store(ctx, options[i][0], options[i][1], NULL);
    rks_context_store(ctx, "plain", NULL, NULL);
}

/* Up to 2^39, so that a level has few enough blocks to be quick. */
static uint64_t amount(rks_cursor *in)
{
    uint64_t digits = rks_cursor_uint(in, 1);
    return digits << rks_cursor_uint(in, 1) % 32;
}

static void define(rks_defs *defs, rks_cursor *in)
{
    static const char *const names[REGIONS] = {"a", "b", "MPI_Wait", "MPI_Send"};
    static const OTF2_MetricMode modes[METRICS] = {
        OTF2_METRIC_ACCUMULATED_START, OTF2_METRIC_ABSOLUTE_POINT, OTF2_METRIC_ACCUMULATED_LAST};
    uint64_t origin = amount(in);
    rks_define_clock(defs, 1000000000, origin, amount(in), 0);
    for (uint32_t i = 0; i < LOCATIONS; i++)
        rks_define_location(defs, "", OTF2_LOCATION_TYPE_CPU_THREAD, RKS_NONE, 0);
    for (uint32_t i = 0; i < REGIONS; i++)
        rks_define_region(defs, names[i], OTF2_PARADIGM_USER, OTF2_REGION_ROLE_FUNCTION, NULL, 0);
    for (uint32_t i = 0; i < METRICS; i++) {
        rks_define_metric_member(defs, "m", "", modes[i],
                                 i == 1 ? RKS_TYPE_DOUBLE : RKS_TYPE_UINT64);
        rks_define_metric(defs, &i, 1, OTF2_METRIC_ASYNCHRONOUS);
    }
}

static bool add_event(rks_events *events, uint64_t time, uint64_t choice, rks_cursor *in)
{
    uint64_t which = choice / 8;
    switch (choice % 8) {
    case 0:
        return rks_events_add(events, RKS_EVENT_METRIC, time,
                              (const uint64_t[]){which % METRICS, 1,
                                                 which & 4 ? RKS_TYPE_DOUBLE : RKS_TYPE_INT64,
                                                 rks_cursor_uint(in, 8)});
    case 1:
        return rks_events_add(events, RKS_EVENT_PARAMETER_INT, time,
                              (const uint64_t[]){RKS_NONE, amount(in) - which});
    default:
        return rks_events_add(events, choice % 2 ? RKS_EVENT_LEAVE : RKS_EVENT_ENTER, time,
                              (const uint64_t[]){which % REGIONS});
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    rks_cursor in = rks_cursor_over(bytes, size);
    rks_context *ctx = fuzz_context();
    rks_defs *defs = NULL;
    rks_events *events = calloc(LOCATIONS, sizeof *events);
    uint64_t times[LOCATIONS] = {0};
    if (!events || rks_defs_open(&defs, NULL) != RKS_OK) abort();
    set_options(ctx, rks_cursor_uint(&in, 1));
    define(defs, &in);
    while (rks_cursor_left(&in)) {
        uint64_t choice = rks_cursor_uint(&in, 1);
        size_t location = choice % LOCATIONS;
        times[location] += amount(&in);
        if (!add_event(&events[location], times[location], choice / LOCATIONS, &in)) abort();
    }
    rks_trace *trace = NULL;
    rks_pv3d_file *file = NULL;
    const char *path = fuzz_file("out.pv3dbin", "", 0);
    if (rks_defs_finish(defs, NULL) != RKS_OK ||
        test_trace_from_memory(ctx, "events", defs, events, &trace, NULL) != RKS_OK ||
        rks_pv3d_convert(ctx, trace, path, NULL, NULL) != RKS_OK ||
        rks_pv3d_open(path, 0, &file, NULL) != RKS_OK || rks_pv3d_check(ctx, file, NULL) != RKS_OK)
        abort();
    rks_pv3d_close(file);
    rks_trace_close(trace);
    rks_context_close(ctx);
    return 0;
}
