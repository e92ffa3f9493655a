#include "formats/pv3d/write/pairing.h"

#include "base/cursor.h"
#include "trace/calls.h"
#include <math.h>
#include <stdlib.h>

enum {
    DRAFT_READINGS = 4096, /* fewer calls make a chunk if there are many counters */
    UNPARKED_DRAFTS = 4,
    NO_CALL = UINT16_MAX,
};

static size_t most_rows(const rks_v3_pairing *pairing)
{
    return (size_t)pairing->usual_rows * (RKS_V3_MOST_ROWS / RKS_V3_CHUNK_ROWS);
}

/* Row 2i has the readings at call i's Enter, the next those at its Leave. */
static rks_v3_reading *readings(const rks_v3_pairing *pairing, const rks_v3_draft *draft,
                                size_t row)
{
    return (rks_v3_reading *)(draft->calls + most_rows(pairing)) + row * pairing->counters->count;
}

static void take_readings(const rks_v3_pairing *pairing, const rks_v3_draft *draft, size_t row)
{
    const rks_v3_counters *counters = pairing->counters;
    if (counters->count)
        memcpy(readings(pairing, draft, row), counters->readings,
               counters->count * sizeof *counters->readings);
}

static size_t draft_size(const rks_v3_pairing *pairing, size_t calls)
{
    return most_rows(pairing) * sizeof(rks_v3_call) +
           (2 * calls + 1) * pairing->counters->count * sizeof(rks_v3_reading);
}

static rks_status allocate(const rks_v3_pairing *pairing, rks_v3_draft *draft, rks_error *err)
{
    draft->calls = malloc(draft_size(pairing, most_rows(pairing)));
    return draft->calls ? RKS_OK : rks_fail_memory(err);
}

/* The calls and their readings go to the store as two adjacent pieces. */
static rks_status park(rks_v3_pairing *pairing, rks_v3_draft *draft, rks_error *err)
{
    rks_store *store = pairing->buffer->store;
    size_t head = draft->count * sizeof(rks_v3_call);
    size_t tail = draft_size(pairing, draft->count) - most_rows(pairing) * sizeof(rks_v3_call);
    memmove(draft->calls + draft->count, readings(pairing, draft, 0), tail);
    RKS_TRY(rks_store_put(store, draft->calls, head + tail, &draft->parked, err));
    free(draft->calls);
    draft->calls = NULL;
    return RKS_OK;
}

static rks_status unpark(rks_v3_pairing *pairing, rks_v3_draft *draft, rks_error *err)
{
    size_t head = draft->count * sizeof(rks_v3_call);
    size_t tail = draft_size(pairing, draft->count) - most_rows(pairing) * sizeof(rks_v3_call);
    const void *view = NULL;
    RKS_TRY(allocate(pairing, draft, err));
    RKS_TRY(rks_store_view(pairing->buffer->store, draft->parked, head + tail, draft->calls, &view,
                           err));
    memmove(draft->calls, view, head + tail);
    memmove(readings(pairing, draft, 0), draft->calls + draft->count, tail);
    return RKS_OK;
}

static uint32_t depth_of(const rks_v3_call *call)
{
    return call->depth & (RKS_V3_DEPTH_FLAG - 1);
}

static int by_value(const void *a, const void *b)
{
    uint64_t left = *(const uint64_t *)a;
    uint64_t right = *(const uint64_t *)b;
    return (left > right) - (left < right);
}

/* The format orders calls that start in one tick by depth, and only then as they were entered. */
static void order_calls(rks_v3_pairing *pairing, const rks_v3_draft *draft)
{
    const rks_v3_call *calls = draft->calls;
    for (size_t i = 0; i < draft->count; i++)
        pairing->order[i] = (uint16_t)i;
    for (size_t i = 1; i < draft->count; i++) {
        uint64_t start = calls[i].start;
        if (start != calls[i - 1].start || depth_of(&calls[i]) >= depth_of(&calls[i - 1])) continue;
        size_t first = i;
        while (first > 0 && calls[first - 1].start == start)
            first--;
        size_t count = 0;
        for (i = first; i < draft->count && calls[i].start == start; i++)
            pairing->values[count++] = (uint64_t)depth_of(&calls[i]) << 16 | i;
        qsort(pairing->values, count, sizeof *pairing->values, by_value);
        for (size_t k = 0; k < count; k++)
            pairing->order[first + k] = (uint16_t)pairing->values[k];
    }
}

/* Leaves the kept calls in `order`. A counter's gap runs to the call that followed before. */
static size_t filter_calls(rks_v3_pairing *pairing, rks_v3_draft *draft)
{
    const rks_v3_job *job = pairing->job;
    bool filters = job->cut || job->settings.only_mpi || job->settings.listed.count;
    if (!filters && !pairing->counters->count) return draft->count;
    size_t kept = 0;
    for (size_t i = 0; i < draft->count; i++) {
        rks_v3_call *call = &draft->calls[pairing->order[i]];
        if (!job->kept_regions[call->region] || (job->cut && call->end <= job->cut)) continue;
        call->start = RKS_MAX(call->start, job->cut);
        uint16_t after_last = draft->has_next ? (uint16_t)draft->count : (uint16_t)NO_CALL;
        pairing->following[kept] = i + 1 < draft->count ? pairing->order[i + 1] : after_last;
        pairing->order[kept++] = pairing->order[i];
    }
    return kept;
}

/* The chunk being built, whose next column is in `values`. */
struct packer {
    uint8_t *bytes;
    rks_v3_chunk *chunk;
    const uint64_t *values;
};

static void pack(const struct packer *packer, size_t column, uint64_t base)
{
    rks_v3_add_column(packer->bytes, &packer->chunk->size, column, packer->values,
                      packer->chunk->count, base);
}

static void pack_calls(rks_v3_pairing *pairing, const rks_v3_call *calls, struct packer *packer)
{
    rks_v3_chunk *chunk = packer->chunk;
    const uint16_t *order = pairing->order;
    uint64_t *values = pairing->values;
    size_t count = chunk->count;
    chunk->first_time = calls[order[0]].start;
    chunk->last_time = calls[order[count - 1]].start;
    chunk->last_end = calls[order[count - 1]].end;

    for (size_t i = 0; i < count; i++)
        values[i] = calls[order[i]].start;
    pack(packer, RKS_PV3D_STARTS, chunk->first_time);
    uint64_t latest = pairing->latest_end;
    for (size_t i = 0; i < count; i++) {
        values[i] = calls[order[i]].end;
        latest = RKS_MAX(latest, values[i]);
    }
    pairing->latest_end = latest;
    pack(packer, RKS_PV3D_ENDS, chunk->first_time);
    for (size_t i = 0; i < count; i++)
        values[i] = calls[order[i]].region;
    pack(packer, RKS_PV3D_REGIONS, 0);
    chunk->head_size = chunk->size;

    uint64_t waits = 0;
    for (size_t i = 0; i < count; i++) {
        bool is_wait = pairing->is_wait[values[i]];
        values[i] = waits;
        waits += is_wait;
    }
    chunk->waits = waits;
    pack(packer, RKS_V3_WAITS, 0);
    for (size_t i = 0; i < count; i++)
        values[i] = depth_of(&calls[order[i]]);
    pack(packer, RKS_PV3D_DEPTH, 0);
    if (pairing->faults[RKS_V3_NEVER_LEFT] == 0) memset(values, 0, count * sizeof *values);
    for (size_t i = 0; pairing->faults[RKS_V3_NEVER_LEFT] && i < count; i++)
        values[i] = calls[order[i]].depth & RKS_V3_DEPTH_FLAG ? RKS_PV3D_NEVER_LEFT : 0;
    pack(packer, RKS_PV3D_FLAGS, 0);

    uint64_t compute = 0;
    uint64_t end = chunk->first_time;
    for (size_t i = 0; i < count; i++) {
        const rks_v3_call *call = &calls[order[i]];
        values[i] = compute += call->start - RKS_MIN(end, call->start);
        end = call->end;
    }
    chunk->compute = compute;
    pack(packer, RKS_V3_COMPUTE, 0);
}

static uint64_t increment(const rks_v3_reading *from, const rks_v3_reading *to, bool is_floating)
{
    if (from->breaks != to->breaks) return 0;
    if (!is_floating) return to->value - from->value;
    double change = rks_double_of_bits(to->value) - rks_double_of_bits(from->value);
    return rks_bits_of_double(change);
}

static uint64_t rounded(uint64_t bits)
{
    double value = rks_double_of_bits(bits);
    return isnan(value) ? 0 : (uint64_t)llrint(fmax(-0x1p62, fmin(value, 0x1p62)));
}

static void pack_counter(rks_v3_pairing *pairing, const rks_v3_draft *draft, uint32_t slot,
                         struct packer *packer)
{
    bool is_floating = pairing->counters->series[slot].is_floating;
    size_t stride = pairing->counters->count;
    const rks_v3_reading *all = readings(pairing, draft, 0) + slot;
    size_t count = packer->chunk->count;
    uint64_t *values = pairing->values;
    for (unsigned scope = RKS_V3_CALL; scope <= RKS_V3_GAP; scope++) {
        for (size_t i = 0; i < count; i++) {
            const rks_v3_reading *enter = all + 2 * stride * pairing->order[i];
            size_t next = pairing->following[i];
            if (scope == RKS_V3_CALL)
                values[i] = increment(enter, enter + stride, is_floating);
            else if (next != NO_CALL)
                values[i] = increment(enter + stride, all + 2 * stride * next, is_floating);
            else
                values[i] = 0;
        }
        size_t column = RKS_V3_COUNTERS + (size_t)RKS_V3_PER_COUNTER * slot + scope;
        rks_v3_add_column(packer->bytes, &packer->chunk->size, column + RKS_V3_EXACT_CALL,
                          is_floating ? values : &(uint64_t){0}, is_floating ? count : 1, 0);
        for (size_t i = 0; is_floating && i < count; i++)
            values[i] = rounded(values[i]);
        pack(packer, column, 0);
    }
}

/* Turns a draft without open calls into a chunk, which may be empty. */
static rks_status store_chunk(rks_v3_pairing *pairing, rks_v3_draft *draft, rks_error *err)
{
    order_calls(pairing, draft);
    size_t count = filter_calls(pairing, draft);
    if (count == 0) return RKS_OK;
    size_t columns = RKS_V3_COUNTERS + (size_t)RKS_V3_PER_COUNTER * pairing->counters->count;
    struct packer packer = {.chunk = &pairing->buffer->chunks.items[draft->slot],
                            .values = pairing->values};
    RKS_TRY(rks_v3_chunk_buffer_room(pairing->buffer, columns, count, &packer.bytes, err));
    packer.chunk->count = (uint16_t)count;
    packer.chunk->size = (uint32_t)(columns * sizeof(rks_v3_stored_column));
    pack_calls(pairing, draft->calls, &packer);
    for (uint32_t slot = 0; slot < pairing->counters->count; slot++)
        pack_counter(pairing, draft, slot, &packer);
    rks_v3_chunk_buffer_keep(pairing->buffer, draft->slot);
    return RKS_OK;
}

static rks_status begin_draft(rks_v3_pairing *pairing, rks_error *err)
{
    rks_v3_draft *draft = &pairing->draft;
    *draft = (rks_v3_draft){.calls = draft->calls, .floor = (uint32_t)pairing->open.count};
    if (!draft->calls) RKS_TRY(allocate(pairing, draft, err));
    return rks_v3_chunk_buffer_add(pairing->buffer, RKS_V3_CALLS, &draft->slot, err);
}

static rks_status end_draft(rks_v3_pairing *pairing, rks_error *err)
{
    rks_v3_draft *draft = &pairing->draft;
    draft->has_next = true;
    take_readings(pairing, draft, 2 * (size_t)draft->count);
    if (pairing->open.count == draft->floor) return store_chunk(pairing, draft, err);
    if (!rks_array_push(&pairing->waiting, *draft)) return rks_fail_memory(err);
    draft->calls = NULL;
    if (pairing->waiting.count <= UNPARKED_DRAFTS) return RKS_OK;
    rks_v3_draft *low = &pairing->waiting.items[pairing->waiting.count - 1 - UNPARKED_DRAFTS];
    return low->calls ? park(pairing, low, err) : RKS_OK;
}

static void drop_drafts(rks_v3_pairing *pairing)
{
    for (size_t i = 0; i < pairing->waiting.count; i++)
        free(pairing->waiting.items[i].calls);
    free(pairing->draft.calls);
    pairing->draft.calls = NULL;
    pairing->waiting.count = pairing->open.count = 0;
}

rks_status rks_v3_pairing_start(rks_v3_pairing *pairing, rks_error *err)
{
    drop_drafts(pairing);
    uint32_t rows = DRAFT_READINGS / RKS_MAX(pairing->counters->count, 1);
    pairing->usual_rows = RKS_MAX(RKS_MIN(rows, (uint32_t)RKS_V3_CHUNK_ROWS), 2);
    pairing->latest_end = 0;
    memset(pairing->faults, 0, sizeof pairing->faults);
    return begin_draft(pairing, err);
}

rks_status rks_v3_enter(rks_v3_pairing *pairing, uint64_t time, uint32_t region, rks_error *err)
{
    rks_v3_draft *draft = &pairing->draft;
    if (draft->count >= pairing->usual_rows &&
        (draft->calls[draft->count - 1].start != time || draft->count == most_rows(pairing))) {
        RKS_TRY(end_draft(pairing, err));
        RKS_TRY(begin_draft(pairing, err));
    }
    size_t depth = pairing->open.count;
    if (depth >= RKS_MOST_DEPTH)
        return rks_fail(err, RKS_ERR_LIMIT, "%s: calls nest more than %d deep",
                        rks_trace_name(pairing->job->trace), RKS_MOST_DEPTH);
    if (!rks_array_push(&pairing->open, (uint16_t)draft->count)) return rks_fail_memory(err);
    take_readings(pairing, draft, 2 * (size_t)draft->count);
    draft->calls[draft->count++] = (rks_v3_call){time, time, region, (uint32_t)depth};
    return RKS_OK;
}

/* A region of RKS_NONE says that the trace has no Leave for the call. */
static rks_status end_call(rks_v3_pairing *pairing, uint64_t time, uint32_t region, rks_error *err)
{
    size_t row = pairing->open.items[--pairing->open.count];
    rks_v3_draft *draft = &pairing->draft;
    if (pairing->open.count < draft->floor) {
        draft->floor = (uint32_t)pairing->open.count;
        draft = &pairing->waiting.items[pairing->waiting.count - 1];
        if (!draft->calls) RKS_TRY(unpark(pairing, draft, err));
    }
    rks_v3_call *call = &draft->calls[row];
    call->end = time;
    take_readings(pairing, draft, 2 * row + 1);
    if (region == RKS_NONE) {
        call->depth |= RKS_V3_DEPTH_FLAG;
        pairing->faults[RKS_V3_NEVER_LEFT]++;
    } else {
        const rks_region *regions = pairing->job->defs->regions;
        pairing->faults[RKS_V3_MISMATCHED] +=
            regions[region].same_as != regions[call->region].same_as;
    }
    if (draft == &pairing->draft || pairing->open.count > draft->floor) return RKS_OK;
    RKS_TRY(store_chunk(pairing, draft, err));
    free(draft->calls);
    pairing->waiting.count--;
    return RKS_OK;
}

rks_status rks_v3_leave(rks_v3_pairing *pairing, uint64_t time, uint32_t region, rks_error *err)
{
    if (pairing->open.count) return end_call(pairing, time, region, err);
    pairing->faults[RKS_V3_STRAY]++;
    return RKS_OK;
}

rks_status rks_v3_pairing_finish(rks_v3_pairing *pairing, uint64_t time, rks_error *err)
{
    while (pairing->open.count)
        RKS_TRY(end_call(pairing, time, RKS_NONE, err));
    return store_chunk(pairing, &pairing->draft, err);
}

void rks_v3_pairing_release(rks_v3_pairing *pairing)
{
    drop_drafts(pairing);
    free(pairing->waiting.items);
    free(pairing->open.items);
}
