/* The layout of PV3D version 3, as the writer and the reader share it. See docs/pv3d.md. */
#ifndef RKS_FORMATS_PV3D_FORMAT_H
#define RKS_FORMATS_PV3D_FORMAT_H

#include "base/array.h"

#define RKS_PV3D_MAGIC "PV3DBIN1"
#define RKS_PV3D_TEXT_MAGIC "PV3DTXT1"

enum { RKS_PV3D_VERSION = 3, RKS_PV3D_LEVELS = 3 };

typedef struct rks_pv3d_prefix {
    char magic[8];
    uint32_t version;
    uint32_t header_size;
    uint32_t body_at;
} rks_pv3d_prefix;

/* A row of a level's directory. */
typedef struct rks_pv3d_entry {
    uint64_t offset;
    uint32_t length;
    uint32_t interval_bytes;
    uint32_t rows;
    uint32_t core_bytes;
} rks_pv3d_entry;

enum {
    RKS_PV3D_CLIPPED_LEFT = 1,
    RKS_PV3D_CLIPPED_RIGHT = 2,
    RKS_PV3D_LAST = 4,
    RKS_PV3D_NEVER_LEFT = 8,
};

/* The first columns of a block's calls. The long table has `rank` before them. */
enum {
    RKS_PV3D_STARTS,
    RKS_PV3D_ENDS,
    RKS_PV3D_REGIONS,
    RKS_PV3D_DEPTH,
    RKS_PV3D_FLAGS,
    RKS_PV3D_CORE_COLUMNS,
};

typedef enum rks_pv3d_encoding {
    RKS_PV3D_UNSIGNED,
    RKS_PV3D_SIGNED,
    RKS_PV3D_DOUBLE,
} rks_pv3d_encoding;

typedef struct rks_pv3d_column {
    const char *name;
    uint8_t width; /* in bytes; 0 for a constant column, which is not stored */
    uint8_t encoding;
    uint32_t source; /* for the writer: where the values come from */
} rks_pv3d_column;

typedef struct rks_pv3d_section {
    const char *name;
    rks_pv3d_column *columns;
    uint32_t column_count;
    uint64_t rows; /* in the whole level */
} rks_pv3d_section;

typedef struct rks_pv3d_level {
    uint64_t number;
    uint64_t quant;        /* ticks per quantum */
    uint64_t block_length; /* in quanta */
    uint64_t block_count;
    /* From the start of the body. */
    uint64_t directory_at, long_at, blocks_at;
    uint64_t entry_size;        /* of a row of the directory */
    rks_pv3d_section *sections; /* the calls with their counters, then one per kind of point */
    uint32_t section_count;
    uint32_t interval_columns; /* those of the calls that are not counters */
    rks_pv3d_section long_table;
    uint64_t first_q, last_q;
    uint64_t source_calls, dropped, duplicated;
} rks_pv3d_level;

/* The narrowest width in bytes that holds a value. */
static inline uint8_t rks_pv3d_fit(uint64_t most)
{
    return most >> 32 ? 8 : most >> 16 ? 4 : most >> 8 ? 2 : 1;
}

/* Where a column lies that follows the bytes up to `end`. */
static inline uint64_t rks_pv3d_column_at(uint64_t end, const rks_pv3d_column *column)
{
    return column->width ? (end + column->width - 1) & ~(uint64_t)(column->width - 1) : end;
}

/* Where the first `count` columns end if they follow the bytes up to `end`. */
static inline uint64_t rks_pv3d_columns_end(uint64_t end, const rks_pv3d_column *columns,
                                            uint32_t count, uint64_t rows)
{
    for (uint32_t c = 0; c < count; c++)
        end = rks_pv3d_column_at(end, &columns[c]) + columns[c].width * rows;
    return end;
}

/* The size of a block's mask of point sections. */
static inline uint64_t rks_pv3d_mask_size(const rks_pv3d_level *level)
{
    return UINT64_C(4) * ((level->section_count - 1 + 31) / 32);
}

/* Where a section of a block ends that starts at `at`. The mask counts as part of the first. */
static inline uint64_t rks_pv3d_section_end(const rks_pv3d_level *level, uint32_t section,
                                            uint64_t ranks, uint64_t at, uint64_t rows)
{
    const rks_pv3d_section *part = &level->sections[section];
    if (rows)
        at = rks_pv3d_columns_end(at + 4 * (ranks + 1), part->columns, part->column_count, rows);
    return rks_align(at, 4) + (section == 0 ? rks_pv3d_mask_size(level) : 0);
}

/* The directory row of a block with these rows of calls, without its offset and length. */
static inline rks_pv3d_entry rks_pv3d_entry_for(const rks_pv3d_level *level, uint64_t ranks,
                                                uint32_t rows)
{
    if (!rows) return (rks_pv3d_entry){0};
    const rks_pv3d_column *columns = level->sections[0].columns;
    uint64_t at = 4 * (ranks + 1);
    return (rks_pv3d_entry){
        .rows = rows,
        .core_bytes = (uint32_t)rks_pv3d_columns_end(at, columns, RKS_PV3D_CORE_COLUMNS, rows),
        .interval_bytes =
            (uint32_t)rks_pv3d_columns_end(at, columns, level->interval_columns, rows)};
}

#endif
