#include "formats/pv3d/body.h"

#include "base/file.h"
#include "formats/pv3d/narrow.h"
#include <inttypes.h>

rks_status rks_pv3d_read(const rks_pv3d_body *body, uint64_t at, void *bytes, size_t size,
                         rks_error *err)
{
    if (at > body->size || size > body->size - at)
        return rks_pv3d_fail(body, err, "it is cut short");
    return rks_file_read_at(body->fd, body->name, body->at + at, bytes, size, err);
}

rks_status rks_pv3d_read_entry(const rks_pv3d_body *body, const rks_pv3d_level *level,
                               uint64_t block, rks_pv3d_entry *entry, rks_error *err)
{
    RKS_TRY(rks_pv3d_read(body, level->directory_at + block * level->entry_size, entry,
                          sizeof *entry, err));
    uint64_t room = body->size - level->blocks_at;
    if (entry->offset > room || entry->length > room - entry->offset)
        return rks_pv3d_fail(body, err,
                             "it is cut short before block %" PRIu64 " of level %" PRIu64 " ends",
                             block, level->number);
    return RKS_OK;
}

rks_status rks_pv3d_find_block(const rks_pv3d_body *body, const rks_pv3d_level *level,
                               uint64_t index, rks_pv3d_block *block, rks_error *err)
{
    RKS_TRY(rks_pv3d_read_entry(body, level, index, &block->entry, err));
    uint64_t base = level->blocks_at + block->entry.offset;
    uint64_t offsets_size = 4 * (body->ranks + 1);
    uint32_t mask[RKS_PV3D_MOST_SECTIONS / 32] = {0};
    uint64_t at = 0;
    for (uint32_t s = 0; s < level->section_count; s++) {
        uint32_t rows = s == 0 ? block->entry.rows : 0;
        bool is_present = s > 0 && mask[(s - 1) / 32] >> (s - 1) % 32 & 1;
        if (is_present) RKS_TRY(rks_pv3d_read(body, base + at + offsets_size - 4, &rows, 4, err));
        block->parts[s] = (rks_pv3d_part){&level->sections[s], base, at, at + offsets_size, rows};
        at = rks_pv3d_section_end(level, s, body->ranks, at, rows);
        if (at > block->entry.length || (is_present && rows == 0))
            return rks_pv3d_fail(body, err,
                                 "block %" PRIu64 " of level %" PRIu64
                                 " does not have the length of its rows",
                                 index, level->number);
        size_t mask_size = s == 0 ? rks_pv3d_mask_size(level) : 0;
        if (mask_size) RKS_TRY(rks_pv3d_read(body, base + at - mask_size, mask, mask_size, err));
    }
    return RKS_OK;
}

static rks_status read_items(const rks_pv3d_body *body, uint64_t at, uint8_t width, size_t count,
                             uint64_t *values, rks_error *err)
{
    uint8_t items[RKS_PV3D_RUN * sizeof(uint32_t)];
    rks_narrow column = {.items = items, .width = width};
    for (size_t done = 0, step = 0; done < count; done += step) {
        step = RKS_MIN(count - done, sizeof items / RKS_MAX(width, 1U));
        RKS_TRY(rks_pv3d_read(body, at + done * width, items, step * width, err));
        rks_narrow_copy(values + done, sizeof *values, &column, 0, step);
    }
    return RKS_OK;
}

rks_status rks_pv3d_read_column(const rks_pv3d_body *body, const rks_pv3d_part *part,
                                uint32_t column, uint64_t first, size_t count, uint64_t *values,
                                rks_error *err)
{
    const rks_pv3d_column *columns = part->section->columns;
    uint64_t end = rks_pv3d_columns_end(part->columns_at, columns, column, part->rows);
    uint64_t at = part->base + rks_pv3d_column_at(end, &columns[column]);
    return read_items(body, at + first * columns[column].width, columns[column].width, count,
                      values, err);
}

rks_status rks_pv3d_read_offsets(const rks_pv3d_body *body, const rks_pv3d_part *part,
                                 uint64_t first, size_t count, uint64_t *values, rks_error *err)
{
    if (part->rows)
        return read_items(body, part->base + part->offsets_at + 4 * first, 4, count, values, err);
    memset(values, 0, count * sizeof *values);
    return RKS_OK;
}
