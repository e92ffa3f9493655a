/* Several short loops are quicker here than one long one: each keeps its state in registers, and
 * codes into a buffer that needs no checks. */
#include "formats/pv3d/ext/stretch.h"

#include "base/clones.h"
#include "trace/calls.h"

#define HOT static inline __attribute__((always_inline))

enum { CODED_BYTES = RKS_BATCH_EVENTS * RKS_VARINT_MAX };

/* Indices into the batch. */
typedef struct selection {
    size_t count;
    uint16_t at[RKS_BATCH_EVENTS];
} selection;

typedef struct stretch {
    rks_ext_row_writer *writer;
    rks_ext_draft *draft;
    rks_batch batch; /* never without repairs */
    selection steps;
    selection others;
    uint16_t positions[RKS_BATCH_EVENTS]; /* of the others among the stretch's input, from 1 */
} stretch;

static const uint8_t no_repairs[RKS_BATCH_EVENTS];

/* Returns the number of the input's events. */
HOT size_t sort_out(stretch *now, size_t first, size_t end, bool has_repairs)
{
    size_t steps = 0;
    size_t others = 0;
    size_t position = 0;
    for (size_t i = first; i < end; i++) {
        rks_repair repair = has_repairs ? now->batch.repairs[i] : RKS_REPAIR_NONE;
        bool is_step = rks_event_is_call(now->batch.kinds[i]) && repair != RKS_REPAIR_STRAY;
        position += !is_step || repair == RKS_REPAIR_NONE;
        now->steps.at[steps] = now->others.at[others] = (uint16_t)i;
        now->positions[others] = (uint16_t)position;
        steps += is_step;
        others += !is_step;
    }
    now->steps.count = steps;
    now->others.count = others;
    return position;
}

HOT void code_steps(const stretch *now)
{
    const rks_batch batch = now->batch;
    const size_t count = now->steps.count;
    uint8_t times[CODED_BYTES];
    uint8_t steps[CODED_BYTES];
    uint8_t *time = times;
    uint8_t *step = steps;
    uint64_t before = now->writer->at.step_time + now->writer->out.plan->origin;
    for (size_t n = 0; n < count; n++) {
        size_t i = now->steps.at[n];
        uint64_t entered = batch.kinds[i] == RKS_EVENT_ENTER ? (uint64_t)batch.args[i] + 1 : 0;
        uint64_t tick = batch.times[i];
        step = rks_varint_put_small(step, 2 * entered + (batch.repairs[i] != RKS_REPAIR_NONE));
        time = rks_varint_put(time, tick - before);
        before = tick;
    }
    rks_ext_put_coded(&now->draft->fixed[RKS_EXT_CALL_TIME], times, time, count);
    rks_ext_put_coded(&now->draft->fixed[RKS_EXT_CALL_STEP], steps, step, count);
}

/* Comes before the steps are coded, so that the column's count is the first one's index. */
static void mark_guessed_ends(const stretch *now)
{
    rks_ext_column *fixed = now->draft->fixed;
    for (size_t n = 0; n < now->steps.count; n++) {
        if (now->batch.repairs[now->steps.at[n]] != RKS_REPAIR_CLOSED) continue;
        rks_ext_put_plain(&fixed[RKS_EXT_CALL_GUESSED], fixed[RKS_EXT_CALL_TIME].count + n);
        ++*now->writer->summary.guessed_ends;
    }
}

HOT void enter_mpi(rks_ext_row_writer *writer, const rks_ext_slot *slot, uint64_t time)
{
    rks_ext_place *at = &writer->at;
    if (at->mpi_depth++) return;
    if (at->gap_slice < at->slice) rks_ext_end_gap(writer, time);
    if (at->mpi_calls)
        rks_ext_note_length(&writer->summary, writer->summary.slots - 1, time - at->gap_begin,
                            at->serial);
    at->mpi_calls++;
    at->waits += slot->is_wait;
    at->mpi_enter = time;
}

HOT void leave_mpi(rks_ext_row_writer *writer, const rks_ext_slot *slot, uint64_t time)
{
    rks_ext_place *at = &writer->at;
    if (--at->mpi_depth) return;
    rks_ext_summary *summary = &writer->summary;
    uint64_t gap = at->mpi_enter - at->gap_begin;
    if (at->mpi_calls <= summary->ordinal_count)
        rks_ext_note_ordinal(summary, at->mpi_calls - 1, gap, at->mpi_enter, time);
    if (slot->is_wait && at->waits <= summary->iteration_count)
        rks_ext_note_ordinal(summary, summary->ordinal_count + at->waits - 1, gap, at->mpi_enter,
                             time);
    at->mpi_time += time - at->mpi_enter;
    at->gap_begin = time;
}

HOT void leave(rks_ext_row_writer *writer, const rks_ext_frame *frame, uint64_t time)
{
    rks_ext_slot *slot = &writer->slots[frame->slot];
    if (--slot->open == 0) writer->summary.lengths[frame->slot].inclusive += time - frame->enter;
    rks_ext_note_length(&writer->summary, frame->slot, time - frame->enter, ++writer->at.serial);
    if (frame->lasting != RKS_NONE) writer->lasting_ends.items[frame->lasting] = time;
    if (slot->is_mpi) leave_mpi(writer, slot, time);
}

HOT void follow_steps(const stretch *now)
{
    rks_ext_row_writer *writer = now->writer;
    rks_ext_use *uses = writer->summary.uses + rks_ext_first_use(writer);
    rks_ext_range *use_rows = writer->summary.use_rows + rks_ext_first_use(writer);
    rks_ext_frame *top = writer->stack.items + writer->at.depth;
    const uint64_t origin = writer->out.plan->origin;
    const unsigned shift = writer->summary.overview_shift;
    rks_ext_tally *plane = writer->slots[top->slot].overview;
    uint64_t before = writer->at.step_time;
    for (size_t n = 0; n < now->steps.count; n++) {
        size_t i = now->steps.at[n];
        uint64_t time = now->batch.times[i] - origin;
        uses[top->slot].exclusive += time - before;
        rks_ext_note_overview(plane, before, time, shift);
        before = time;
        if (now->batch.kinds[i] == RKS_EVENT_LEAVE) {
            leave(writer, top--, time);
            plane = writer->slots[top->slot].overview;
            continue;
        }
        uint32_t region = now->batch.args[i];
        rks_ext_slot *slot = &writer->slots[region];
        *++top = (rks_ext_frame){time, region, RKS_NONE};
        plane = slot->overview;
        slot->open++;
        if (now->batch.repairs[i] != RKS_REPAIR_RESUMED) {
            uses[region].calls++;
            rks_ext_widen(&use_rows[region], writer->at.row);
        }
        if (slot->is_mpi) enter_mpi(writer, slot, time);
    }
    writer->at.depth = (uint32_t)(top - writer->stack.items);
    writer->at.step_time = before;
}

static bool is_sample(const stretch *now, size_t i)
{
    return now->batch.kinds[i] == RKS_EVENT_METRIC &&
           rks_ext_is_sample(now->writer->out.plan->defs, now->batch.fields + now->batch.args[i]);
}

/* Takes the samples out of the others. */
static rks_status add_samples(stretch *now, rks_error *err)
{
    rks_ext_row_writer *writer = now->writer;
    rks_ext_place *at = &writer->at;
    size_t kept = 0;
    for (size_t n = 0; n < now->others.count; n++) {
        size_t i = now->others.at[n];
        if (!is_sample(now, i)) {
            now->positions[kept] = now->positions[n];
            now->others.at[kept++] = (uint16_t)i;
            continue;
        }
        uint64_t position = at->position + now->positions[n];
        RKS_TRY(rks_ext_sampler_add(
            &writer->sampler, at->slice, now->batch.times[i] - writer->out.plan->origin,
            position - at->sample_position, now->batch.fields + now->batch.args[i], err));
        at->sample_position = position;
    }
    now->others.count = kept;
    return RKS_OK;
}

HOT void code_events(const stretch *now)
{
    rks_ext_place *at = &now->writer->at;
    const rks_batch batch = now->batch;
    const size_t count = now->others.count;
    uint8_t times[CODED_BYTES];
    uint8_t skips[CODED_BYTES];
    uint8_t kinds[RKS_BATCH_EVENTS];
    uint8_t *time = times;
    uint8_t *skip = skips;
    uint64_t before = at->event_time + now->writer->out.plan->origin;
    uint64_t position = at->event_position - at->position;
    for (size_t n = 0; n < count; n++) {
        size_t i = now->others.at[n];
        uint64_t tick = batch.times[i];
        uint64_t own = now->positions[n];
        kinds[n] = batch.kinds[i];
        time = rks_varint_put(time, tick - before);
        skip = rks_varint_put_small(skip, own - position);
        before = tick;
        position = own;
    }
    at->event_time = before - now->writer->out.plan->origin;
    at->event_position = at->position + position;
    rks_ext_put_coded(&now->draft->fixed[RKS_EXT_EVENT_TIME], times, time, count);
    rks_ext_put_coded(&now->draft->fixed[RKS_EXT_EVENT_SKIP], skips, skip, count);
    rks_ext_put_coded(&now->draft->fixed[RKS_EXT_EVENT_KIND], kinds, kinds + count, count);
}

static void code_list(rks_ext_fields *into, const rks_layout *layout, const uint64_t *fields)
{
    size_t repeating = (size_t)layout->count - layout->fixed;
    for (size_t i = layout->fixed, size = rks_layout_size(layout, fields); i < size; i++)
        rks_ext_put_delta_runs(&into->columns[layout->fixed + (i - layout->fixed) % repeating],
                               fields[i]);
}

HOT void code_fields(const stretch *now)
{
    for (size_t n = 0; n < now->others.count; n++) {
        size_t i = now->others.at[n];
        uint8_t kind = now->batch.kinds[i];
        rks_ext_fields *into = now->draft->fields[kind];
        if (!into && !(into = rks_ext_draft_add_fields(now->draft, kind))) return;
        uint64_t region;
        const uint64_t *fields = rks_batch_fields(&now->batch, i, &region);
        uint32_t index = into->count++;
        for (size_t field = 0, fixed = into->fixed; field < fixed; field++)
            rks_ext_put_change(&into->columns[field], index, fields[field]);
        if (into->has_list) code_list(into, &rks_event_layouts[kind], fields);
    }
}

/* Comes before the events are added, so that the columns' counts are the next entries' indices. */
static void add_attributes(const stretch *now, size_t first, size_t end, size_t *attribute)
{
    const rks_batch *batch = &now->batch;
    const rks_ext_column *fixed = now->draft->fixed;
    uint32_t entries[] = {[RKS_EXT_CALLS] = fixed[RKS_EXT_CALL_TIME].count,
                          [RKS_EXT_EVENTS] = fixed[RKS_EXT_EVENT_TIME].count,
                          [RKS_EXT_SAMPLES] = fixed[RKS_EXT_SAMPLE_TIME].count};
    for (size_t i = first; i < end && *attribute < batch->attribute_count; i++) {
        rks_ext_layer layer = is_sample(now, i) ? RKS_EXT_SAMPLES : RKS_EXT_EVENTS;
        if (rks_event_is_call(batch->kinds[i]) && batch->repairs[i] != RKS_REPAIR_STRAY)
            layer = RKS_EXT_CALLS;
        while (*attribute < batch->attribute_count && batch->attributes[*attribute].event == i)
            rks_ext_draft_attach(now->draft, layer, entries[layer],
                                 &batch->attributes[(*attribute)++]);
        entries[layer]++;
    }
}

RKS_CLONED rks_status rks_ext_add_stretch(rks_ext_row_writer *writer, const rks_batch *batch,
                                          size_t first, size_t end, size_t *attribute,
                                          rks_error *err)
{
    stretch now;
    now.writer = writer;
    now.draft = &writer->drafts[writer->at.slice];
    now.batch = *batch;
    if (!batch->repairs) now.batch.repairs = no_repairs;
    size_t inputs =
        batch->repairs ? sort_out(&now, first, end, true) : sort_out(&now, first, end, false);
    add_attributes(&now, first, end, attribute);
    if (writer->out.plan->total.samples) RKS_TRY(add_samples(&now, err));
    if (batch->repairs) mark_guessed_ends(&now);
    code_steps(&now);
    follow_steps(&now);
    code_events(&now);
    code_fields(&now);
    writer->at.position += inputs;
    return RKS_OK;
}
