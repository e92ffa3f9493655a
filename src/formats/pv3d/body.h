/* Finds and reads the columns of a version 3 body. Nothing that the file says is trusted. */
#ifndef RKS_FORMATS_PV3D_BODY_H
#define RKS_FORMATS_PV3D_BODY_H

#include "base/error.h"
#include "formats/pv3d/format.h"

enum { RKS_PV3D_MOST_SECTIONS = 256, RKS_PV3D_RUN = 4096 };

typedef struct rks_pv3d_body {
    int fd;
    const char *name;
    uint64_t at; /* in the file */
    uint64_t size;
    uint64_t ranks;
} rks_pv3d_body;

/* Where a section of a block, or the long table, lies in the body. */
typedef struct rks_pv3d_part {
    const rks_pv3d_section *section;
    uint64_t base;       /* what the columns are aligned from */
    uint64_t offsets_at; /* from `base`: rank_offsets, if a block has rows here */
    uint64_t columns_at; /* from `base`, before alignment */
    uint64_t rows;
} rks_pv3d_part;

typedef struct rks_pv3d_block {
    rks_pv3d_entry entry;
    rks_pv3d_part parts[RKS_PV3D_MOST_SECTIONS];
} rks_pv3d_block;

rks_status rks_pv3d_read(const rks_pv3d_body *body, uint64_t at, void *bytes, size_t size,
                         rks_error *err);
rks_status rks_pv3d_read_entry(const rks_pv3d_body *body, const rks_pv3d_level *level,
                               uint64_t block, rks_pv3d_entry *entry, rks_error *err);
rks_status rks_pv3d_find_block(const rks_pv3d_body *body, const rks_pv3d_level *level,
                               uint64_t index, rks_pv3d_block *block, rks_error *err);

static inline rks_pv3d_part rks_pv3d_long_part(const rks_pv3d_level *level)
{
    return (rks_pv3d_part){
        .section = &level->long_table, .base = level->long_at, .rows = level->long_table.rows};
}

/* These read `count` values from number `first` on. */
rks_status rks_pv3d_read_column(const rks_pv3d_body *body, const rks_pv3d_part *part,
                                uint32_t column, uint64_t first, size_t count, uint64_t *values,
                                rks_error *err);
rks_status rks_pv3d_read_offsets(const rks_pv3d_body *body, const rks_pv3d_part *part,
                                 uint64_t first, size_t count, uint64_t *values, rks_error *err);

/* Fails with RKS_ERR_FORMAT, naming the file and what to do. */
#define rks_pv3d_fail(body, err, format, ...)                                                      \
    rks_fail(err, RKS_ERR_FORMAT,                                                                  \
             "%s: the PV3D file is damaged: " format "; copy or convert it again",                 \
             (body)->name __VA_OPT__(, ) __VA_ARGS__)

#endif
