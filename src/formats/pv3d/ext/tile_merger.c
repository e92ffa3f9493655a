#include "formats/pv3d/ext/tile_merger.h"

#include <stdlib.h>

enum { LIST_VALUES_PER_BYTE = 512, LEAST_LIST_VALUES = 1 << 20 };

typedef struct attribute_column {
    uint32_t attribute;
    uint8_t type;
    uint64_t next; /* the entry that its next value belongs to, or UINT64_MAX */
    rks_ext_values values;
    rks_ext_values at;
} attribute_column;

typedef struct input {
    rks_ext_tile tile;
    rks_ext_values count;
    rks_ext_values time;
    rks_ext_values skip;
    rks_ext_values what; /* the step, kind or metric */
    RKS_ARRAY(attribute_column) attributes;
    uint64_t next_attributed;
    uint64_t entries; /* read from the tile so far */

    /* The row's next event from this input: */
    uint64_t left;
    uint64_t now;
    uint64_t position; /* UINT64_MAX after the last */
} input;

struct rks_ext_tile_merger {
    const rks_ext_file *file;
    const rks_defs *defs;
    uint64_t origin;
    rks_ext_box box;
    input inputs[RKS_EXT_INPUTS];
    rks_ext_values depths;
    rks_ext_values open;
    rks_ext_values fields[RKS_EVENT_LIMIT][RKS_MOST_FIELDS];
    rks_map counter_columns; /* from a counter to a column of the `samples` tile */
    RKS_ARRAY(uint32_t) stack;
    RKS_ARRAY(uint32_t) first_stack;
    uint64_t list_values_left; /* runs of zeros could otherwise claim any number */
    bool is_broken;
};

rks_status rks_ext_tile_merger_open(const rks_ext_file *file, const rks_defs *defs,
                                    rks_ext_tile_merger **out, rks_error *err)
{
    rks_ext_tile_merger *merger = *out = calloc(1, sizeof *merger);
    if (!merger) return rks_fail_memory(err);
    merger->file = file;
    merger->defs = defs;
    merger->origin = rks_ext_scalar(&file->directory, "origin");
    return RKS_OK;
}

void rks_ext_tile_merger_close(rks_ext_tile_merger *merger)
{
    if (!merger) return;
    for (size_t i = 0; i < RKS_EXT_INPUTS; i++) {
        rks_ext_tile_release(&merger->inputs[i].tile);
        free(merger->inputs[i].attributes.items);
    }
    rks_map_release(&merger->counter_columns);
    free(merger->stack.items);
    free(merger->first_stack.items);
    free(merger);
}

/* Takes `prefix` and the number after it from the start of a column's name. */
static bool take_numbered(rks_cursor *name, const char *prefix, uint64_t limit, uint64_t *number)
{
    const uint8_t *text = rks_cursor_take(name, strlen(prefix));
    if (!text || memcmp(text, prefix, strlen(prefix)) != 0) return false;
    const uint8_t *digits = name->at;
    for (*number = 0; name->at < name->end && *name->at >= '0' && *name->at <= '9'; name->at++)
        if ((*number = *number * 10 + (*name->at - '0')) >= limit) return false;
    return name->at > digits;
}

static void advance_attribute(attribute_column *column)
{
    uint64_t before = column->next;
    column->next = column->at.left ? rks_ext_next(&column->at) : UINT64_MAX;
    if (column->next < before) column->next = UINT64_MAX;
}

/* An attribute's `:at` column comes right after its values. */
static bool note_column(rks_ext_tile_merger *merger, input *in, size_t index)
{
    const rks_ext_found *column = &in->tile.columns.items[index];
    const rks_cursor whole = rks_cursor_over(column->name, column->name_length);
    uint64_t first;
    uint64_t second;
    rks_cursor name = whole;
    if (in == &merger->inputs[RKS_EXT_INPUT_EVENTS] &&
        take_numbered(&name, "", RKS_EVENT_LIMIT, &first) &&
        take_numbered(&name, ".", RKS_MOST_FIELDS, &second) && !rks_cursor_left(&name))
        merger->fields[first][second] = column->values;
    name = whole;
    if (in == &merger->inputs[RKS_EXT_INPUT_SAMPLES] &&
        take_numbered(&name, "value:", merger->defs->metric_member_count, &first) &&
        !rks_cursor_left(&name))
        return rks_map_put(&merger->counter_columns, first, (uint32_t)index);
    name = whole;
    if (index == 0 || !take_numbered(&name, "attribute:", merger->defs->attribute_count, &first) ||
        !take_numbered(&name, ":", RKS_TYPE_LOCATION_GROUP + 1, &second) ||
        rks_cursor_left(&name) != strlen(":at") || memcmp(name.at, ":at", strlen(":at")) != 0)
        return true;
    attribute_column added = {(uint32_t)first, (uint8_t)second, 0, column[-1].values,
                              column->values};
    merger->is_broken |= added.at.left > (uint64_t)(added.at.end - added.at.at);
    advance_attribute(&added);
    in->next_attributed = RKS_MIN(in->next_attributed, added.next);
    return rks_array_push(&in->attributes, added);
}

static rks_status load_input(rks_ext_tile_merger *merger, size_t index, const rks_ext_link *link,
                             rks_error *err)
{
    static const char *const what_names[RKS_EXT_INPUTS] = {"step", "kind", "metric"};
    input *in = &merger->inputs[index];
    in->tile.columns.count = in->tile.bytes.count = in->attributes.count = in->entries = 0;
    in->next_attributed = UINT64_MAX;
    if (link) {
        RKS_TRY(rks_ext_load(merger->file, link, &in->tile, err));
        merger->box = link->box;
        merger->is_broken |= link->box.count > link->size;
        merger->list_values_left += link->size * LIST_VALUES_PER_BYTE;
    }
    in->count = rks_ext_find(&in->tile, "count");
    in->time = rks_ext_find(&in->tile, "time");
    in->skip = rks_ext_find(&in->tile, "skip");
    in->what = rks_ext_find(&in->tile, what_names[index]);
    merger->is_broken |= in->time.left > in->tile.bytes.count;
    for (size_t i = 0; i < in->tile.columns.count; i++)
        if (!note_column(merger, in, i)) return rks_fail_memory(err);
    return RKS_OK;
}

static rks_status check_merged(const rks_ext_tile_merger *merger, rks_error *err)
{
    return merger->is_broken ? rks_ext_fail(merger->file, err, "a tile holds impossible events")
                             : RKS_OK;
}

rks_status rks_ext_tile_merger_load(rks_ext_tile_merger *merger,
                                    const rks_ext_link *const links[RKS_EXT_INPUTS], rks_error *err)
{
    memset(merger->fields, 0, sizeof merger->fields);
    rks_map_release(&merger->counter_columns);
    merger->list_values_left = LEAST_LIST_VALUES;
    merger->is_broken = false;
    for (size_t i = 0; i < RKS_EXT_INPUTS; i++)
        RKS_TRY(load_input(merger, i, links[i], err));
    const rks_ext_tile *calls = &merger->inputs[RKS_EXT_INPUT_CALLS].tile;
    merger->depths = rks_ext_find(calls, "depth");
    merger->open = rks_ext_find(calls, "open");
    merger->is_broken |= merger->open.left > calls->bytes.count ||
                         merger->box.begin + merger->box.length - 1 > UINT64_MAX - merger->origin;
    return check_merged(merger, err);
}

static inline bool is_valid(const rks_defs *defs, rks_type type, uint64_t value)
{
    if (rks_type_is_reference(type)) return value == RKS_NONE || value < rks_defs_count(defs, type);
    const rks_type_info *info = &rks_types[type];
    return info->size == sizeof value || info->form == RKS_FORM_SIGNED ||
           info->form == RKS_FORM_FLOATING || value >> (8 * info->size) == 0;
}

static uint64_t float_of_double(uint64_t bits)
{
    float number = (float)rks_double_of_bits(bits);
    uint32_t narrow;
    memcpy(&narrow, &number, sizeof narrow);
    return narrow;
}

static bool attach(rks_ext_tile_merger *merger, input *in, rks_events *events)
{
    uint64_t entry = in->entries - 1;
    in->next_attributed = UINT64_MAX;
    for (size_t i = 0; i < in->attributes.count; i++) {
        attribute_column *column = &in->attributes.items[i];
        for (; column->next <= entry; advance_attribute(column)) {
            uint64_t value = rks_ext_next(&column->values);
            if (column->type == RKS_TYPE_FLOAT) value = float_of_double(value);
            merger->is_broken |= !is_valid(merger->defs, column->type, value);
            if (!rks_events_attach(events, column->attribute, column->type, value)) return false;
        }
        in->next_attributed = RKS_MIN(in->next_attributed, column->next);
    }
    return true;
}

/* Appends a sample's fields. */
static bool take_sample(rks_ext_tile_merger *merger, rks_events *events)
{
    input *in = &merger->inputs[RKS_EXT_INPUT_SAMPLES];
    uint64_t index = rks_ext_next(&in->what);
    if (index >= merger->defs->metric_count) return merger->is_broken = true;
    const rks_metric *metric = &merger->defs->metrics[index];
    if (!rks_array_reserve(&events->fields, 2 + 2 * (size_t)metric->member_count)) return false;
    uint64_t *field = events->fields.items + events->fields.count;
    *field++ = index;
    *field++ = metric->member_count;
    for (size_t i = 0; i < metric->member_count; i++) {
        uint32_t column = rks_map_get(&merger->counter_columns, metric->members[i]);
        uint8_t type = merger->defs->metric_members[metric->members[i]].value_type;
        merger->is_broken |= type >= RKS_TYPE_STRING;
        *field++ = type;
        *field++ = column == RKS_NONE ? 0 : rks_ext_next(&in->tile.columns.items[column].values);
    }
    events->fields.count = (size_t)(field - events->fields.items);
    return true;
}

static bool take_list(rks_ext_tile_merger *merger, uint8_t kind, size_t start, rks_events *events)
{
    const rks_layout *layout = &rks_event_layouts[kind];
    size_t size = rks_layout_size(layout, events->fields.items + start);
    if (merger->is_broken || size > merger->list_values_left) return merger->is_broken = true;
    merger->list_values_left -= size;
    if (!rks_array_reserve(&events->fields, size)) return false;
    uint64_t *fields = events->fields.items + start;
    for (size_t i = layout->fixed; i < size && !merger->is_broken; i++) {
        size_t named = layout->fixed + (i - layout->fixed) % (layout->count - layout->fixed);
        fields[i] = rks_ext_next(&merger->fields[kind][named]);
        merger->is_broken |= !is_valid(merger->defs, rks_layout_type(layout, fields, i), fields[i]);
    }
    events->fields.count = start + size;
    return true;
}

/* Sets the kind of the event being added, and appends its fields. */
static bool take_event(rks_ext_tile_merger *merger, rks_events *events)
{
    uint64_t kind = rks_ext_next(&merger->inputs[RKS_EXT_INPUT_EVENTS].what);
    if (kind >= RKS_EVENT_LIMIT || !rks_event_layouts[kind].name) return merger->is_broken = true;
    const rks_layout *layout = &rks_event_layouts[kind];
    if (!rks_array_reserve(&events->fields, RKS_MOST_FIELDS)) return false;
    size_t start = events->fields.count;
    uint64_t *fields = events->fields.items + start;
    for (size_t i = 0; i < layout->fixed; i++) {
        fields[i] = rks_ext_next(&merger->fields[kind][i]);
        merger->is_broken |= !is_valid(merger->defs, layout->types[i], fields[i]);
    }
    events->kinds[events->count] = (uint8_t)kind;
    if (rks_event_is_call((unsigned)kind)) {
        events->args[events->count] = (uint32_t)fields[0];
        merger->is_broken |= fields[0] == RKS_NONE;
        return true;
    }
    events->fields.count += layout->fixed;
    return layout->fixed == layout->count || take_list(merger, (uint8_t)kind, start, events);
}

/* Moves to the row's next entry of `events` or `samples`, past any copies. */
static bool advance(rks_ext_tile_merger *merger, input *in, rks_events *events)
{
    while (in->left > 0 && !merger->is_broken) {
        in->left--;
        in->entries++;
        in->now += rks_ext_next(&in->time);
        uint64_t skip = rks_ext_next(&in->skip);
        in->position += skip;
        if (skip) return true;
        size_t kept = events->fields.count;
        if (!take_sample(merger, events)) return false;
        events->fields.count = kept;
    }
    in->position = UINT64_MAX;
    return true;
}

/* Follows the stack up to the next step that is an event. False if the row has no more. */
static bool take_step(rks_ext_tile_merger *merger, rks_events *events)
{
    input *in = &merger->inputs[RKS_EXT_INPUT_CALLS];
    while (in->left > 0) {
        in->left--;
        in->entries++;
        in->now += rks_ext_next(&in->time);
        uint64_t step = rks_ext_next(&in->what);
        if (step / 2 > merger->defs->region_count || (step < 2 && merger->stack.count == 0)) {
            merger->is_broken = true;
            return false;
        }
        if (step >= 2) merger->stack.items[merger->stack.count++] = (uint32_t)(step / 2 - 1);
        events->kinds[events->count] = step >= 2 ? RKS_EVENT_ENTER : RKS_EVENT_LEAVE;
        events->args[events->count] = merger->stack.items[merger->stack.count - 1];
        merger->stack.count -= step < 2;
        if (step % 2 == 0) return true;
    }
    return false;
}

static bool begin_row(rks_ext_tile_merger *merger, rks_events *events)
{
    uint64_t most = 1;
    for (input *in = merger->inputs; in < merger->inputs + RKS_EXT_INPUTS; in++) {
        in->left = rks_ext_next(&in->count);
        in->now = merger->box.begin;
        in->position = 0;
        if (in->left > in->time.left) return merger->is_broken = true;
        most += in->left;
    }
    uint64_t depth = rks_ext_next(&merger->depths);
    if (depth > merger->open.left) return merger->is_broken = true;
    rks_events_clear(events);
    merger->stack.count = merger->first_stack.count = 0;
    if (!rks_events_reserve(events, most) || !rks_array_reserve(&merger->first_stack, depth) ||
        !rks_array_reserve(&merger->stack, depth + most))
        return false;
    while (depth--) {
        uint64_t region = rks_ext_next(&merger->open);
        merger->is_broken |= region >= merger->defs->region_count;
        merger->stack.items[merger->stack.count++] = (uint32_t)region;
        merger->first_stack.items[merger->first_stack.count++] = (uint32_t)region;
    }
    return advance(merger, &merger->inputs[RKS_EXT_INPUT_EVENTS], events) &&
           advance(merger, &merger->inputs[RKS_EXT_INPUT_SAMPLES], events);
}

rks_status rks_ext_merge_row(rks_ext_tile_merger *merger, rks_events *events, rks_error *err)
{
    input *calls = &merger->inputs[RKS_EXT_INPUT_CALLS];
    input *others = &merger->inputs[RKS_EXT_INPUT_EVENTS];
    input *samples = &merger->inputs[RKS_EXT_INPUT_SAMPLES];
    bool fits = begin_row(merger, events);
    for (uint64_t earliest = merger->box.begin; fits && !merger->is_broken;) {
        input *in = calls;
        events->args[events->count] = (uint32_t)events->fields.count;
        if (others->position == events->count + 1) {
            in = others;
            fits = take_event(merger, events);
        } else if (samples->position == events->count + 1) {
            in = samples;
            events->kinds[events->count] = RKS_EVENT_METRIC;
            fits = take_sample(merger, events);
        } else if (!take_step(merger, events)) {
            merger->is_broken |= others->position != UINT64_MAX || samples->position != UINT64_MAX;
            break;
        }
        merger->is_broken |=
            in->now < earliest || in->now - merger->box.begin >= merger->box.length;
        earliest = in->now;
        events->times[events->count++] = merger->origin + in->now;
        if (fits && in->next_attributed < in->entries) fits = attach(merger, in, events);
        if (fits && in != calls) fits = advance(merger, in, events);
    }
    return fits ? check_merged(merger, err) : rks_fail_memory(err);
}

const uint32_t *rks_ext_tile_merger_open_calls(const rks_ext_tile_merger *merger, size_t *count)
{
    *count = merger->first_stack.count;
    return merger->first_stack.items;
}
