#include "pv3d/ext/row.h"

#include "trace/calls.h"
#include <stdlib.h>

#define HOT static inline __attribute__((always_inline))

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
    uint64_t *overview = writer->summary.overview;
    for (uint32_t i = 0; i < regions; i++) {
        const rks_region *region = &plan->defs->regions[i];
        writer->slots[i] = (rks_ext_slot){
            .overview = overview + (size_t)region->group * RKS_EXT_OVERVIEW_WORDS,
            .is_mpi = region->paradigm == OTF2_PARADIGM_MPI,
            .is_wait = !strcmp(region->name, "MPI_Wait") || !strcmp(region->name, "MPI_Waitall")};
    }
    writer->slots[regions].overview = overview + (size_t)RKS_EXT_IDLE * RKS_EXT_OVERVIEW_WORDS;
    writer->sampler = (rks_ext_sampler){.drafts = writer->drafts, .out = &writer->out};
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

static size_t first_use(const rks_ext_row_writer *writer)
{
    return writer->at.slice / writer->summary.period_slices * writer->summary.slots;
}

static void begin_slice(rks_ext_row_writer *writer)
{
    rks_ext_place *at = &writer->at;
    rks_ext_draft *draft = &writer->drafts[at->slice];
    rks_ext_column *fixed = draft->fixed;
    uint64_t begin = writer->out.plan->slice_starts[at->slice];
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

/* The gap that was open at the ends of the last slices ends at `time`. */
static void end_gap(rks_ext_row_writer *writer, uint64_t time)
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
    writer->summary.uses[first_use(writer) + writer->stack.items[at->depth].slot].exclusive +=
        writer->out.plan->slice_starts[at->slice + 1] - at->step_time;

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
    if (at->mpi_depth || !at->has_begun) end_gap(writer, 0);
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

/* What the events of one batch and slice share. A local copy keeps it in registers. */
typedef struct stretch {
    rks_ext_row_writer *writer;
    rks_ext_draft *draft;
    rks_ext_use *uses;
    rks_ext_range *use_rows;
    rks_ext_slot *slots;
    rks_ext_frame *top;
    uint64_t step_time;
    uint64_t position;
} stretch;

HOT void enter_mpi(rks_ext_row_writer *writer, const rks_ext_slot *slot, uint64_t time)
{
    rks_ext_place *at = &writer->at;
    if (at->mpi_depth++) return;
    if (at->gap_slice < at->slice) end_gap(writer, time);
    if (at->mpi_calls)
        rks_ext_note_length(&writer->summary, writer->summary.slots - 1, time - at->gap_begin,
                            at->serial);
    at->mpi_calls++;
    at->waits += slot->is_wait;
    at->mpi_enter = time;
}

HOT void leave_mpi(rks_ext_row_writer *writer, uint64_t time)
{
    rks_ext_place *at = &writer->at;
    if (--at->mpi_depth) return;
    rks_ext_note_ordinal(&writer->summary, at->mpi_calls - 1, at->mpi_enter - at->gap_begin,
                         at->mpi_enter, time);
    at->mpi_time += time - at->mpi_enter;
    at->gap_begin = time;
}

HOT void enter(stretch *now, uint32_t region, uint64_t time, bool is_new_call)
{
    rks_ext_slot *slot = &now->slots[region];
    *++now->top = (rks_ext_frame){time, region, RKS_NONE};
    slot->open++;
    if (is_new_call) {
        now->uses[region].calls++;
        rks_ext_widen(&now->use_rows[region], now->writer->at.row);
    }
    if (slot->is_mpi) enter_mpi(now->writer, slot, time);
}

HOT void leave(stretch *now, uint64_t time)
{
    rks_ext_row_writer *writer = now->writer;
    rks_ext_frame frame = *now->top--;
    rks_ext_slot *slot = &now->slots[frame.slot];
    if (--slot->open == 0) writer->summary.lengths[frame.slot].inclusive += time - frame.enter;
    rks_ext_note_length(&writer->summary, frame.slot, time - frame.enter, ++writer->at.serial);
    if (frame.lasting != RKS_NONE) writer->lasting_ends.items[frame.lasting] = time;
    if (slot->is_mpi) leave_mpi(writer, time);
}

HOT void add_step(stretch *now, uint8_t kind, uint32_t region, uint64_t time, rks_repair repair)
{
    uint32_t before = now->top->slot;
    uint64_t step = repair != RKS_REPAIR_NONE;
    now->position += repair == RKS_REPAIR_NONE;
    now->uses[before].exclusive += time - now->step_time;
    rks_ext_put_plain(&now->draft->fixed[RKS_EXT_CALL_TIME], time - now->step_time);
    now->step_time = time;
    if (kind == RKS_EVENT_ENTER) {
        step += 2 * (uint64_t)region + 2;
        enter(now, region, time, repair != RKS_REPAIR_RESUMED);
    } else {
        leave(now, time);
    }
    rks_ext_put_small(&now->draft->fixed[RKS_EXT_CALL_STEP], step);
    uint64_t *from = now->slots[before].overview;
    uint64_t *to = now->slots[now->top->slot].overview;
    if (from != to) rks_ext_note_change(from, to, time, now->writer->summary.overview_shift);
}

HOT void add_event(stretch *now, uint8_t kind, uint64_t time, const uint64_t *fields)
{
    rks_ext_place *at = &now->writer->at;
    rks_ext_draft *draft = now->draft;
    now->position++;
    rks_ext_put_plain(&draft->fixed[RKS_EXT_EVENT_TIME], time - at->event_time);
    rks_ext_put_small(&draft->fixed[RKS_EXT_EVENT_SKIP], now->position - at->event_position);
    rks_ext_put_small(&draft->fixed[RKS_EXT_EVENT_KIND], kind);
    at->event_time = time;
    at->event_position = now->position;

    rks_ext_column *columns = draft->fields[kind];
    if (!columns && !(columns = rks_ext_draft_add_fields(draft, kind))) return;
    const rks_layout *layout = &rks_event_layouts[kind];
    size_t fixed = layout->fixed;
    for (size_t i = 0; i < fixed; i++)
        rks_ext_put_delta_runs(&columns[i], fields[i]);
    if (fixed == layout->count) return;
    for (size_t i = fixed, size = rks_layout_size(layout, fields); i < size; i++)
        rks_ext_put_delta_runs(&columns[fixed + (i - fixed) % (layout->count - fixed)], fields[i]);
}

/* Adds the events from `*next` on that lie in the row's slice. Most batches are plain: they have
 * neither repairs nor attributes. */
HOT rks_status add_stretch(rks_ext_row_writer *writer, const rks_batch *shared, size_t *next,
                           size_t *attribute, bool is_plain, rks_error *err)
{
    const rks_batch batch = *shared;
    const rks_ext_plan *plan = writer->out.plan;
    rks_ext_place *at = &writer->at;
    stretch now = {.writer = writer,
                   .draft = &writer->drafts[at->slice],
                   .uses = writer->summary.uses + first_use(writer),
                   .use_rows = writer->summary.use_rows + first_use(writer),
                   .slots = writer->slots,
                   .top = writer->stack.items + at->depth,
                   .step_time = at->step_time,
                   .position = at->position};
    const uint64_t origin = plan->origin;
    const uint64_t end = plan->slice_starts[at->slice + 1];
    size_t i = *next;
    for (uint64_t time; i < batch.count && (time = batch.times[i] - origin) < end; i++) {
        uint8_t kind = batch.kinds[i];
        rks_repair repair = !is_plain && batch.repairs ? batch.repairs[i] : RKS_REPAIR_NONE;
        rks_ext_layer layer = RKS_EXT_EVENTS;
        if (repair == RKS_REPAIR_STRAY) {
            add_event(&now, kind, time, &(uint64_t){batch.args[i]});
        } else if (rks_event_is_call(kind)) {
            layer = RKS_EXT_CALLS;
            add_step(&now, kind, batch.args[i], time, repair);
        } else if (kind == RKS_EVENT_METRIC &&
                   rks_ext_is_sample(plan->defs, batch.fields + batch.args[i])) {
            layer = RKS_EXT_SAMPLES;
            RKS_TRY(rks_ext_sampler_add(&writer->sampler, at->slice, time,
                                        ++now.position - at->sample_position,
                                        batch.fields + batch.args[i], err));
            at->sample_position = now.position;
        } else {
            add_event(&now, kind, time, batch.fields + batch.args[i]);
        }
        while (!is_plain && *attribute < batch.attribute_count &&
               batch.attributes[*attribute].event == i)
            rks_ext_draft_attach(now.draft, layer, &batch.attributes[(*attribute)++]);
    }
    at->depth = (uint32_t)(now.top - writer->stack.items);
    at->step_time = now.step_time;
    at->position = now.position;
    *next = i;
    return RKS_OK;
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
        if (batch->repairs || batch->attribute_count)
            RKS_TRY(add_stretch(writer, batch, &next, &attribute, false, err));
        else
            RKS_TRY(add_stretch(writer, batch, &next, &attribute, true, err));
    }
    return RKS_OK;
}

rks_status rks_ext_row_end(rks_ext_row_writer *writer, rks_error *err)
{
    const rks_ext_plan *plan = writer->out.plan;
    end_gap(writer, writer->at.latest);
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
