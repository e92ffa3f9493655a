/* Writes the levels in tiles: a band of ranks by as many blocks as fit a thread's buffer. */
#include "base/pages.h"
#include "base/parallel.h"
#include "base/team.h"
#include "formats/pv3d/write/rows.h"
#include <fcntl.h>
#include <stdlib.h>

enum { MOST_TILE_SINKS = 4096, LEAST_SINK_ROWS = 16, PREFETCHED_BYTES = 2048 };

/* Without blocks it is the band's part of the long table. */
struct tile {
    unsigned level;
    uint32_t band;
    uint64_t first_block, end_block;
    uint64_t row_bytes;
};

struct worker {
    rks_v3_rows rows;
    rks_v3_column_writer writer;
    rks_v3_sink sinks[MOST_TILE_SINKS];
    uint8_t *buffer;
    size_t buffer_size;
};

struct tiling {
    rks_v3_job *job;
    RKS_ARRAY(struct tile) tiles;
    rks_v3_scratch *scratches;
    struct worker **workers;
    size_t row_sizes[RKS_PV3D_LEVELS][RKS_EVENT_LIMIT];
};

static uint32_t rows_before(const rks_v3_level *level, size_t band, size_t cell)
{
    return level->band_rows[band * level->cell_count + cell];
}

static uint32_t rows_in(const rks_v3_level *level, size_t band, size_t cell)
{
    return rows_before(level, band + 1, cell) - rows_before(level, band, cell);
}

static size_t ranks_in(const rks_v3_level *level, size_t band)
{
    return level->band_starts[band + 1] - level->band_starts[band];
}

static rks_status cut_tiles(struct tiling *tiling, unsigned l, uint32_t band, rks_error *err)
{
    const rks_v3_level *level = &tiling->job->levels[l];
    uint32_t sections = level->format.section_count;
    uint64_t most = rks_v3_tile_bytes(tiling->job);
    struct tile tile = {.level = l, .band = band};
    tile.row_bytes =
        rows_in(level, band, level->cell_count - 1) * rks_v3_row_size(&level->format.long_table);
    if (tile.row_bytes && !rks_array_push(&tiling->tiles, tile)) return rks_fail_memory(err);
    tile.row_bytes = 0;
    uint64_t size = 0;
    for (; tile.end_block < level->format.block_count; tile.end_block++) {
        uint64_t row_bytes = 0;
        uint64_t offset_bytes = 0;
        for (size_t s = 0, cell = tile.end_block * sections; s < sections; s++, cell++) {
            if (level->rows[cell] == 0) continue;
            row_bytes += rows_in(level, band, cell) * tiling->row_sizes[l][s];
            offset_bytes += (ranks_in(level, band) + 1) * sizeof(uint32_t) +
                            rks_v3_slack_size(&level->format.sections[s]) + sizeof(uint64_t);
        }
        uint64_t blocks = tile.end_block - tile.first_block;
        if (blocks &&
            (size + row_bytes + offset_bytes > most || (blocks + 1) * sections > MOST_TILE_SINKS)) {
            if (size && !rks_array_push(&tiling->tiles, tile)) return rks_fail_memory(err);
            tile.first_block = tile.end_block;
            tile.row_bytes = size = 0;
        }
        tile.row_bytes += row_bytes;
        size += row_bytes + offset_bytes;
    }
    return !size || rks_array_push(&tiling->tiles, tile) ? RKS_OK : rks_fail_memory(err);
}

/* Sinks of a tile that is too large for the buffer get a share of it, and flush as they fill. */
static rks_v3_sink make_sink(const rks_v3_job *job, const struct tile *tile, size_t cell,
                             const rks_pv3d_section *section)
{
    const rks_v3_level *level = &job->levels[tile->level];
    uint64_t rows = rows_in(level, tile->band, cell);
    uint64_t capacity = rows;
    if (tile->row_bytes > rks_v3_tile_bytes(job))
        capacity = RKS_MAX(rows * rks_v3_tile_bytes(job) / tile->row_bytes, LEAST_SINK_ROWS);
    return (rks_v3_sink){.section = section,
                         .total = (uint32_t)level->rows[cell],
                         .first = rows_before(level, tile->band, cell),
                         .capacity = (uint32_t)RKS_MIN(capacity, rows)};
}

static size_t make_sinks(const rks_v3_job *job, const struct tile *tile, rks_v3_sink *sinks)
{
    const rks_v3_level *level = &job->levels[tile->level];
    const rks_pv3d_level *format = &level->format;
    uint64_t ranks = job->defs->location_count;
    if (tile->end_block == 0) {
        *sinks = make_sink(job, tile, level->cell_count - 1, &format->long_table);
        sinks->base = job->body_at + format->long_at;
        sinks->end_alignment = 8;
        return 1;
    }
    rks_v3_sink *sink = sinks;
    for (uint64_t block = tile->first_block; block < tile->end_block; block++) {
        uint64_t at = 0;
        for (uint32_t s = 0; s < job->section_count; s++, sink++) {
            size_t cell = block * job->section_count + s;
            *sink = make_sink(job, tile, cell, level->rows[cell] ? &format->sections[s] : NULL);
            sink->base = job->body_at + format->blocks_at + level->directory[block].offset;
            sink->columns_at = at + (sink->section ? 4 * (ranks + 1) : 0);
            sink->end_alignment = 4;
            at = rks_pv3d_section_end(format, s, ranks, at, sink->total);
        }
    }
    return (size_t)(sink - sinks);
}

static size_t buffer_size(const rks_v3_sink *sink, size_t ranks)
{
    if (!sink->section) return 0;
    return rks_align((ranks + 1) * sizeof(uint32_t) +
                         sink->capacity * rks_v3_row_size(sink->section) +
                         rks_v3_slack_size(sink->section),
                     8);
}

static rks_status give_buffers(const rks_v3_job *job, struct worker *self, size_t sinks,
                               size_t ranks, rks_error *err)
{
    size_t size = 0;
    for (size_t s = 0; s < sinks; s++)
        size += buffer_size(&self->sinks[s], ranks);
    if (size > self->buffer_size) {
        rks_pages_release(self->buffer, self->buffer_size);
        self->buffer_size = RKS_MAX(size, rks_v3_tile_bytes(job));
        if (!(self->buffer = rks_pages_alloc(self->buffer_size))) return rks_fail_memory(err);
    }
    uint8_t *at = self->buffer;
    for (rks_v3_sink *sink = self->sinks; sink < self->sinks + sinks; sink++) {
        if (!sink->section) continue;
        sink->rank_offsets = (void *)at;
        sink->buffer = at + (ranks + 1) * sizeof(uint32_t);
        at += buffer_size(sink, ranks);
    }
    return RKS_OK;
}

/* The sinks are those of one block. The mask lies just before its first section of points. */
static rks_status write_mask(const rks_v3_job *job, const rks_pv3d_level *format,
                             const rks_v3_sink *sinks, rks_v3_column_writer *writer, rks_error *err)
{
    uint32_t mask[(RKS_EVENT_LIMIT + 31) / 32] = {0};
    for (uint32_t s = 1; s < job->section_count; s++)
        if (sinks[s].section) mask[(s - 1) / 32] |= 1U << (s - 1) % 32;
    uint64_t size = rks_pv3d_mask_size(format);
    uint64_t end = rks_pv3d_section_end(format, 0, job->defs->location_count, 0, sinks->total);
    return rks_v3_column_writer_write(writer, sinks->base + end - size, mask, size, 0, err);
}

static rks_status finish_blocks(const rks_v3_job *job, const struct tile *tile, struct worker *self,
                                size_t sinks, rks_error *err)
{
    const rks_v3_level *level = &job->levels[tile->level];
    uint64_t all = job->defs->location_count;
    uint64_t first = job->first_rank + level->band_starts[tile->band];
    size_t ranks = ranks_in(level, tile->band);
    for (size_t s = 0; s < sinks; s++) {
        rks_v3_sink *sink = &self->sinks[s];
        if (sink->section) {
            sink->rank_offsets[ranks] = sink->total;
            RKS_TRY(rks_v3_column_writer_write(
                &self->writer, sink->base + sink->columns_at - 4 * (all + 1 - first),
                sink->rank_offsets, 4 * (ranks + (first + ranks == all)), 0, err));
            RKS_TRY(rks_v3_sink_flush(sink, &self->writer, err));
        }
        if (first == 0 && s % job->section_count == 0)
            RKS_TRY(write_mask(job, &level->format, sink, &self->writer, err));
    }
    return RKS_OK;
}

static rks_status start_worker(struct tiling *tiling, unsigned worker, rks_error *err)
{
    if (tiling->workers[worker]) return RKS_OK;
    const rks_v3_job *job = tiling->job;
    struct worker *self = tiling->workers[worker] = calloc(1, sizeof *self);
    if (!self) return rks_fail_memory(err);
    size_t columns = 1 + RKS_MOST_FIELDS;
    for (unsigned l = 0; l < job->level_count; l++)
        columns = RKS_MAX(columns, job->levels[l].format.sections[0].column_count + (size_t)1);
    self->writer.output = job->output;
    self->rows.job = job;
    self->rows.scratch = &tiling->scratches[worker];
    self->rows.writer = &self->writer;
    self->rows.sinks = self->sinks;
    self->rows.feeds = calloc(columns, sizeof *self->rows.feeds);
    self->rows.columns = calloc(columns, sizeof *self->rows.columns);
    self->rows.slots = calloc(job->counter_count + (size_t)1, sizeof *self->rows.slots);
    return self->rows.feeds && self->rows.columns && self->rows.slots ? RKS_OK
                                                                      : rks_fail_memory(err);
}

/* One section at a time, so that the columns being filled stay in the cache. */
static rks_status fill_section(const rks_v3_job *job, const struct tile *tile, struct worker *self,
                               size_t sinks, uint32_t section, rks_error *err)
{
    const rks_v3_level *level = &job->levels[tile->level];
    rks_v3_sink *present[MOST_TILE_SINKS];
    size_t present_count = 0;
    for (size_t s = section; s < sinks; s += job->section_count)
        if (self->sinks[s].section) present[present_count++] = &self->sinks[s];
    size_t ranks = ranks_in(level, tile->band);
    if (present_count == 0 || ranks == 0) return RKS_OK;
    uint32_t first = level->band_starts[tile->band];
    unsigned kind = job->section_kinds[section];
    const rks_v3_chunk *next = rks_v3_first_chunk(&self->rows, first, kind);
    for (uint32_t r = 0; r < ranks; r++) {
        const rks_v3_chunk *chunk = next;
        next = r + 1 < ranks ? rks_v3_first_chunk(&self->rows, first + r + 1, kind) : NULL;
        if (next)
            rks_v3_prefetch(job, next->place, RKS_MIN(next->size, (uint32_t)PREFETCHED_BYTES));
        for (size_t s = 0; s < present_count; s++)
            present[s]->rank_offsets[r] = present[s]->first + present[s]->filled;
        RKS_TRY(rks_check_cancel(job->ctx, err));
        if (chunk) RKS_TRY(rks_v3_block_rows(&self->rows, chunk, err));
    }
    return RKS_OK;
}

static rks_status write_tile(void *state, size_t task, unsigned worker, rks_error *err)
{
    struct tiling *tiling = state;
    const rks_v3_job *job = tiling->job;
    const struct tile *tile = &tiling->tiles.items[task];
    const rks_v3_level *level = &job->levels[tile->level];
    RKS_TRY(start_worker(tiling, worker, err));
    struct worker *self = tiling->workers[worker];
    self->rows.level_index = tile->level;
    self->rows.first_block = tile->first_block;
    self->rows.end_block = tile->end_block;
    size_t ranks = ranks_in(level, tile->band);
    size_t sinks = make_sinks(job, tile, self->sinks);
    RKS_TRY(give_buffers(job, self, sinks, ranks, err));
    for (uint32_t s = 0; tile->end_block && s < job->section_count; s++)
        RKS_TRY(fill_section(job, tile, self, sinks, s, err));
    for (uint32_t r = 0; !tile->end_block && r < ranks; r++) {
        RKS_TRY(rks_check_cancel(job->ctx, err));
        RKS_TRY(rks_v3_long_rows(&self->rows, level->band_starts[tile->band] + r, err));
    }
    RKS_TRY(tile->end_block ? finish_blocks(job, tile, self, sinks, err)
                            : rks_v3_sink_flush(self->sinks, &self->writer, err));
    rks_progress_add(job->ctx, tile->row_bytes);
    return rks_v3_column_writer_flush(&self->writer, err);
}

/* Padding and the masks of empty blocks are zeros that no tile writes, so the last byte is set
 * first: what lies unwritten before it reads as zeros. */
static rks_status write_directories(rks_v3_job *job, rks_error *err)
{
    if (rks_team_rank(job->ctx) != 0) return RKS_OK;
    /* Only a hint: writes into reserved space hold the file's lock for less long. */
    (void)fallocate(rks_output_fd(job->output), 0, 0, (off_t)(job->body_at + job->body_size));
    RKS_TRY(rks_output_write_at(job->output, job->body_at + job->body_size - 1, "", 1, err));
    for (const rks_v3_level *level = job->levels; level < job->levels + job->level_count; level++)
        RKS_TRY(rks_output_write_at(job->output, job->body_at + level->format.directory_at,
                                    level->directory,
                                    level->format.block_count * sizeof *level->directory, err));
    return RKS_OK;
}

static rks_status write_tiles(struct tiling *tiling, rks_error *err)
{
    rks_v3_job *job = tiling->job;
    RKS_TRY(write_directories(job, err));
    RKS_TRY(rks_team_barrier(job->ctx, err));
    for (unsigned l = 0; job->rank_count && l < job->level_count; l++) {
        for (uint32_t s = 0; s < job->section_count; s++)
            tiling->row_sizes[l][s] = rks_v3_row_size(&job->levels[l].format.sections[s]);
        for (uint32_t band = 0; band < job->levels[l].band_count; band++)
            RKS_TRY(cut_tiles(tiling, l, band, err));
    }
    uint64_t total = 0;
    for (size_t t = 0; t < tiling->tiles.count; t++)
        total += tiling->tiles.items[t].row_bytes;
    rks_progress_begin(job->ctx, "Writing blocks", total);
    RKS_TRY(
        rks_parallel(job->ctx, job->budget.threads, tiling->tiles.count, write_tile, tiling, err));
    return rks_team_barrier(job->ctx, err);
}

rks_status rks_v3_write_levels(rks_v3_job *job, rks_error *err)
{
    struct tiling tiling = {.job = job,
                            .scratches = rks_v3_scratches(job),
                            .workers = calloc(job->budget.threads, sizeof(struct worker *))};
    rks_status st =
        tiling.scratches && tiling.workers ? write_tiles(&tiling, err) : rks_fail_memory(err);
    for (unsigned w = 0; tiling.workers && w < job->budget.threads; w++) {
        struct worker *worker = tiling.workers[w];
        if (!worker) continue;
        rks_pages_release(worker->buffer, worker->buffer_size);
        free(worker->rows.feeds);
        free(worker->rows.columns);
        free(worker->rows.staged.items);
        free(worker->rows.slots);
        free(worker->rows.crossing.items);
        free(worker);
    }
    free(tiling.workers);
    free(tiling.scratches);
    free(tiling.tiles.items);
    return st;
}
