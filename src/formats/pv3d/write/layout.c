/* Gives each level, block and band its place in the body. */
#include "base/team_scan.h"
#include "formats/pv3d/write/job.h"
#include <stdlib.h>

/* Turns each band's rows into the rows before it, in all processes. */
static rks_status place_bands(rks_v3_job *job, rks_v3_level *level, rks_error *err)
{
    size_t cells = level->cell_count;
    uint64_t *before = calloc(cells, sizeof *before);
    level->rows = calloc(cells, sizeof *level->rows);
    if (!before || !level->rows) {
        free(before);
        return rks_fail_memory(err);
    }
    for (size_t band = 0; band < level->band_count; band++)
        for (size_t cell = 0; cell < cells; cell++)
            /* Most pages of a sparse level then stay untouched. */
            if (level->band_rows[band * cells + cell])
                level->rows[cell] += level->band_rows[band * cells + cell];
    rks_status st = rks_team_scan(job->ctx, level->rows, before, cells, err);
    for (size_t band = 0; st == RKS_OK && band <= level->band_count; band++) {
        for (size_t cell = 0; cell < cells; cell++) {
            if (level->rows[cell] == 0) continue;
            _Atomic uint32_t *rows = &level->band_rows[band * cells + cell];
            uint32_t own = *rows;
            atomic_store_explicit(rows, (uint32_t)before[cell], memory_order_relaxed);
            before[cell] += own;
        }
    }
    free(before);
    return st;
}

static rks_status too_large(const rks_v3_job *job, const rks_pv3d_level *level, rks_error *err)
{
    return rks_fail(err, RKS_ERR_LIMIT,
                    "%s: a block of level %u would pass the format's 4 GiB; choose shorter blocks "
                    "with --time-block-length auto, or leave out events",
                    rks_trace_name(job->trace), (unsigned)level->number);
}

static rks_status place_blocks(rks_v3_job *job, rks_v3_level *level, rks_error *err)
{
    rks_pv3d_level *format = &level->format;
    uint64_t ranks = job->defs->location_count;
    const uint64_t *spare = level->rows + format->block_count * job->section_count;
    bool uses_spare = false;
    for (uint32_t s = 0; s < job->section_count; s++)
        uses_spare |= spare[s] > 0;
    format->block_count += uses_spare;
    level->directory = calloc(format->block_count, sizeof *level->directory);
    if (!level->directory) return rks_fail_memory(err);

    uint64_t offset = 0;
    for (uint64_t block = 0; block < format->block_count; block++) {
        const uint64_t *rows = level->rows + block * job->section_count;
        uint64_t length = 0;
        for (uint32_t s = 0; s < job->section_count; s++) {
            length = rks_pv3d_section_end(format, s, ranks, length, rows[s]);
            format->sections[s].rows += rows[s];
        }
        if (length > UINT32_MAX) return too_large(job, format, err);
        level->directory[block] = rks_pv3d_entry_for(format, ranks, (uint32_t)rows[0]);
        level->directory[block].offset = offset;
        level->directory[block].length = (uint32_t)length;
        offset += length;
    }
    rks_pv3d_section *table = &format->long_table;
    table->rows = level->rows[level->cell_count - 1];
    /* The bands count in 32 bits. If one of them wrapped, rows are missing. */
    uint64_t expected = format->source_calls - format->dropped + format->duplicated;
    uint64_t points = 0;
    for (uint32_t s = 1; s < job->section_count; s++)
        points += format->sections[s].rows;
    if (table->rows > UINT32_MAX || format->sections[0].rows + table->rows != expected ||
        points != job->points)
        return too_large(job, format, err);

    format->directory_at = rks_align(job->body_size, 8);
    format->entry_size = sizeof *level->directory;
    format->long_at = format->directory_at + format->block_count * sizeof *level->directory;
    format->blocks_at = rks_align(
        rks_pv3d_columns_end(format->long_at, table->columns, table->column_count, table->rows), 8);
    job->body_size = format->blocks_at + offset;
    return RKS_OK;
}

rks_status rks_v3_lay_out(rks_v3_job *job, rks_error *err)
{
    for (unsigned l = 0; l < job->level_count; l++) {
        RKS_TRY(place_bands(job, &job->levels[l], err));
        RKS_TRY(place_blocks(job, &job->levels[l], err));
    }
    return RKS_OK;
}
