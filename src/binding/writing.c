/* Checks a caller's words, and hands them to the OTF2 writer. */
#include "formats/otf2/writer.h"
#include "trace/source.h"
#include <stdlib.h>
#include <string.h>

struct rks_trace_writer {
    rks_otf2_writer *archive;
    rks_events events;
    bool is_over;
};

rks_status rks_trace_writer_open(const char *folder, const char *name, rks_trace_writer **out,
                                 rks_error *err)
{
    *out = calloc(1, sizeof **out);
    if (!*out) return rks_fail_memory(err);
    rks_status status = rks_otf2_writer_open(folder, name, folder, NULL, &(*out)->archive, err);
    if (status != RKS_OK) {
        free(*out);
        *out = NULL;
    }
    return status;
}

static rks_status check_open(const rks_trace_writer *writer, rks_error *err)
{
    return writer->is_over ? rks_fail(err, RKS_ERR_USAGE, "the trace is finished, or has failed")
                           : RKS_OK;
}

static rks_status note(rks_trace_writer *writer, rks_status status)
{
    writer->is_over |= status != RKS_OK;
    return status;
}

/* The number of words that a record's fields take, or SIZE_MAX if `room` is too small. */
static size_t checked_size(const rks_layout *layout, const uint64_t *fields, size_t room)
{
    if (!layout->name || room < layout->fixed) return SIZE_MAX;
    if (layout->fixed < layout->count &&
        fields[layout->fixed - 1] >> 8 * rks_types[layout->types[layout->fixed - 1]].size)
        return SIZE_MAX;
    size_t size = rks_layout_size(layout, fields);
    return size <= room ? size : SIZE_MAX;
}

static rks_status fail_words(size_t at, rks_error *err)
{
    return rks_fail(err, RKS_ERR_USAGE, "the record at word %zu does not follow the schema", at);
}

static rks_status take_event(rks_events *events, const uint64_t *words, size_t count, size_t *at,
                             rks_error *err)
{
    const uint64_t *event = words + *at;
    size_t room = count - *at;
    if (room < 3 || event[0] >= RKS_EVENT_LIMIT) return fail_words(*at, err);
    size_t size = checked_size(&rks_event_layouts[event[0]], event + 2, room - 3);
    if (size == SIZE_MAX || event[2 + size] > (room - 3 - size) / 3) return fail_words(*at, err);
    if (!rks_events_add(events, (rks_event_kind)event[0], event[1], event + 2))
        return rks_fail_memory(err);
    const uint64_t *attribute = event + 3 + size;
    for (uint64_t left = event[2 + size]; left > 0; left--, attribute += 3) {
        if (attribute[1] == 0 || attribute[1] > RKS_TYPE_LOCATION_GROUP)
            return fail_words(*at, err);
        if (!rks_events_attach(events, (uint32_t)attribute[0], (rks_type)attribute[1],
                               attribute[2]))
            return rks_fail_memory(err);
    }
    *at = (size_t)(attribute - words);
    return RKS_OK;
}

rks_status rks_trace_write_events(rks_trace_writer *writer, uint64_t location,
                                  const uint64_t *words, size_t count, bool is_last, rks_error *err)
{
    RKS_TRY(check_open(writer, err));
    rks_events_clear(&writer->events);
    for (size_t at = 0; at < count;)
        RKS_TRY(take_event(&writer->events, words, count, &at, err));
    rks_batch batch = rks_events_batch(&writer->events);
    RKS_TRY(note(writer, rks_otf2_write_events(writer->archive, location, &batch, err)));
    return is_last ? note(writer, rks_otf2_end_location(writer->archive, location, err)) : RKS_OK;
}

rks_status rks_trace_write_definitions(rks_trace_writer *writer, const uint64_t *words,
                                       size_t count, const char *texts, size_t texts_size,
                                       rks_error *err)
{
    RKS_TRY(check_open(writer, err));
    for (size_t at = 0; at < count; at += 3 + words[at + 2]) {
        const uint64_t *head = words + at;
        if (count - at < 3 || head[0] >= RKS_DEF_LIMIT || head[2] == SIZE_MAX ||
            head[2] != checked_size(&rks_def_layouts[head[0]], head + 3, count - at - 3))
            return fail_words(at, err);
        /* The writer only reads the fields. */
        rks_def record = {.kind = (uint8_t)head[0], .id = head[1], .fields = (uint64_t *)head + 3};
        if (record.kind == RKS_DEF_STRING) {
            size_t length = texts_size > 0 ? strnlen(texts, texts_size) : 0;
            if (length == texts_size) return fail_words(at, err);
            record.text = texts;
            texts += length + 1;
            texts_size -= length + 1;
        }
        RKS_TRY(note(writer, rks_otf2_write_definition(writer->archive, &record, err)));
    }
    return RKS_OK;
}

rks_status rks_trace_write_property(rks_trace_writer *writer, const char *key, const char *value,
                                    rks_error *err)
{
    RKS_TRY(check_open(writer, err));
    return rks_otf2_write_property(writer->archive, key, value, err);
}

rks_status rks_trace_writer_finish(rks_trace_writer *writer, rks_error *err)
{
    RKS_TRY(check_open(writer, err));
    writer->is_over = true;
    return rks_otf2_writer_finish(writer->archive, err);
}

void rks_trace_writer_close(rks_trace_writer *writer)
{
    if (!writer) return;
    rks_otf2_writer_close(writer->archive);
    rks_events_release(&writer->events);
    free(writer);
}
