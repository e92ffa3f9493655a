#include "formats/pv3d/write/sink.h"

enum { LARGE_WRITE = 64 << 10 };

rks_status rks_v3_column_writer_flush(rks_v3_column_writer *writer, rks_error *err)
{
    size_t size = writer->size;
    writer->size = 0;
    return size ? rks_output_write_at(writer->output, writer->at, writer->bytes, size, err)
                : RKS_OK;
}

rks_status rks_v3_column_writer_write(rks_v3_column_writer *writer, uint64_t at, const void *bytes,
                                      size_t size, size_t padding, rks_error *err)
{
    if (size >= LARGE_WRITE) {
        RKS_TRY(rks_output_write_at(writer->output, at, bytes, size, err));
        at += size;
        size = 0;
    }
    if (size + padding == 0) return RKS_OK;
    if (at != writer->at + writer->size || writer->size + size + padding > sizeof writer->bytes) {
        RKS_TRY(rks_v3_column_writer_flush(writer, err));
        writer->at = at;
    }
    memcpy(writer->bytes + writer->size, bytes, size);
    memset(writer->bytes + writer->size + size, 0, padding);
    writer->size += size + padding;
    return RKS_OK;
}

rks_status rks_v3_sink_flush(rks_v3_sink *sink, rks_v3_column_writer *writer, rks_error *err)
{
    if (sink->filled == 0) return RKS_OK;
    const rks_pv3d_column *column = sink->section->columns;
    const rks_pv3d_column *end = column + sink->section->column_count;
    bool is_last = sink->first + sink->filled == sink->total;
    const uint8_t *bytes = sink->buffer;
    for (uint64_t at = sink->columns_at; column < end; column++) {
        uint64_t width = column->width;
        /* Whoever writes the first or last rows writes the padding beside them. */
        uint64_t start = rks_pv3d_column_at(at, column);
        if (sink->first == 0)
            RKS_TRY(rks_v3_column_writer_write(writer, sink->base + at, "", 0, start - at, err));
        at = start + width * sink->total;
        size_t padding = is_last && column == end - 1 ? rks_align(at, sink->end_alignment) - at : 0;
        RKS_TRY(rks_v3_column_writer_write(writer, sink->base + start + width * sink->first, bytes,
                                           width * sink->filled, padding, err));
        bytes += width * sink->capacity + RKS_V3_SLACK;
    }
    sink->first += sink->filled;
    sink->filled = 0;
    return RKS_OK;
}

static void copy_with_slack(uint8_t *to, const uint8_t *from, size_t size)
{
    if (size > (size_t)8 * RKS_V3_SLACK) {
        memcpy(to, from, size);
        return;
    }
    for (size_t done = 0; done < size; done += RKS_V3_SLACK)
        memcpy(to + done, from + done, RKS_V3_SLACK);
}

rks_status rks_v3_sink_add(rks_v3_sink *sink, rks_v3_column_writer *writer,
                           const uint8_t *const *columns, size_t first, size_t count,
                           rks_error *err)
{
    rks_pv3d_section section = *sink->section;
    while (count) {
        if (sink->filled == sink->capacity) RKS_TRY(rks_v3_sink_flush(sink, writer, err));
        size_t capacity = sink->capacity;
        size_t filled = sink->filled;
        size_t rows = RKS_MIN(count, capacity - filled);
        uint8_t *to = sink->buffer;
        size_t next_width = section.columns[0].width;
        for (uint32_t c = 0; c < section.column_count; c++) {
            size_t width = next_width;
            next_width = section.columns[RKS_MIN(c + 1, section.column_count - 1)].width;
            copy_with_slack(to + width * filled, columns[c] + width * first, width * rows);
            /* There are more columns in a tile than the processor can follow. */
            __builtin_prefetch(to + width * (filled + rows) + 64, 1);
            to += width * capacity + RKS_V3_SLACK;
        }
        sink->filled += (uint32_t)rows;
        first += rows;
        count -= rows;
    }
    return RKS_OK;
}

rks_status rks_v3_sink_add_row(rks_v3_sink *sink, rks_v3_column_writer *writer,
                               const uint64_t *values, rks_error *err)
{
    if (sink->filled == sink->capacity) RKS_TRY(rks_v3_sink_flush(sink, writer, err));
    uint8_t *column = sink->buffer;
    for (uint32_t c = 0; c < sink->section->column_count; c++) {
        unsigned width = sink->section->columns[c].width;
        rks_narrow_set(column, width, sink->filled, values[c]);
        column += (size_t)width * sink->capacity + RKS_V3_SLACK;
    }
    sink->filled++;
    return RKS_OK;
}
