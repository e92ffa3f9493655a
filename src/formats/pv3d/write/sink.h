/* Carries a band's rows of one section of one block to their places in the file. */
#ifndef RKS_FORMATS_PV3D_WRITE_SINK_H
#define RKS_FORMATS_PV3D_WRITE_SINK_H

#include "base/output.h"
#include "formats/pv3d/write/chunk.h"

enum { RKS_V3_PEN_BYTES = 512 << 10 };

/* Joins small writes that follow each other in the file. */
typedef struct rks_v3_column_writer {
    rks_output *output;
    uint64_t at;
    size_t size;
    uint8_t bytes[RKS_V3_PEN_BYTES];
} rks_v3_column_writer;

/* `padding` zeros, at most 8, follow the bytes. */
rks_status rks_v3_column_writer_write(rks_v3_column_writer *writer, uint64_t at, const void *bytes,
                                      size_t size, size_t padding, rks_error *err);
rks_status rks_v3_column_writer_flush(rks_v3_column_writer *writer, rks_error *err);

typedef struct rks_v3_sink {
    const rks_pv3d_section *section; /* NULL if the block lacks it */
    uint64_t base;                   /* in the file: what the columns are aligned from */
    uint64_t columns_at;             /* from `base`, before alignment */
    uint32_t end_alignment;
    uint32_t total; /* rows of all bands */
    uint32_t first; /* the row that the buffer starts with */
    uint32_t filled;
    uint32_t capacity;
    uint8_t *buffer;        /* each column with room for `capacity` rows, and slack */
    uint32_t *rank_offsets; /* the band's */
} rks_v3_sink;

/* Adds rows `first` and on of columns that have their final widths, and slack. */
rks_status rks_v3_sink_add(rks_v3_sink *sink, rks_v3_column_writer *writer,
                           const uint8_t *const *columns, size_t first, size_t count,
                           rks_error *err);
rks_status rks_v3_sink_add_row(rks_v3_sink *sink, rks_v3_column_writer *writer,
                               const uint64_t *values, rks_error *err);
rks_status rks_v3_sink_flush(rks_v3_sink *sink, rks_v3_column_writer *writer, rks_error *err);

static inline size_t rks_v3_row_size(const rks_pv3d_section *section)
{
    size_t size = 0;
    for (uint32_t c = 0; c < section->column_count; c++)
        size += section->columns[c].width;
    return size;
}

static inline size_t rks_v3_slack_size(const rks_pv3d_section *section)
{
    return (size_t)section->column_count * RKS_V3_SLACK;
}

#endif
