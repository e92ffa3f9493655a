#include "paper.h"
#include "formats/otf2/export.h"
#include "support.h"
#include "support/memory_trace.h"
#include <stdlib.h>
#include <string.h>

struct paper {
    rks_defs *defs;
    rks_names regions;
    RKS_ARRAY(uint32_t) region_indices;
    RKS_ARRAY(rks_events) locations;
};

paper *paper_open(uint32_t ranks)
{
    return paper_open_at(ranks, PAPER_TICKS_PER_SECOND);
}

paper *paper_open_at(uint32_t ranks, uint64_t ticks_per_second)
{
    paper *p = calloc(1, sizeof *p);
    assert_non_null(p);
    assert_ok(rks_defs_open(&p->defs, &test_err));
    rks_define_clock(p->defs, ticks_per_second, 0, 0, 0);
    uint32_t node = rks_define_node(p->defs, "node0", "node", RKS_NONE);
    for (uint32_t rank = 0; rank < ranks; rank++) {
        rks_define_process(p->defs, test_format("MPI Rank %u", rank), node);
        rks_define_location(p->defs, "Master thread", OTF2_LOCATION_TYPE_CPU_THREAD, rank, 0);
        assert_true(rks_array_push(&p->locations, (rks_events){0}));
    }
    rks_define_world(p->defs, OTF2_PARADIGM_MPI, NULL, ranks);
    return p;
}

rks_defs *paper_defs(paper *p)
{
    return p->defs;
}

uint32_t paper_thread(paper *p, uint32_t rank, OTF2_LocationType type)
{
    return paper_named_thread(p, rank, type, test_format("Thread %zu", p->locations.count));
}

uint32_t paper_named_thread(paper *p, uint32_t rank, OTF2_LocationType type, const char *name)
{
    assert_true(rks_array_push(&p->locations, (rks_events){0}));
    return rks_define_location(p->defs, name, type, rank, 0);
}

uint32_t paper_region(paper *p, const char *name)
{
    uint32_t number = rks_names_add(&p->regions, name, strlen(name));
    if (number < p->region_indices.count) return p->region_indices.items[number];
    OTF2_Paradigm paradigm = OTF2_PARADIGM_USER;
    OTF2_RegionRole role = OTF2_REGION_ROLE_FUNCTION;
    if (strncmp(name, "MPI_", 4) == 0) paradigm = OTF2_PARADIGM_MPI;
    if (strncmp(name, "!$omp", 5) == 0) paradigm = OTF2_PARADIGM_OPENMP;
    if (strstr(name, "!$omp parallel")) role = OTF2_REGION_ROLE_PARALLEL;
    if (strstr(name, "!$omp task")) role = OTF2_REGION_ROLE_TASK;
    if (strstr(name, "!$omp taskwait")) role = OTF2_REGION_ROLE_TASK_WAIT;
    if (strstr(name, "!$omp barrier")) role = OTF2_REGION_ROLE_BARRIER;
    if (strstr(name, "!$omp implicit barrier")) role = OTF2_REGION_ROLE_IMPLICIT_BARRIER;
    uint32_t region = rks_define_region(p->defs, name, paradigm, role, NULL, 0);
    assert_true(rks_array_push(&p->region_indices, region));
    return region;
}

void paper_event(paper *p, uint32_t location, uint64_t time, rks_event_kind kind,
                 const uint64_t *fields)
{
    assert_true(location < p->locations.count);
    rks_events *events = &p->locations.items[location];
    if (events->count > 0 && time < events->times[events->count - 1])
        fail_msg("time runs backwards on location %u", location);
    assert_true(rks_events_add(events, kind, time, fields));
}

void paper_attach(paper *p, uint32_t location, uint32_t attribute, rks_type type, uint64_t value)
{
    assert_true(rks_events_attach(&p->locations.items[location], attribute, type, value));
}

void paper_enter(paper *p, uint32_t location, const char *region, uint64_t time)
{
    PAPER_EVENT(p, location, time, ENTER, paper_region(p, region));
}

void paper_leave(paper *p, uint32_t location, const char *region, uint64_t time)
{
    PAPER_EVENT(p, location, time, LEAVE, paper_region(p, region));
}

void paper_call(paper *p, uint32_t location, const char *region, uint64_t enter, uint64_t leave)
{
    paper_enter(p, location, region, enter);
    paper_leave(p, location, region, leave);
}

void paper_send(paper *p, uint32_t location, uint64_t enter, uint64_t leave, uint32_t receiver,
                uint32_t tag, uint64_t bytes)
{
    paper_enter(p, location, "MPI_Send", enter);
    PAPER_EVENT(p, location, enter, MPI_SEND, receiver, PAPER_WORLD, tag, bytes);
    paper_leave(p, location, "MPI_Send", leave);
}

void paper_recv(paper *p, uint32_t location, uint64_t enter, uint64_t leave, uint32_t sender,
                uint32_t tag, uint64_t bytes)
{
    paper_enter(p, location, "MPI_Recv", enter);
    PAPER_EVENT(p, location, leave, MPI_RECV, sender, PAPER_WORLD, tag, bytes);
    paper_leave(p, location, "MPI_Recv", leave);
}

void paper_collective(paper *p, uint32_t location, const char *region, OTF2_CollectiveOp op,
                      uint64_t enter, uint64_t leave, uint32_t root, uint64_t sent,
                      uint64_t received)
{
    paper_enter(p, location, region, enter);
    PAPER_EVENT(p, location, enter, MPI_COLLECTIVE_BEGIN, 0);
    PAPER_EVENT(p, location, leave, MPI_COLLECTIVE_END, op, PAPER_WORLD, root, sent, received);
    paper_leave(p, location, region, leave);
}

rks_trace *paper_trace(paper *p, rks_context *ctx)
{
    while (p->locations.count < rks_defs_count(p->defs, RKS_TYPE_LOCATION))
        assert_true(rks_array_push(&p->locations, (rks_events){0}));
    assert_ok(rks_defs_finish(p->defs, &test_err));
    for (uint32_t at = 0; at < p->defs->location_count; at++)
        p->defs->locations[at].declared_events = p->locations.items[at].count;
    rks_trace *trace;
    assert_ok(test_trace_from_memory(ctx, "paper", p->defs, p->locations.items, &trace, &test_err));
    rks_names_release(&p->regions);
    free(p->region_indices.items);
    free(p);
    return trace;
}

void paper_save(paper *p, const char *folder)
{
    rks_context *ctx;
    assert_ok(rks_context_open(&ctx, &test_err));
    rks_trace *trace = paper_trace(p, ctx);
    assert_ok(rks_export_otf2(ctx, trace, folder, &test_err));
    rks_trace_close(trace);
    rks_context_close(ctx);
}
