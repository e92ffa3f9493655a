/* Decodes OTF2 event files. A quick loop takes ordinary records that lie well inside the window;
 * whatever it does not like, it leaves to the careful path, which checks every byte. */
#include "formats/otf2/archive.h"
#include "formats/otf2/local.h"
#include <stdlib.h>

enum {
    /* A timestamp, the longest short record, and the widest load past its end. */
    QUICK_REACH = 9 + 2 + 255 + 32,
    MOST_FIXED_FIELDS = 6,
    MOST_SHORT_FIELDS = 2 + 255,
    /* A batch ends early once its lists or attributes are this long. */
    BATCH_FIELDS = 1 << 16,
    BATCH_ATTRIBUTES = 1 << 14,
    REGION_SLOTS = 512,
    OTHER_SLOTS = 32,
    SMALL_WINDOW = 4096,
};

/* Remembers the index for one 32-bit id. All ones, the empty state, is true of any trace. */
typedef struct slot {
    uint32_t id;
    uint32_t index;
} slot;

typedef struct decoder {
    rks_trace *trace;
    const rks_otf2_archive *archive;
    uint32_t location;
    size_t batch_events;
    rks_otf2_file_name name;
    rks_chunks file;
    rks_local local;
    uint64_t time; /* before correction */
    uint64_t newer_records;
    bool out_of_memory;
    slot regions[REGION_SLOTS];
    slot comms[OTHER_SLOTS];
    slot metrics[OTHER_SLOTS];
} decoder;

#define QUICK static inline __attribute__((always_inline))
#define RARELY(condition) __builtin_expect(!!(condition), 0)

QUICK uint32_t cached_index(decoder *d, slot *slots, size_t count, rks_type space, uint64_t id)
{
    slot *cached = &slots[id % count];
    if (RARELY(cached->id != id))
        *cached = (slot){(uint32_t)id, rks_local_index(&d->local, d->archive->defs, space, id)};
    return cached->index;
}

QUICK uint32_t index_of(decoder *d, rks_type space, uint64_t id)
{
    if (space == RKS_TYPE_REGION) return cached_index(d, d->regions, REGION_SLOTS, space, id);
    if (space == RKS_TYPE_COMM) return cached_index(d, d->comms, OTHER_SLOTS, space, id);
    if (space == RKS_TYPE_METRIC) return cached_index(d, d->metrics, OTHER_SLOTS, space, id);
    return rks_local_index(&d->local, d->archive->defs, space, id);
}

/* The quick loop. */

QUICK uint64_t load(const uint8_t *at)
{
    uint64_t value;
    memcpy(&value, at, sizeof value);
    return value;
}

QUICK bool quick_field(decoder *d, const uint8_t **at, rks_type type, unsigned most,
                       uint64_t *value)
{
    static const uint64_t masks[] = {0,          0xFF,         0xFFFF,         0xFFFFFF,
                                     0xFFFFFFFF, 0xFFFFFFFFFF, 0xFFFFFFFFFFFF, 0xFFFFFFFFFFFFFF,
                                     UINT64_MAX};
    uint64_t first = *(*at)++;
    if (type == RKS_TYPE_TIME) return false;
    if (most == 1) {
        *value = first;
    } else if (RARELY(first > most)) {
        if (first != 0xFF) return false;
        *value = masks[most];
    } else {
        *value = load(*at) & masks[first];
        *at += first;
    }
    if (rks_type_is_reference(type)) *value = index_of(d, type, *value);
    return true;
}

/* Each returns the end of the record at `record`, or NULL to leave it to the careful path. */
/* clang-format off */
#define QUICK_FIELD(type, name) \
    && quick_field(d, &at, RKS_TYPE_##type, sizeof(rks_plain_##type), fields++)
#define QUICK_RECORD(kind, number, Name, ...) \
    QUICK const uint8_t *quick_##Name(decoder *d, const uint8_t *record, uint64_t *fields) \
    { \
        (void)d, (void)fields; \
        const uint8_t *at = record + (rks_otf2_lacks_length(number) ? 1 : 2); \
        if (RARELY(!(record[1] != 0xFF RKS_EACH_FIELD(QUICK_FIELD, __VA_ARGS__)))) return NULL; \
        if (rks_otf2_lacks_length(number)) return at; \
        const uint8_t *end = record + 2 + record[1]; \
        return RARELY(at > end) ? NULL : end; \
    }
RKS_BARE_EVENTS(QUICK_RECORD)
RKS_FIXED_EVENTS(QUICK_RECORD)
/* clang-format on */

QUICK const uint8_t *quick_Metric(decoder *d, const uint8_t *record, uint64_t *fields)
{
    const uint8_t *at = record + 2;
    const uint8_t *end = at + record[1];
    if (record[1] == 0xFF || !quick_field(d, &at, RKS_TYPE_METRIC, 4, fields++)) return NULL;
    for (uint64_t left = *fields++ = *at++; left > 0; left--) {
        if (RARELY(at >= end)) return NULL;
        *fields++ = *at++;
        if (!quick_field(d, &at, RKS_TYPE_UINT64, 8, fields++)) return NULL;
    }
    return at > end ? NULL : end;
}

/* `events->fields` has room for a batch of fixed records and one short list. */
static void decode_quickly(decoder *d, rks_events *events)
{
    const uint8_t *at = d->file.at;
    const uint8_t *const safe_end = d->file.end - QUICK_REACH;
    uint8_t *const kinds = events->kinds;
    uint64_t *const times = events->times;
    uint32_t *const args = events->args;
    uint64_t *const fields = events->fields.items;
    const size_t limit = d->batch_events;
    const size_t list_limit =
        events->fields.capacity - MOST_FIXED_FIELDS * limit - MOST_SHORT_FIELDS;
    size_t used = events->fields.count;
    size_t count = events->count;
    uint64_t time = d->time;

    for (; count < limit && at < safe_end; count++) {
        if (*at == RKS_OTF2_TIMESTAMP) {
            uint64_t next = load(at + 1);
            if (RARELY(next < time)) break;
            time = next;
            at += 9;
        }
        unsigned kind = *at;
        const uint8_t *end = NULL;
        kinds[count] = (uint8_t)kind;
        times[count] = time;
        if (rks_event_is_call(kind)) {
            uint64_t region = RKS_NONE;
            end = quick_Enter(d, at, &region);
            if (RARELY(!end || region == RKS_NONE)) break;
            args[count] = (uint32_t)region;
            at = end;
            continue;
        }
        args[count] = (uint32_t)used;
        size_t size = 0;
        switch (kind) {
#define QUICK_CASE(kind, number, Name, field_count, ...)                                           \
    case number:                                                                                   \
        end = quick_##Name(d, at, fields + used);                                                  \
        size = field_count;                                                                        \
        break;
            RKS_BARE_EVENTS(QUICK_CASE)
            RKS_FIXED_EVENTS(QUICK_CASE)
        case RKS_EVENT_METRIC:
            if (used <= list_limit) end = quick_Metric(d, at, fields + used);
            if (end) size = 2 + 2 * fields[used + 1];
            break;
        default: break;
        }
        if (RARELY(!end)) break;
        used += size;
        at = end;
    }
    d->file.events += count - events->count;
    d->file.at = at;
    d->time = time;
    events->count = count;
    events->fields.count = used;
}

/* The careful path. */

static uint64_t careful_value(decoder *d, rks_cursor *in, rks_type type)
{
    const rks_type_info *info = &rks_types[type];
    uint64_t value = rks_otf2_field(in, type);
    if (type == RKS_TYPE_TIME) return rks_local_correct_time(&d->local, value);
    if (info->form == RKS_FORM_REFERENCE) return index_of(d, type, value);
    return info->form == RKS_FORM_SIGNED ? rks_value_widen(type, value) : value;
}

static void drop_attributes_from(rks_events *events, size_t event)
{
    while (events->attributes.count > 0 &&
           events->attributes.items[events->attributes.count - 1].event >= event)
        events->attributes.count--;
}

static void decode_timestamp(decoder *d, rks_events *events)
{
    rks_cursor body;
    if (!rks_chunks_bytes(&d->file, 8, &body)) return;
    uint64_t next = rks_cursor_uint(&body, 8);
    if (next >= d->time) {
        d->time = next;
        return;
    }
    /* Either time may be the corrupt one, and a huge one would stretch the whole trace. */
    for (; events->count > 0 && events->times[events->count - 1] == d->time; events->count--)
        d->file.events--;
    rks_chunks_damage(&d->file, RKS_CHUNKS_CORRUPT " (time runs backwards)");
}

static void decode_attributes(decoder *d, rks_events *events, rks_cursor *body)
{
    for (uint64_t left = rks_otf2_integer(body, 4); left > 0 && !body->overrun; left--) {
        rks_attribute_value next = {.event = (uint32_t)events->count};
        next.attribute = (uint32_t)careful_value(d, body, RKS_TYPE_ATTRIBUTE);
        next.type = (uint8_t)rks_cursor_uint(body, 1);
        if (next.type == RKS_TYPE_NONE || next.type > RKS_TYPE_LOCATION_GROUP) return;
        next.value = careful_value(d, body, next.type);
        if (next.attribute != RKS_NONE && !rks_array_push(&events->attributes, next))
            d->out_of_memory = true;
    }
}

static void decode_event(decoder *d, rks_events *events, unsigned kind, rks_cursor *body)
{
    /* Every value takes a byte at least. */
    size_t most = rks_cursor_left(body) + RKS_MOST_FIELDS;
    if (!rks_array_reserve(&events->fields, most)) {
        d->out_of_memory = true;
        return;
    }
    const rks_layout *layout = &rks_event_layouts[kind];
    uint64_t *fields = events->fields.items + events->fields.count;
    size_t size = layout->fixed;
    for (size_t at = 0; at < size && !body->overrun; at++) {
        rks_type type = rks_layout_type(layout, fields, at);
        /* A metric's double is stored as an integer field. */
        fields[at] = careful_value(d, body, type == RKS_TYPE_DOUBLE ? RKS_TYPE_UINT64 : type);
        if (at + 1 == layout->fixed) size = rks_layout_size(layout, fields);
    }
    if (body->overrun) return;
    d->file.events++;
    bool is_call = rks_event_is_call(kind);
    if (is_call && fields[0] == RKS_NONE) {
        rks_otf2_warn_undefined(d->trace, d->location);
        drop_attributes_from(events, events->count);
        return;
    }
    events->kinds[events->count] = (uint8_t)kind;
    events->times[events->count] = d->time;
    events->args[events->count++] = (uint32_t)(is_call ? fields[0] : events->fields.count);
    if (!is_call) events->fields.count += size;
}

static void decode_carefully(decoder *d, rks_events *events)
{
    rks_chunks *file = &d->file;
    unsigned type;
    rks_cursor body;
    if (!rks_chunks_next_type(file, &type)) return;
    if (type == RKS_OTF2_TIMESTAMP) {
        decode_timestamp(d, events);
        return;
    }
    if (!(rks_otf2_lacks_length(type) ? rks_chunks_bare_integer(file, &body)
                                      : rks_chunks_record(file, &body)))
        return;
    if (type == RKS_OTF2_ATTRIBUTE_LIST) {
        decode_attributes(d, events, &body);
    } else if (type < RKS_EVENT_BUFFER_FLUSH) {
        body.overrun = true;
    } else if (type < RKS_EVENT_LIMIT) {
        decode_event(d, events, type, &body);
    } else {
        drop_attributes_from(events, events->count);
        file->events++;
        d->newer_records++;
    }
    if (body.overrun) rks_chunks_damage(file, RKS_CHUNKS_CORRUPT);
}

/* The source. */

static bool is_full(const decoder *d, const rks_events *events)
{
    if (events->count == d->batch_events) return true;
    size_t attributes = events->attributes.count;
    if (events->count == 0 ||
        (events->fields.count < BATCH_FIELDS && attributes < BATCH_ATTRIBUTES))
        return false;
    return attributes == 0 || events->attributes.items[attributes - 1].event < events->count;
}

static rks_status report_end(decoder *d, rks_error *err)
{
    const rks_chunks *file = &d->file;
    RKS_TRY(rks_chunks_status(file, d->archive->folder, err));
    if (file->state != RKS_CHUNKS_ENDED)
        rks_otf2_warn_events(d->trace, d->location, file->problem,
                             file->state == RKS_CHUNKS_MISSING, file->events);
    else if (d->newer_records > 0)
        rks_otf2_note_newer(d->trace, d->location, d->newer_records);
    return RKS_OK;
}

static rks_status next(void *cursor, rks_events *events, rks_error *err)
{
    decoder *d = cursor;
    rks_chunks *file = &d->file;
    while (file->state == RKS_CHUNKS_READING && !is_full(d, events)) {
        if (file->end - file->at > QUICK_REACH && !file->big_endian) {
            size_t room = MOST_FIXED_FIELDS * d->batch_events + MOST_SHORT_FIELDS;
            if (!rks_array_reserve(&events->fields, room)) return rks_fail_memory(err);
            decode_quickly(d, events);
            if (is_full(d, events)) break;
        }
        decode_carefully(d, events);
        if (d->out_of_memory) return rks_fail_memory(err);
    }
    drop_attributes_from(events, events->count);
    rks_local_correct_times(&d->local, events->times, events->count);
    return file->state == RKS_CHUNKS_READING ? RKS_OK : report_end(d, err);
}

static rks_status start(void *cursor, uint32_t location, rks_error *err)
{
    decoder *d = cursor;
    const rks_otf2_archive *archive = d->archive;
    rks_chunks *file = &d->file;
    d->location = location;
    d->time = d->newer_records = 0;
    d->out_of_memory = false;
    memset(d->regions, 0xFF, sizeof d->regions);
    memset(d->comms, 0xFF, sizeof d->comms);
    memset(d->metrics, 0xFF, sizeof d->metrics);

    d->name = rks_otf2_name_file(archive, location, "def");
    rks_chunks_open(file, archive->folder_fd, d->name.text, archive->definition_chunk, false);
    if (!rks_local_read(&d->local, file)) return rks_fail_memory(err);
    RKS_TRY(rks_chunks_status(file, archive->folder, err));
    if (file->state != RKS_CHUNKS_ENDED)
        rks_otf2_warn_local(d->trace, location, file->problem, file->state == RKS_CHUNKS_MISSING);

    d->name = rks_otf2_name_file(archive, location, "evt");
    rks_chunks_open(file, archive->folder_fd, d->name.text, archive->event_chunk, true);
    return rks_chunks_status(file, archive->folder, err);
}

static rks_status open_cursor(void *state, rks_trace *trace, void **out, rks_error *err)
{
    decoder *d = calloc(1, sizeof *d);
    if (!d) return rks_fail_memory(err);
    d->trace = trace;
    d->archive = state;
    d->batch_events = RKS_BATCH_EVENTS;
    *out = d;
    return RKS_OK;
}

static void shrink_cursor(void *cursor, size_t batch_events)
{
    decoder *d = cursor;
    d->batch_events = batch_events;
    d->file.window = SMALL_WINDOW;
    d->file.lets_go = true;
}

static void close_cursor(void *cursor)
{
    decoder *d = cursor;
    rks_chunks_release(&d->file);
    rks_local_release(&d->local);
    free(d);
}

const rks_source rks_otf2_decoder = {.open_cursor = open_cursor,
                                     .shrink_cursor = shrink_cursor,
                                     .start = start,
                                     .next = next,
                                     .close_cursor = close_cursor,
                                     .estimate = rks_otf2_estimate,
                                     .main_file = rks_otf2_anchor,
                                     .each_file = rks_otf2_visit_archive,
                                     .close = rks_otf2_close_archive};
