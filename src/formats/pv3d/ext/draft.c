#include "formats/pv3d/ext/draft.h"

#include "base/digits.h"
#include <stdlib.h>

enum { CACHE_LINE = 64 };

static const struct fixed_column {
    const char *name;
    rks_ext_layer layer;
    rks_ext_type type;
    uint8_t coding;
} fixed_columns[RKS_EXT_FIXED_LIMIT] = {
    [RKS_EXT_CALL_DEPTH] = {"depth", RKS_EXT_CALLS, RKS_EXT_UNSIGNED, RKS_EXT_PLAIN},
    [RKS_EXT_CALL_OPEN] = {"open", RKS_EXT_CALLS, RKS_EXT_UNSIGNED, RKS_EXT_PLAIN},
    [RKS_EXT_CALL_COUNT] = {"count", RKS_EXT_CALLS, RKS_EXT_UNSIGNED, RKS_EXT_PLAIN},
    [RKS_EXT_CALL_TIME] = {"time", RKS_EXT_CALLS, RKS_EXT_UNSIGNED, RKS_EXT_PLAIN},
    [RKS_EXT_CALL_STEP] = {"step", RKS_EXT_CALLS, RKS_EXT_UNSIGNED, RKS_EXT_PLAIN},
    [RKS_EXT_CALL_GUESSED] = {"guessed", RKS_EXT_CALLS, RKS_EXT_UNSIGNED, RKS_EXT_PLAIN},
    [RKS_EXT_EVENT_COUNT] = {"count", RKS_EXT_EVENTS, RKS_EXT_UNSIGNED, RKS_EXT_PLAIN},
    [RKS_EXT_EVENT_TIME] = {"time", RKS_EXT_EVENTS, RKS_EXT_UNSIGNED, RKS_EXT_PLAIN},
    [RKS_EXT_EVENT_SKIP] = {"skip", RKS_EXT_EVENTS, RKS_EXT_UNSIGNED, RKS_EXT_PLAIN},
    [RKS_EXT_EVENT_KIND] = {"kind", RKS_EXT_EVENTS, RKS_EXT_UNSIGNED, RKS_EXT_PLAIN},
    [RKS_EXT_CALL_BEGAN] = {"began", RKS_EXT_CONTEXT, RKS_EXT_UNSIGNED, RKS_EXT_PLAIN},
    [RKS_EXT_CALL_ENDS] = {"ends", RKS_EXT_CONTEXT, RKS_EXT_UNSIGNED, RKS_EXT_PLAIN},
    [RKS_EXT_MPI_CALLS] = {"mpi_calls", RKS_EXT_CONTEXT, RKS_EXT_UNSIGNED, RKS_EXT_DELTA_RUNS},
    [RKS_EXT_MPI_WAITS] = {"waits", RKS_EXT_CONTEXT, RKS_EXT_UNSIGNED, RKS_EXT_DELTA_RUNS},
    [RKS_EXT_MPI_TIME] = {"mpi_time", RKS_EXT_CONTEXT, RKS_EXT_UNSIGNED, RKS_EXT_DELTA_RUNS},
    [RKS_EXT_GAP_BEGAN] = {"gap_began", RKS_EXT_CONTEXT, RKS_EXT_UNSIGNED, RKS_EXT_PLAIN},
    [RKS_EXT_GAP_ENDS] = {"gap_ends", RKS_EXT_CONTEXT, RKS_EXT_UNSIGNED, RKS_EXT_PLAIN},
    [RKS_EXT_SAMPLE_COUNT] = {"count", RKS_EXT_SAMPLES, RKS_EXT_UNSIGNED, RKS_EXT_PLAIN},
    [RKS_EXT_SAMPLE_TIME] = {"time", RKS_EXT_SAMPLES, RKS_EXT_SIGNED, RKS_EXT_PLAIN},
    [RKS_EXT_SAMPLE_METRIC] = {"metric", RKS_EXT_SAMPLES, RKS_EXT_UNSIGNED, RKS_EXT_DELTA_RUNS},
    [RKS_EXT_SAMPLE_SKIP] = {"skip", RKS_EXT_SAMPLES, RKS_EXT_UNSIGNED, RKS_EXT_PLAIN},
};

/* The column that has a value for each step or entry of a layer. */
static const rks_ext_fixed time_columns[] = {[RKS_EXT_EVENTS] = RKS_EXT_EVENT_TIME,
                                             [RKS_EXT_CALLS] = RKS_EXT_CALL_TIME,
                                             [RKS_EXT_CONTEXT] = RKS_EXT_CALL_TIME,
                                             [RKS_EXT_SAMPLES] = RKS_EXT_SAMPLE_TIME};

/* The column type that holds values of this type. */
static rks_ext_type type_for(rks_type type)
{
    rks_form form = rks_types[type].form;
    if (form == RKS_FORM_FLOATING) return RKS_EXT_DOUBLE;
    return form == RKS_FORM_SIGNED ? RKS_EXT_SIGNED : RKS_EXT_UNSIGNED;
}

static rks_ext_column column_for(rks_type type)
{
    rks_ext_type stored = type_for(type);
    return (rks_ext_column){.type = (uint8_t)stored,
                            .coding =
                                stored == RKS_EXT_DOUBLE ? RKS_EXT_PLAIN : RKS_EXT_DELTA_RUNS};
}

void rks_ext_draft_init(rks_ext_draft *draft)
{
    *draft = (rks_ext_draft){0};
    for (size_t i = 0; i < RKS_EXT_FIXED_LIMIT; i++) {
        draft->fixed[i].type = (uint8_t)fixed_columns[i].type;
        draft->fixed[i].coding = fixed_columns[i].coding;
    }
}

static void release_extras(rks_ext_extras *extras)
{
    for (size_t i = 0; i < extras->list.count; i++) {
        rks_ext_column_release(&extras->list.items[i].values);
        rks_ext_column_release(&extras->list.items[i].at);
    }
    free(extras->list.items);
    rks_map_release(&extras->by_key);
    *extras = (rks_ext_extras){0};
}

void rks_ext_draft_release(rks_ext_draft *draft)
{
    for (size_t i = 0; i < RKS_EXT_FIXED_LIMIT; i++)
        rks_ext_column_release(&draft->fixed[i]);
    for (size_t kind = 0; kind < RKS_EVENT_LIMIT; kind++) {
        for (size_t i = 0; draft->fields[kind] && i < rks_event_layouts[kind].count; i++)
            rks_ext_column_release(&draft->fields[kind]->columns[i]);
        free(draft->fields[kind]);
    }
    for (size_t i = 0; i < RKS_COUNT(draft->extras); i++)
        release_extras(&draft->extras[i]);
}

static inline void prefetch(const void *start, size_t size)
{
    for (size_t at = 0; at < size + CACHE_LINE; at += CACHE_LINE)
        __builtin_prefetch((const char *)start + at);
}

/* Each of the three steps finds the addresses that the step before has fetched. */
void rks_ext_draft_look_ahead(const rks_ext_draft *draft)
{
    prefetch(draft + 3, offsetof(rks_ext_draft, fixed[RKS_EXT_SAMPLE_COUNT]));
    for (const rks_ext_fields *kind = draft->kinds; kind; kind = kind->next) {
        __builtin_prefetch(&draft[3].fields[kind->kind]);
        const rks_ext_fields *later = draft[2].fields[kind->kind];
        if (later) prefetch(later, sizeof *later + kind->fixed * sizeof(rks_ext_column));
        const rks_ext_fields *next = draft[1].fields[kind->kind];
        for (size_t i = 0; next && i < kind->fixed; i++)
            __builtin_prefetch(next->columns[i].at);
    }
    for (size_t i = 0; i < RKS_EXT_SAMPLE_COUNT; i++)
        __builtin_prefetch(draft[1].fixed[i].at);
    for (size_t i = 0; i < RKS_EXT_CONTEXT; i++) {
        const uint8_t *at = draft[1].fixed[time_columns[i]].at;
        if (at) prefetch(at, CACHE_LINE);
    }
}

rks_ext_fields *rks_ext_draft_add_fields(rks_ext_draft *draft, uint8_t kind)
{
    const rks_layout *layout = &rks_event_layouts[kind];
    rks_ext_fields *fields = malloc(sizeof *fields + layout->count * sizeof(rks_ext_column));
    if (!fields) {
        draft->failed = true;
        return NULL;
    }
    *fields = (rks_ext_fields){.next = draft->kinds,
                               .kind = kind,
                               .fixed = layout->fixed,
                               .has_list = layout->fixed < layout->count};
    for (size_t i = 0; i < layout->count; i++)
        fields->columns[i] = column_for(layout->types[i]);
    return draft->kinds = draft->fields[kind] = fields;
}

static rks_ext_extra *find_extra(rks_ext_draft *draft, rks_ext_layer layer, uint32_t index,
                                 rks_type type, bool is_counter)
{
    rks_ext_extras *extras = &draft->extras[layer];
    uint64_t key = (uint64_t)index << 9 | (uint64_t)type << 1 | is_counter;
    uint32_t known = rks_map_get(&extras->by_key, key);
    if (known != RKS_NONE) return &extras->list.items[known];
    rks_ext_extra added = {.index = index,
                           .type = (uint8_t)type,
                           .is_counter = is_counter,
                           .values = column_for(type),
                           .at.coding = RKS_EXT_DELTA};
    if (rks_array_push(&extras->list, added) &&
        rks_map_put(&extras->by_key, key, (uint32_t)extras->list.count - 1))
        return &extras->list.items[extras->list.count - 1];
    draft->failed = true;
    return NULL;
}

rks_ext_column *rks_ext_draft_counter(rks_ext_draft *draft, uint32_t counter, rks_type type)
{
    rks_ext_extra *extra = find_extra(draft, RKS_EXT_SAMPLES, counter, type, true);
    return extra ? &extra->values : NULL;
}

void rks_ext_draft_attach(rks_ext_draft *draft, rks_ext_layer layer, uint32_t entry,
                          const rks_attribute_value *attribute)
{
    rks_ext_extra *extra = find_extra(draft, layer, attribute->attribute, attribute->type, false);
    if (!extra) return;
    uint64_t value = attribute->value;
    if (attribute->type == RKS_TYPE_FLOAT)
        value = rks_bits_of_double(rks_value_number(RKS_TYPE_FLOAT, value));
    rks_ext_put(&extra->values, value);
    rks_ext_put(&extra->at, entry);
}

/* A column keeps its memory for the next band only if that is likely to need as much. */
static void move_column(rks_ext_outlet *out, const char *name, rks_ext_column *column)
{
    const rks_ext_plan *plan = out->plan;
    size_t used = (uintptr_t)column->at - (uintptr_t)column->bytes;
    size_t capacity = (uintptr_t)column->end - (uintptr_t)column->bytes;
    rks_ext_add(&out->table, name, column);
    if (capacity > 4 * used + 512 ||
        plan->row_sizes[plan->band_starts[out->band]].events > plan->band_events)
        rks_ext_column_release(column);
}

static void move_fields(rks_ext_draft *draft, rks_ext_outlet *out)
{
    char name[2 * RKS_INTEGER_ROOM];
    for (size_t kind = 0; kind < RKS_EVENT_LIMIT; kind++) {
        rks_ext_fields *fields = draft->fields[kind];
        if (!fields) continue;
        for (size_t i = 0; i < rks_event_layouts[kind].count; i++) {
            *rks_write_u64(rks_write_literal(rks_write_u64(name, kind), "."), i) = '\0';
            if (i < fields->fixed) rks_ext_repeat_until(&fields->columns[i], fields->count);
            move_column(out, name, &fields->columns[i]);
        }
        fields->count = 0;
    }
}

static void move_extras(rks_ext_extras *extras, rks_ext_table *table)
{
    char name[4 * RKS_INTEGER_ROOM];
    for (size_t i = 0; i < extras->list.count; i++) {
        rks_ext_extra *extra = &extras->list.items[i];
        char *end =
            rks_write_u64(stpcpy(name, extra->is_counter ? "value:" : "attribute:"), extra->index);
        if (!extra->is_counter) end = rks_write_u64(rks_write_literal(end, ":"), extra->type);
        *end = '\0';
        rks_ext_add(table, name, &extra->values);
        memcpy(end, ":at", sizeof ":at");
        rks_ext_add(table, name, &extra->at);
    }
    if (extras->list.items) release_extras(extras);
}

rks_status rks_ext_draft_flush(rks_ext_draft *draft, rks_ext_layer layer, uint32_t slice,
                               rks_ext_outlet *out, rks_error *err)
{
    const rks_ext_plan *plan = out->plan;
    const uint64_t *times = &plan->slice_starts[slice];
    const uint32_t *rows = &plan->band_starts[out->band];
    rks_ext_entry entry = {.box = {times[0], times[1] - times[0], rows[0], rows[1] - rows[0]},
                           .level = rks_ext_level(layer, 0, 0),
                           .order = (uint64_t)slice * plan->bands + out->band,
                           .weight = draft->fixed[time_columns[layer]].count};
    bool has_content = entry.weight > 0;
    if (layer == RKS_EXT_CALLS) has_content |= draft->fixed[RKS_EXT_CALL_OPEN].count > 0;
    if (layer == RKS_EXT_CONTEXT) {
        has_content = draft->is_live;
        draft->is_live = false;
    }
    for (size_t i = 0; i < RKS_EXT_FIXED_LIMIT; i++)
        if (fixed_columns[i].layer == layer)
            move_column(out, fixed_columns[i].name, &draft->fixed[i]);
    if (layer == RKS_EXT_EVENTS) move_fields(draft, out);
    move_extras(&draft->extras[layer], &out->table);
    if (draft->failed || out->table.failed) return rks_fail_memory(err);
    if (has_content) return rks_ext_sink_put(out->sink, &out->table, entry, err);
    out->table.bytes.count = 0;
    return RKS_OK;
}
