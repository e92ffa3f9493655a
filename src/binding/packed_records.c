/* Darshan records, many in one call. */
#include "binding/python.h"
#include "binding/vectors.h"
#include "formats/darshan/log.h"
#include <stdlib.h>
#include <string.h>

enum { CELL = 8 };

typedef struct head {
    uint64_t id;
    int64_t rank;
    uint64_t is_header;
    uint64_t cuts[4]; /* where the three parts start, and the last one ends */
} head;

static uint64_t size_so_far(const rks_vectors *vectors)
{
    return vectors->out_of_memory ? 0 : vectors->all.items[0].size;
}

static void end_part(rks_vectors *vectors, const void *bytes, size_t size, uint64_t *cut)
{
    rks_vectors_append(vectors, bytes, size);
    *cut = size_so_far(vectors);
}

static rks_status pack_segments(rks_darshan_reader *reader, uint64_t writes, rks_vectors *vectors,
                                head *out, rks_error *err)
{
    const rks_darshan_segment *segments;
    for (size_t count = 1; count;) {
        RKS_TRY(rks_darshan_next_segments(reader, &segments, &count, err));
        end_part(vectors, segments, count * sizeof *segments, &out->cuts[2]);
    }
    out->cuts[1] = RKS_MIN(out->cuts[0] + writes * sizeof *segments, out->cuts[2]);
    return RKS_OK;
}

static rks_status pack(rks_darshan_reader *reader, const rks_darshan_record *record,
                       rks_vectors *vectors, head *out, rks_error *err)
{
    const rks_darshan_layout *layout = rks_darshan_reader_layout(reader);
    *out = (head){record->id, record->rank, record->is_header, {size_so_far(vectors)}};
    if (layout->shape == RKS_SHAPE_HEATMAP) {
        end_part(vectors, record->write_bins, record->bin_count * CELL, &out->cuts[1]);
        end_part(vectors, record->read_bins, record->bin_count * CELL, &out->cuts[2]);
        end_part(vectors, &record->bin_seconds, CELL, &out->cuts[3]);
        return RKS_OK;
    }
    if (layout->shape == RKS_SHAPE_DXT) {
        RKS_TRY(pack_segments(reader, record->write_count, vectors, out, err));
    } else if (layout->shape == RKS_SHAPE_LUSTRE) {
        end_part(vectors, record->components, record->component_count * sizeof *record->components,
                 &out->cuts[1]);
        end_part(vectors, record->list, record->list_count * CELL, &out->cuts[2]);
    } else {
        size_t ints = record->is_header ? layout->header_ints : layout->int_count;
        size_t floats = record->is_header ? layout->header_floats : layout->float_count;
        end_part(vectors, record->ints, ints * CELL, &out->cuts[1]);
        rks_vectors_append(vectors, record->floats, floats * CELL);
        end_part(vectors, record->list, record->list_count * CELL, &out->cuts[2]);
    }
    end_part(vectors, record->host, record->host ? strlen(record->host) : 0, &out->cuts[3]);
    return RKS_OK;
}

rks_status rks_darshan_next_packed(rks_darshan_reader *reader, size_t most, rks_vectors **out,
                                   rks_error *err)
{
    rks_vectors vectors = {0};
    RKS_ARRAY(head) heads = {0};
    rks_status status = RKS_OK;
    rks_vectors_start(&vectors, "records.parts", 'B');
    while (status == RKS_OK && heads.count < most) {
        const rks_darshan_record *record;
        head next;
        status = rks_darshan_next(reader, &record, err);
        if (!record) break;
        status = pack(reader, record, &vectors, &next, err);
        if (status == RKS_OK && !rks_array_push(&heads, next)) status = rks_fail_memory(err);
    }
    rks_vectors_start(&vectors, "records.heads", 'B');
    rks_vectors_append(&vectors, heads.items, heads.count * sizeof *heads.items);
    free(heads.items);
    return rks_vectors_finish(&vectors, status, out, err);
}

rks_status rks_darshan_next_rows(rks_darshan_reader *reader, void *rows, size_t capacity,
                                 size_t *count, rks_error *err)
{
    const rks_darshan_layout *layout = rks_darshan_reader_layout(reader);
    *count = 0;
    if (!layout) return RKS_OK;
    if (layout->shape != RKS_SHAPE_COUNTERS)
        return rks_fail(err, RKS_ERR_USAGE, "%s records are not rows of counters", layout->name);
    for (char *at = rows; *count < capacity; ++*count) {
        const rks_darshan_record *record = NULL;
        RKS_TRY(rks_darshan_next(reader, &record, err));
        if (!record) break;
        at = mempcpy(at, &record->id, CELL);
        at = mempcpy(at, &record->rank, CELL);
        at = mempcpy(at, record->ints, layout->int_count * CELL);
        at = mempcpy(at, record->floats, layout->float_count * CELL);
        at = mempcpy(at, &record->file_id, CELL);
    }
    return RKS_OK;
}

rks_status rks_darshan_accumulate_rows(rks_darshan_accumulator *accumulator, const void *rows,
                                       size_t count, rks_error *err)
{
    const rks_darshan_layout *layout = rks_darshan_accumulator_layout(accumulator);
    const int64_t *row = rows;
    for (size_t i = 0; i < count; i++, row += 3 + layout->int_count + layout->float_count) {
        rks_darshan_record record = {.id = (uint64_t)row[0],
                                     .rank = row[1],
                                     .ints = row + 2,
                                     .floats = (const void *)(row + 2 + layout->int_count)};
        RKS_TRY(rks_darshan_accumulate(accumulator, &record, err));
    }
    return RKS_OK;
}
