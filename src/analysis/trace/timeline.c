#include "analysis/trace/timeline.h"
#include <stdlib.h>

struct chunk {
    rks_place place;
    size_t size;
};

struct line {
    uint64_t first;
    struct chunk only; /* spares the many short locations an array */
    RKS_ARRAY(struct chunk) more;
};

struct rks_timelines {
    rks_store *store;
    uint32_t count;
    struct line lines[];
};

rks_status rks_timelines_open(rks_context *ctx, uint32_t locations, uint64_t memory,
                              rks_timelines **out, rks_error *err)
{
    *out = calloc(1, sizeof **out + locations * sizeof(struct line));
    if (!*out) return rks_fail_memory(err);
    (*out)->count = locations;
    rks_status st = rks_store_open(ctx, memory, &(*out)->store, err);
    if (st != RKS_OK) {
        free(*out);
        *out = NULL;
    }
    return st;
}

void rks_timelines_close(rks_timelines *timelines)
{
    if (!timelines) return;
    for (uint32_t location = 0; location < timelines->count; location++)
        free(timelines->lines[location].more.items);
    rks_store_close(timelines->store);
    free(timelines);
}

void rks_timeline_begin(rks_timeline_writer *writer, rks_timelines *timelines, uint32_t location)
{
    writer->timelines = timelines;
    writer->location = location;
    writer->used = 0;
    timelines->lines[location].only.size = timelines->lines[location].more.count = 0;
}

void rks_timeline_flush(rks_timeline_writer *writer)
{
    struct line *line = &writer->timelines->lines[writer->location];
    struct chunk chunk = {.size = writer->used};
    writer->used = 0;
    if (!chunk.size || writer->failure.status != RKS_OK ||
        rks_store_put(writer->timelines->store, writer->bytes, chunk.size + RKS_PACKED_SLACK,
                      &chunk.place, &writer->failure) != RKS_OK)
        return;
    if (!line->only.size)
        line->only = chunk;
    else if (!rks_array_push(&line->more, chunk))
        (void)rks_fail_memory(&writer->failure);
}

rks_status rks_timeline_end(rks_timeline_writer *writer, uint64_t first, rks_error *err)
{
    rks_timeline_flush(writer);
    writer->timelines->lines[writer->location].first = first;
    return rks_error_pass(&writer->failure, err);
}

uint64_t rks_timeline_bytes(const rks_timelines *timelines, uint32_t location)
{
    const struct line *line = &timelines->lines[location];
    uint64_t bytes = line->only.size;
    for (size_t i = 0; i < line->more.count; i++)
        bytes += line->more.items[i].size;
    return bytes;
}

void rks_timeline_read(rks_timeline_reader *reader, const rks_timelines *timelines,
                       uint32_t location)
{
    reader->label = 0;
    reader->begin = reader->end = timelines->lines[location].first;
    reader->timelines = timelines;
    reader->location = location;
    reader->next_chunk = 0;
    reader->at = reader->chunk_end = NULL;
}

bool rks_timeline_refill(rks_timeline_reader *reader)
{
    const struct line *line = &reader->timelines->lines[reader->location];
    if (!line->only.size || reader->next_chunk > line->more.count) return false;
    struct chunk chunk = reader->next_chunk ? line->more.items[reader->next_chunk - 1] : line->only;
    const void *view;
    if (reader->failure.status != RKS_OK ||
        rks_store_view(reader->timelines->store, chunk.place, chunk.size + RKS_PACKED_SLACK,
                       reader->bytes, &view, &reader->failure) != RKS_OK)
        return false;
    reader->next_chunk++;
    reader->at = view;
    reader->chunk_end = reader->at + chunk.size;
    return true;
}

rks_status rks_timeline_check(const rks_timeline_reader *reader, rks_error *err)
{
    return rks_error_pass(&reader->failure, err);
}
