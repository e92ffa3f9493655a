#include "formats/pv3d/ext/row.h"

#include "formats/pv3d/ext/stretch.h"
#include <stdlib.h>

enum { DRAFTS_IN_CACHE = 16 };

rks_status rks_ext_row_writer_open(rks_ext_row_writer *writer, const rks_ext_plan *plan,
                                   rks_ext_sink *sink, rks_error *err)
{
    writer->out = (rks_ext_outlet){.plan = plan, .sink = sink};
    RKS_TRY(rks_ext_summary_open(&writer->summary, plan, err));
    writer->slots = calloc(writer->summary.slots, sizeof *writer->slots);
    writer->drafts = calloc(plan->slices, sizeof *writer->drafts);
    uint32_t regions = plan->defs->region_count;
    if (!writer->slots || !writer->drafts ||
        !rks_array_push(&writer->stack, (rks_ext_frame){.slot = regions}))
        return rks_fail_memory(err);
    for (uint32_t slice = 0; slice < plan->slices; slice++)
        rks_ext_draft_init(&writer->drafts[slice]);
    rks_ext_tally *overview = writer->summary.overview;
    for (uint32_t i = 0; i < regions; i++) {
        const rks_region *region = &plan->defs->regions[i];
        writer->slots[i] = (rks_ext_slot){
            .overview = overview + (size_t)region->group * RKS_EXT_OVERVIEW_CELLS,
            .is_mpi = rks_region_has(region, RKS_IS_MPI),
            .is_wait = region->role == RKS_ROLE_MPI_WAIT || region->role == RKS_ROLE_MPI_WAITALL};
    }
    writer->slots[regions].overview = overview + (size_t)RKS_EXT_IDLE * RKS_EXT_OVERVIEW_CELLS;
    writer->sampler = (rks_ext_sampler){
        .drafts = writer->drafts, .out = &writer->out, .summary = &writer->summary};
    return RKS_OK;
}

void rks_ext_row_writer_close(rks_ext_row_writer *writer)
{
    for (uint32_t slice = 0; writer->drafts && slice < writer->out.plan->slices; slice++)
        rks_ext_draft_release(&writer->drafts[slice]);
    free(writer->drafts);
    free(writer->slots);
    free(writer->stack.items);
    free(writer->lasting_ends.items);
    free(writer->crossings.items);
    rks_ext_sampler_release(&writer->sampler);
    rks_ext_summary_release(&writer->summary);
    rks_ext_table_release(&writer->out.table);
}

static void begin_slice(rks_ext_row_writer *writer)
{
    rks_ext_place *at = &writer->at;
    rks_ext_draft *draft = &writer->drafts[at->slice];
    rks_ext_column *fixed = draft->fixed;
    uint64_t begin = writer->out.plan->slice_starts[at->slice];
    if (at->has_begun && at->slice + DRAFTS_IN_CACHE < writer->out.plan->slices)
        rks_ext_draft_look_ahead(draft);
    at->step_time = at->event_time = begin;
    at->position = at->event_position = at->sample_position = 0;
    at->first_step = fixed[RKS_EXT_CALL_TIME].count;
    at->first_event = fixed[RKS_EXT_EVENT_TIME].count;

    rks_ext_put_plain(&fixed[RKS_EXT_CALL_DEPTH], at->depth);
    for (uint32_t depth = 1; depth <= at->depth; depth++) {
        rks_ext_put_plain(&fixed[RKS_EXT_CALL_OPEN], writer->stack.items[depth].slot);
        rks_ext_put_plain(&fixed[RKS_EXT_CALL_BEGAN], begin - writer->stack.items[depth].enter);
    }
    rks_ext_put_delta_runs(&fixed[RKS_EXT_MPI_CALLS], at->mpi_calls);
    rks_ext_put_delta_runs(&fixed[RKS_EXT_MPI_WAITS], at->waits);
    rks_ext_put_delta_runs(&fixed[RKS_EXT_MPI_TIME],
                           at->mpi_time + (at->mpi_depth ? begin - at->mpi_enter : 0));
    rks_ext_put_plain(&fixed[RKS_EXT_GAP_BEGAN],
                      at->has_begun && !at->mpi_depth ? begin - at->gap_begin : 0);
    draft->is_live |= at->has_begun;
}

void rks_ext_end_gap(rks_ext_row_writer *writer, uint64_t time)
{
    for (rks_ext_place *at = &writer->at; at->gap_slice < at->slice; at->gap_slice++) {
        uint64_t end = writer->out.plan->slice_starts[at->gap_slice + 1];
        rks_ext_put_plain(&writer->drafts[at->gap_slice].fixed[RKS_EXT_GAP_ENDS],
                          time > end ? time - end : 0);
    }
}

static rks_status end_slice(rks_ext_row_writer *writer, rks_error *err)
{
    rks_ext_place *at = &writer->at;
    rks_ext_draft *draft = &writer->drafts[at->slice];
    rks_ext_column *fixed = draft->fixed;
    rks_ext_put_plain(&fixed[RKS_EXT_CALL_COUNT], fixed[RKS_EXT_CALL_TIME].count - at->first_step);
    rks_ext_put_plain(&fixed[RKS_EXT_EVENT_COUNT],
                      fixed[RKS_EXT_EVENT_TIME].count - at->first_event);
    uint32_t innermost = writer->stack.items[at->depth].slot;
    uint64_t end = writer->out.plan->slice_starts[at->slice + 1];
    writer->summary.uses[rks_ext_first_use(writer) + innermost].exclusive += end - at->step_time;
    rks_ext_note_overview(writer->slots[innermost].overview, at->step_time, end,
                          writer->summary.overview_shift);

    draft->open_at_end = at->depth;
    if (!rks_array_reserve(&writer->crossings, at->depth) ||
        !rks_array_reserve(&writer->lasting_ends, at->depth))
        return rks_fail_memory(err);
    for (uint32_t depth = 1; depth <= at->depth; depth++) {
        rks_ext_frame *frame = &writer->stack.items[depth];
        if (frame->lasting == RKS_NONE) frame->lasting = (uint32_t)writer->lasting_ends.count++;
        writer->crossings.items[writer->crossings.count++] = frame->lasting;
    }
    uint32_t slice = at->slice++;
    if (at->mpi_depth || !at->has_begun) rks_ext_end_gap(writer, 0);
    if (!writer->sampler.is_last_row) return RKS_OK;
    RKS_TRY(rks_ext_draft_flush(draft, RKS_EXT_CALLS, slice, &writer->out, err));
    return rks_ext_draft_flush(draft, RKS_EXT_EVENTS, slice, &writer->out, err);
}

rks_status rks_ext_row_begin(rks_ext_row_writer *writer, uint32_t band, uint32_t row,
                             rks_error *err)
{
    writer->out.band = band;
    writer->at = (rks_ext_place){.row = row, .serial = (uint64_t)row << 40};
    writer->lasting_ends.count = writer->crossings.count = 0;
    begin_slice(writer);
    return rks_ext_sampler_begin(&writer->sampler, row, err);
}

static rks_status move_to(rks_ext_row_writer *writer, uint64_t time, rks_error *err)
{
    rks_ext_place *at = &writer->at;
    while (time >= writer->out.plan->slice_starts[at->slice + 1]) {
        RKS_TRY(end_slice(writer, err));
        begin_slice(writer);
        if (writer->out.plan->total.samples)
            RKS_TRY(rks_ext_sampler_carry(&writer->sampler, at->slice, err));
    }
    if (!at->has_begun) at->gap_begin = time;
    at->has_begun = writer->drafts[at->slice].is_live = true;
    return RKS_OK;
}

rks_status rks_ext_row_add(rks_ext_row_writer *writer, const rks_batch *batch, rks_error *err)
{
    const rks_ext_plan *plan = writer->out.plan;
    writer->at.latest = batch->times[batch->count - 1] - plan->origin;
    if (batch->times[0] < plan->origin + plan->begin || writer->at.latest > plan->end)
        return rks_fail(err, RKS_ERR_IO, "%s changed while it was read; wait for the run to end",
                        rks_trace_name(plan->trace));
    writer->stack.count = (size_t)writer->at.depth + 1;
    if (!rks_array_reserve(&writer->stack, batch->most_depth)) return rks_fail_memory(err);
    size_t attribute = 0;
    for (size_t next = 0; next < batch->count;) {
        RKS_TRY(move_to(writer, batch->times[next] - plan->origin, err));
        uint64_t slice_end = plan->slice_starts[writer->at.slice + 1];
        size_t end = writer->at.latest < slice_end ? batch->count : next;
        while (end < batch->count && batch->times[end] - plan->origin < slice_end)
            end++;
        RKS_TRY(rks_ext_add_stretch(writer, batch, next, end, &attribute, err));
        next = end;
    }
    return RKS_OK;
}

rks_status rks_ext_row_end(rks_ext_row_writer *writer, rks_error *err)
{
    const rks_ext_plan *plan = writer->out.plan;
    rks_ext_end_gap(writer, writer->at.latest);
    writer->at.has_begun = false;
    RKS_TRY(end_slice(writer, err));
    while (writer->at.slice < plan->slices) {
        begin_slice(writer);
        RKS_TRY(end_slice(writer, err));
    }
    size_t crossing = 0;
    for (uint32_t slice = 0; slice < plan->slices; slice++) {
        rks_ext_draft *draft = &writer->drafts[slice];
        for (uint32_t i = 0; i < draft->open_at_end; i++)
            rks_ext_put_plain(&draft->fixed[RKS_EXT_CALL_ENDS],
                              writer->lasting_ends.items[writer->crossings.items[crossing++]] -
                                  plan->slice_starts[slice + 1]);
        if (writer->sampler.is_last_row)
            RKS_TRY(rks_ext_draft_flush(draft, RKS_EXT_CONTEXT, slice, &writer->out, err));
    }
    return rks_ext_sampler_end(&writer->sampler, err);
}
