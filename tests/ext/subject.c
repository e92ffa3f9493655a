#include "ext/subject.h"

#include <stdlib.h>

static void follow_calls(const subject *known, subject_row *row)
{
    size_t open[64];
    size_t depth = 0;
    uint64_t since = 0;
    for (size_t i = 0; i < row->events.count; i++) {
        if (!rks_event_is_call(row->events.kinds[i])) continue;
        uint64_t time = row->events.times[i] - known->origin;
        if (depth)
            assert_true(rks_array_push(
                &row->innermost, (span){since, time, row->calls.items[open[depth - 1]].region}));
        since = time;
        if (row->events.kinds[i] == RKS_EVENT_ENTER) {
            if (depth == RKS_COUNT(open)) abort();
            open[depth++] = row->calls.count;
            assert_true(rks_array_push(&row->calls, (span){time, time, row->events.args[i]}));
            continue;
        }
        if (depth == 0) abort();
        span *call = &row->calls.items[open[--depth]];
        call->end = time;
        bool counts = known->defs->regions[call->region].paradigm == OTF2_PARADIGM_MPI;
        for (size_t outer = 0; outer < depth; outer++)
            counts &= known->defs->regions[row->calls.items[open[outer]].region].paradigm !=
                      OTF2_PARADIGM_MPI;
        if (counts) assert_true(rks_array_push(&row->mpi, *call));
    }
}

subject subject_open(uint32_t ranks, uint32_t rounds)
{
    rks_context *ctx = test_context("workers=2");
    subject known = {.trace = mixed_trace(ctx, ranks, ranks, rounds)};
    known.defs = rks_trace_defs(known.trace);
    known.file = saved_extensions(ctx, known.trace, test_format("subject-%u", ranks));
    known.origin = rks_ext_scalar(&known.file->directory, "origin");
    known.rows = calloc(known.defs->location_count, sizeof *known.rows);
    assert_non_null(known.rows);
    for (uint32_t row = 0; row < known.defs->location_count; row++) {
        known.rows[row].events = read_events(known.trace, known.defs->locations_by_rank[row], true);
        follow_calls(&known, &known.rows[row]);
    }
    return known;
}

void subject_close(subject *known)
{
    for (uint32_t row = 0; row < known->defs->location_count; row++) {
        rks_events_release(&known->rows[row].events);
        free(known->rows[row].calls.items);
        free(known->rows[row].innermost.items);
        free(known->rows[row].mpi.items);
    }
    free(known->rows);
    rks_ext_close(known->file);
    rks_trace_close(known->trace);
}
