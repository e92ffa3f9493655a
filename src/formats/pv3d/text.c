#include "formats/pv3d/text.h"

#include <inttypes.h>

/* Stands for a part's rank_offsets among its columns. */
static const uint32_t OFFSETS = UINT32_MAX;

static void print_values(rks_printer *out, const uint64_t *values, size_t count, bool starts_line)
{
    char *at = rks_printer_room(out, count * RKS_INTEGER_ROOM);
    for (size_t i = 0; i < count; i++) {
        *at = ' ';
        at = rks_write_u64(at + (i > 0 || !starts_line), values[i]);
    }
    out->at = at;
}

static rks_status print_column(const rks_pv3d_body *body, const rks_pv3d_part *part,
                               uint32_t column, rks_printer *out, rks_error *err)
{
    uint64_t values[RKS_PV3D_RUN];
    uint64_t total = column == OFFSETS ? body->ranks + 1 : part->rows;
    for (uint64_t first = 0; first < total; first += RKS_PV3D_RUN) {
        size_t count = RKS_MIN(total - first, (uint64_t)RKS_PV3D_RUN);
        RKS_TRY(column == OFFSETS
                    ? rks_pv3d_read_offsets(body, part, first, count, values, err)
                    : rks_pv3d_read_column(body, part, column, first, count, values, err));
        print_values(out, values, count, first == 0);
    }
    rks_print(out, "\n");
    return rks_printer_check(out, err);
}

static rks_status print_columns(const rks_pv3d_body *body, const rks_pv3d_part *part,
                                rks_printer *out, rks_error *err)
{
    for (uint32_t c = 0; c < part->section->column_count; c++)
        if (part->section->columns[c].width) RKS_TRY(print_column(body, part, c, out, err));
    return RKS_OK;
}

static rks_status print_directory(const rks_pv3d_body *body, const rks_pv3d_level *level,
                                  rks_printer *out, rks_error *err)
{
    enum { FIELDS = 5 };
    for (size_t field = 0; field < FIELDS; field++) {
        for (uint64_t block = 0; block < level->block_count; block++) {
            rks_pv3d_entry entry;
            RKS_TRY(rks_pv3d_read_entry(body, level, block, &entry, err));
            const uint64_t fields[FIELDS] = {entry.offset, entry.length, entry.interval_bytes,
                                             entry.rows, entry.core_bytes};
            print_values(out, &fields[field], 1, block == 0);
        }
        rks_print(out, "\n");
    }
    return RKS_OK;
}

rks_status rks_pv3d_print_level(rks_context *ctx, const rks_pv3d_body *body,
                                const rks_pv3d_level *level, rks_printer *out, rks_error *err)
{
    rks_printf(out, "# level %" PRIu64 "\n# directory\n", level->number);
    RKS_TRY(print_directory(body, level, out, err));
    rks_print(out, "# long_intervals\n");
    rks_pv3d_part table = rks_pv3d_long_part(level);
    RKS_TRY(print_columns(body, &table, out, err));
    for (uint64_t index = 0; index < level->block_count; index++) {
        rks_pv3d_block block;
        RKS_TRY(rks_check_cancel(ctx, err));
        RKS_TRY(rks_pv3d_find_block(body, level, index, &block, err));
        rks_printf(out, "# block %" PRIu64 "\n", index);
        for (uint32_t s = 0; s < level->section_count; s++) {
            if (s > 0) rks_printf(out, "# event %s\n", level->sections[s].name);
            RKS_TRY(print_column(body, &block.parts[s], OFFSETS, out, err));
            RKS_TRY(print_columns(body, &block.parts[s], out, err));
        }
        rks_progress_add(ctx, 1);
    }
    return RKS_OK;
}
