#include "ext/mixed.h"

#include "formats/pv3d/ext/write.h"
#include "support/paper.h"
#include "trace/calls.h"
#include <stdlib.h>

typedef struct script {
    paper *p;
    uint64_t seed;
    uint32_t location;
    uint64_t now;
    uint32_t pair, gauge, context, text;
    uint32_t attributes[5];
} script;

static uint64_t roll(script *at, uint64_t sides)
{
    return test_random(&at->seed) % sides;
}

static uint64_t later(script *at)
{
    return at->now += roll(at, 4) ? roll(at, 300) : 0;
}

static void attach_some(script *at)
{
    static const rks_type types[] = {RKS_TYPE_UINT64, RKS_TYPE_INT32, RKS_TYPE_DOUBLE,
                                     RKS_TYPE_FLOAT, RKS_TYPE_STRING};
    const uint64_t values[] = {test_random(&at->seed), 0 - roll(at, 9), rks_bits_of_double(-0.1),
                               0x3FC00000, roll(at, 2) ? at->text : RKS_NONE};
    for (size_t i = 0; i < RKS_COUNT(types); i++)
        if (roll(at, 12) == 0)
            paper_attach(at->p, at->location, at->attributes[i], types[i], values[i]);
}

static void read_counters(script *at)
{
    uint64_t time = later(at);
    PAPER_EVENT(at->p, at->location, time, METRIC, at->pair, 2, RKS_TYPE_UINT64, time - MIXED_START,
                RKS_TYPE_INT64, 0 - roll(at, 50));
    attach_some(at);
}

static void call_deeply(script *at, unsigned depth)
{
    static const char *const names[] = {"solve",    "solve",         "MPI_Allreduce", "MPI_Waitall",
                                        "MPI_Init", "!$omp barrier", "MPI_File_write"};
    const char *open[4];
    for (unsigned i = 0; i < depth; i++) {
        open[i] = names[roll(at, RKS_COUNT(names))];
        paper_enter(at->p, at->location, open[i], later(at));
        attach_some(at);
    }
    while (depth--) {
        paper_leave(at->p, at->location, open[depth], later(at));
        attach_some(at);
    }
}

static void do_something_odd(script *at)
{
    paper *p = at->p;
    uint32_t location = at->location;
    uint64_t time = later(at);
    switch (roll(at, 8)) {
    case 0: paper_leave(p, location, "never entered", time); break;
    case 1:
        paper_enter(p, location, "outer", time);
        paper_enter(p, location, "never left", later(at));
        paper_leave(p, location, "outer", later(at));
        break;
    case 2:
        PAPER_EVENT(p, location, time, CALLING_CONTEXT_ENTER, at->context, 2);
        PAPER_EVENT(p, location, later(at), CALLING_CONTEXT_LEAVE, at->context);
        break;
    case 3:
        PAPER_EVENT(p, location, time, OMP_TASK_SWITCH, 7);
        paper_enter(p, location, "!$omp task", later(at));
        PAPER_EVENT(p, location, later(at), OMP_TASK_SWITCH, 0);
        PAPER_EVENT(p, location, later(at), OMP_TASK_SWITCH, 7);
        paper_leave(p, location, "!$omp task", later(at));
        PAPER_EVENT(p, location, later(at), OMP_TASK_SWITCH, 0);
        break;
    case 4: PAPER_EVENT(p, location, time, METRIC, at->pair, 1, RKS_TYPE_DOUBLE, 1); break;
    case 5:
        PAPER_EVENT(p, location, time, METRIC, at->gauge, 1, RKS_TYPE_DOUBLE,
                    rks_bits_of_double(2.5));
        break;
    case 6: PAPER_EVENT(p, location, time, PROGRAM_END, UINT64_MAX); break;
    default: PAPER_EVENT(p, location, time, MPI_COLLECTIVE_BEGIN, 0); break;
    }
    attach_some(at);
}

static void run_rank(script *at, uint32_t ranks, uint32_t rounds)
{
    uint32_t rank = at->location;
    PAPER_EVENT(at->p, rank, later(at), PROGRAM_BEGIN, at->text, 2, at->text, RKS_NONE);
    if (rank % 3) paper_enter(at->p, rank, "main", later(at));
    for (uint32_t round = 0; round < rounds; round++) {
        if (round == rounds / 2) at->now += (uint64_t)rounds * 3000;
        call_deeply(at, 1 + (unsigned)roll(at, 4));
        if (roll(at, 2)) read_counters(at);
        if (roll(at, 4) == 0) do_something_odd(at);
        uint64_t enter = later(at);
        paper_send(at->p, rank, enter, later(at), (rank + 1) % ranks, round % 3, round + 1);
        enter = later(at);
        paper_recv(at->p, rank, enter, later(at), (rank + ranks - 1) % ranks, round % 3, round + 1);
    }
    if (rank % 3 == 1) paper_leave(at->p, rank, "main", later(at));
}

rks_trace *mixed_trace(rks_context *ctx, uint64_t seed, uint32_t ranks, uint32_t rounds)
{
    script at = {.p = paper_open(ranks), .seed = seed};
    rks_defs *defs = paper_defs(at.p);
    rks_define_clock(defs, 1000000, MIXED_START, 0, 0);
    const uint32_t members[] = {
        rks_define_metric_member(defs, "ticks", "", OTF2_METRIC_ACCUMULATED_START, RKS_TYPE_UINT64),
        rks_define_metric_member(defs, "debt", "", OTF2_METRIC_ABSOLUTE_POINT, RKS_TYPE_INT64),
        rks_define_metric_member(defs, "power", "W", OTF2_METRIC_ABSOLUTE_POINT, RKS_TYPE_DOUBLE)};
    at.pair = rks_define_metric(defs, members, 2, OTF2_METRIC_ASYNCHRONOUS);
    at.gauge = rks_define_metric(defs, members + 2, 1, OTF2_METRIC_ASYNCHRONOUS);
    at.text = rks_define_string(defs, "/data/a file");
    at.context = rks_define(defs, RKS_DEF_CALLING_CONTEXT,
                            (const uint64_t[]){paper_region(at.p, "unwound"), RKS_NONE, RKS_NONE});
    for (size_t i = 0; i < RKS_COUNT(at.attributes); i++)
        at.attributes[i] = rks_define_attribute(defs, test_format("extra %zu", i), RKS_TYPE_UINT64);
    paper_thread(at.p, 0, OTF2_LOCATION_TYPE_CPU_THREAD);
    uint32_t meter = paper_thread(at.p, 0, OTF2_LOCATION_TYPE_METRIC);
    for (at.location = 0; at.location < ranks; at.location++) {
        at.now = MIXED_START + 100 + roll(&at, (uint64_t)rounds * 500);
        run_rank(&at, ranks, rounds);
    }
    at.location = meter;
    at.now = MIXED_START + 100;
    for (uint32_t i = 0; i < 8 * rounds; i++)
        read_counters(&at);
    return paper_trace(at.p, ctx);
}

rks_ext_file *saved_extensions(rks_context *ctx, rks_trace *trace, const char *name)
{
    rks_ext_file *file;
    assert_ok(rks_ext_save(ctx, trace, test_path(name), &test_err));
    assert_ok(rks_ext_open(test_path(name), &file, &test_err));
    assert_non_null(file);
    assert_ok(rks_ext_check(ctx, file, &test_err));
    return file;
}

rks_events read_events(rks_trace *trace, uint32_t location, bool nested)
{
    rks_events events = {0};
    rks_reader *reader = NULL;
    rks_calls *calls = NULL;
    assert_ok(nested ? rks_calls_open(trace, &calls, &test_err)
                     : rks_reader_open(trace, &reader, &test_err));
    assert_ok(nested ? rks_calls_start(calls, location, &test_err)
                     : rks_reader_start(reader, location, &test_err));
    for (rks_batch batch = {.count = 1}; batch.count;) {
        assert_ok(nested ? rks_calls_next(calls, &batch, &test_err)
                         : rks_reader_next(reader, &batch, &test_err));
        for (size_t i = 0, attribute = 0; i < batch.count; i++)
            assert_true(rks_events_copy(&events, &batch, i, &attribute));
    }
    rks_calls_close(calls);
    rks_reader_close(reader);
    return events;
}

size_t each_tile(const rks_ext_file *file, const rks_ext_root *root, tile_fn *visit, void *user)
{
    rks_ext_links links = {0};
    rks_ext_tile tile = {0};
    assert_ok(rks_ext_list(file, root, &links, &test_err));
    for (size_t i = 0; i < links.count; i++) {
        assert_ok(rks_ext_load(file, &links.items[i], &tile, &test_err));
        visit(user, &links.items[i].box, &tile);
    }
    rks_ext_tile_release(&tile);
    free(links.items);
    return links.count;
}
