#include "trace/copy.h"

#include "trace/define.h"
#include <stdlib.h>
#include <string.h>

typedef struct copy {
    rks_trace *original;
    rks_trace_edit edit;
} copy;

typedef struct cursor {
    const copy *from;
    rks_trace *trace;
    rks_reader *reader;
    uint32_t location;
    uint64_t events_left;
} cursor;

static uint32_t original_location(const copy *from, uint32_t location)
{
    return from->edit.locations ? from->edit.locations[location] : location;
}

static rks_status open_cursor(void *state, rks_trace *trace, void **out, rks_error *err)
{
    cursor *at = calloc(1, sizeof *at);
    if (!at) return rks_fail_memory(err);
    at->from = state;
    at->trace = trace;
    rks_status status = rks_reader_open(at->from->original, &at->reader, err);
    if (status == RKS_OK)
        *out = at;
    else
        free(at);
    return status;
}

static rks_status start(void *user, uint32_t location, rks_error *err)
{
    cursor *at = user;
    at->location = location;
    at->events_left = at->from->edit.most_events ? at->from->edit.most_events : UINT64_MAX;
    return rks_reader_start(at->reader, original_location(at->from, location), err);
}

static rks_status next(void *user, rks_events *events, rks_error *err)
{
    cursor *at = user;
    const rks_trace_edit *edit = &at->from->edit;
    while (events->count == 0 && at->events_left > 0) {
        rks_batch batch;
        RKS_TRY(rks_reader_next(at->reader, &batch, err));
        if (batch.count == 0) break;
        size_t attribute = 0;
        for (size_t i = 0; i < batch.count && at->events_left > 0; i++) {
            bool is_late = edit->end && batch.times[i] > edit->end;
            at->events_left = is_late ? 0 : at->events_left - 1;
            if (is_late || edit->omits[batch.kinds[i]]) continue;
            if (!rks_events_copy(events, &batch, i, &attribute)) return rks_fail_memory(err);
        }
    }
    if (rks_trace_is_damaged(at->from->original, original_location(at->from, at->location)))
        rks_trace_notice(at->trace, at->location, RKS_NOTICE_EVENTS);
    /* The locations have other indices now. */
    for (size_t i = 0; edit->locations && i < events->attributes.count; i++)
        if (events->attributes.items[i].type == RKS_TYPE_LOCATION)
            events->attributes.items[i].value = RKS_NONE;
    return RKS_OK;
}

static void close_cursor(void *user)
{
    rks_reader_close(((cursor *)user)->reader);
    free(user);
}

static uint64_t estimate(void *state, uint32_t location)
{
    const copy *from = state;
    uint64_t events = rks_trace_estimate(from->original, original_location(from, location));
    return from->edit.most_events ? RKS_MIN(events, from->edit.most_events) : events;
}

static const char *main_file(const void *state)
{
    const copy *from = state;
    return from->edit.name ? from->edit.name : rks_trace_file(from->original);
}

static const rks_source source = {.open_cursor = open_cursor,
                                  .start = start,
                                  .next = next,
                                  .close_cursor = close_cursor,
                                  .estimate = estimate,
                                  .main_file = main_file,
                                  .close = free};

static const char *edited_text(const rks_trace_edit *edit, uint32_t string, const char *text,
                               rks_defs *to)
{
    if (edit->text) text = edit->text(edit->user, string, text);
    to->out_of_memory |= !text;
    return text ? text : "";
}

/* The copy keeps the ids, so a reference goes from an index back to an id. */
static void copy_record(const rks_defs *from, const rks_def *record, rks_defs *to)
{
    const rks_layout *layout = &rks_def_layouts[record->kind];
    size_t size = rks_layout_size(layout, record->fields);
    uint64_t *fields = calloc(size + 1, sizeof *fields);
    to->out_of_memory |= !fields;
    for (size_t at = 0; fields && at < size; at++) {
        rks_type type = rks_layout_type(layout, record->fields, at);
        uint64_t value = fields[at] = record->fields[at];
        if (rks_type_is_reference(type))
            fields[at] = value == RKS_NONE ? UINT64_MAX : rks_defs_record(from, type, value)->id;
    }
    if (fields) rks_defs_add(to, record->kind, record->id, fields);
    free(fields);
}

static void copy_definitions(const rks_defs *from, const rks_trace_edit *edit, rks_defs *to)
{
    for (size_t at = 0; at < from->properties.count; at++) {
        const rks_property *property = &from->properties.items[at];
        rks_define_property(to, property->key, edited_text(edit, RKS_NONE, property->value, to));
    }
    uint32_t kept = 0;
    for (size_t at = 0; at < from->records.count; at++) {
        const rks_def *record = &from->records.items[at];
        if (record->kind == RKS_DEF_STRING) {
            uint32_t index = rks_defs_index(from, RKS_TYPE_STRING, record->id);
            const char *text = edited_text(edit, index, record->text, to);
            rks_defs_add_string(to, record->id, text, strlen(text));
            continue;
        }
        if (record->kind == RKS_DEF_LOCATION && edit->locations) {
            if (kept == edit->location_count ||
                record != rks_defs_record(from, RKS_TYPE_LOCATION, edit->locations[kept]))
                continue;
            kept++;
        }
        copy_record(from, record, to);
    }
}

rks_status rks_trace_copy(rks_context *ctx, rks_trace *trace, const rks_trace_edit *edit,
                          rks_trace **out, rks_error *err)
{
    rks_defs *defs;
    *out = NULL;
    RKS_TRY(rks_defs_open(&defs, err));
    copy_definitions(rks_trace_defs(trace), edit, defs);
    rks_status status = rks_defs_finish(defs, err);
    copy *state = status == RKS_OK ? malloc(sizeof *state) : NULL;
    if (!state) {
        rks_defs_close(defs);
        return status == RKS_OK ? rks_fail_memory(err) : status;
    }
    *state = (copy){trace, *edit};
    RKS_TRY(rks_trace_create(ctx, edit->name ? edit->name : rks_trace_name(trace), defs, &source,
                             state, out, err));
    if (rks_trace_is_lossy(trace)) rks_trace_mark_lossy(*out);
    return RKS_OK;
}
