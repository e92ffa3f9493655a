#include "formats/pv3d/ext/painter.h"

#include "base/clones.h"
#include <stdlib.h>

enum {
    MOST_CELLS = RKS_EXT_STRIPE_ROWS * RKS_EXT_TILE_CELLS,

    HALF_CELLS = RKS_EXT_TILE_CELLS / 2,
};

/* A span may reach the very end, and it touches the cell after that too. */
static const size_t PLANE_WORDS = RKS_EXT_TILE_CELLS + 2;
#define ROW_WORDS (RKS_EXT_PLANES * PLANE_WORDS)

rks_status rks_ext_painter_begin(rks_ext_painter *painter, const rks_ext_entry *entry,
                                 rks_error *err)
{
    painter->box = entry->box;
    painter->row_shift = (uint8_t)(entry->level >> 8);
    painter->time_shift = (uint8_t)entry->level;
    painter->cell_rows = ((entry->box.count - 1) >> painter->row_shift) + 1;
    if (painter->changes) return RKS_OK;
    painter->changes = calloc((size_t)RKS_EXT_STRIPE_ROWS * ROW_WORDS, sizeof(uint64_t));
    painter->cells = malloc(sizeof(uint64_t) * RKS_EXT_PLANES * MOST_CELLS);
    painter->numbers = malloc(sizeof(uint64_t) * 3 * MOST_CELLS);
    return painter->changes && painter->cells && painter->numbers ? RKS_OK : rks_fail_memory(err);
}

void rks_ext_painter_release(rks_ext_painter *painter)
{
    free(painter->changes);
    free(painter->cells);
    free(painter->numbers);
    free(painter->stack.items);
    rks_ext_tile_release(&painter->tile);
    rks_ext_table_release(&painter->table);
}

static bool uses_plane(const rks_ext_painter *painter, size_t plane)
{
    return plane != RKS_GROUP_COMPUTE && (painter->planes >> plane & 1);
}

static uint64_t idle_ticks(const rks_ext_painter *painter, size_t cell_row)
{
    uint64_t rows = RKS_MIN(UINT64_C(1) << painter->row_shift,
                            painter->box.count - (cell_row << painter->row_shift));
    return rows << painter->time_shift;
}

static rks_status load(rks_ext_painter *painter, const rks_ext_entry *entry, rks_error *err)
{
    return rks_ext_tile_load(&painter->tile, rks_output_fd(painter->output),
                             rks_output_name(painter->output), entry->offset, entry->size, err);
}

/* Adds, or with a `sign` of -1 takes away, the time from `begin` to `end`. A plane holds
 * differences between neighbouring cells, so that a span costs the same however many cells it
 * covers. */
static inline void note_span(uint64_t *plane, int64_t begin, int64_t end, uint64_t sign,
                             unsigned shift)
{
    uint64_t first = (uint64_t)(begin >> shift);
    if (first == (uint64_t)(end >> shift) && first < RKS_EXT_TILE_CELLS) {
        plane[first] += sign * (uint64_t)(end - begin);
        plane[first + 1] -= sign * (uint64_t)(end - begin);
        return;
    }
    const int64_t edges[] = {begin, end};
    for (size_t i = 0; i < 2; i++, sign = 0 - sign) {
        uint64_t time =
            (uint64_t)RKS_MIN(RKS_MAX(edges[i], 0), (int64_t)RKS_EXT_TILE_CELLS << shift);
        uint64_t cell = time >> shift;
        plane[cell] += sign * (((cell + 1) << shift) - time);
        plane[cell + 1] += sign * (time - (cell << shift));
    }
}

static void accumulate(uint64_t *sums, const uint64_t *changes, size_t count, uint64_t start)
{
    for (size_t i = 0; i < count; i++)
        sums[i] = start += changes[i];
}

/* The tile is our own and has passed its checksum, so its values are taken on trust. */
RKS_CLONED rks_status rks_ext_paint_calls(rks_ext_painter *painter, const rks_ext_entry *calls,
                                          rks_error *err)
{
    RKS_TRY(load(painter, calls, err));
    rks_ext_values depths = rks_ext_find(&painter->tile, "depth");
    rks_ext_values open = rks_ext_find(&painter->tile, "open");
    rks_ext_values counts = rks_ext_find(&painter->tile, "count");
    const uint8_t *times = rks_ext_find(&painter->tile, "time").at;
    const uint8_t *steps = rks_ext_find(&painter->tile, "step").at;
    if (!rks_array_reserve(&painter->stack, open.left + calls->weight + 2))
        return rks_fail_memory(err);
    const uint8_t *plane_of_step = painter->plane_of_step;
    const unsigned shift = painter->time_shift;
    const int64_t begin = (int64_t)(calls->box.begin - painter->box.begin);
    const int64_t end = begin + (int64_t)calls->box.length;

    for (uint32_t i = 0; i < calls->box.count; i++) {
        size_t cell_row = (calls->box.first + i - painter->box.first) >> painter->row_shift;
        uint64_t *planes = painter->changes + cell_row * ROW_WORDS;
        uint8_t *top = painter->stack.items;
        *top = RKS_EXT_IDLE;
        for (uint64_t depth = rks_ext_next(&depths); depth > 0; depth--)
            *++top = plane_of_step[rks_ext_next(&open) + 1];
        int64_t time = begin;
        note_span(planes + RKS_EXT_IDLE * PLANE_WORDS, begin, end, UINT64_MAX, shift);
        for (uint64_t count = rks_ext_next(&counts); count > 0; count--) {
            int64_t before = time;
            time += (int64_t)rks_varint_take(&times);
            if (*top != RKS_GROUP_COMPUTE)
                note_span(planes + *top * PLANE_WORDS, before, time, 1, shift);
            uint64_t entered = rks_varint_take_small(&steps) / 2;
            top[1] = plane_of_step[entered];
            top += entered ? 1 : -1;
        }
        if (*top != RKS_GROUP_COMPUTE) note_span(planes + *top * PLANE_WORDS, time, end, 1, shift);
    }
    return RKS_OK;
}

void rks_ext_painter_sum(rks_ext_painter *painter)
{
    for (size_t row = 0; row < painter->cell_rows; row++) {
        for (size_t plane = 0; plane < RKS_EXT_PLANES; plane++) {
            if (!uses_plane(painter, plane)) continue;
            uint64_t *changes = painter->changes + row * ROW_WORDS + plane * PLANE_WORDS;
            accumulate(painter->cells + plane * MOST_CELLS + row * RKS_EXT_TILE_CELLS, changes,
                       RKS_EXT_TILE_CELLS, plane == RKS_EXT_IDLE ? idle_ticks(painter, row) : 0);
            memset(changes, 0, PLANE_WORDS * sizeof *changes);
        }
    }
}

/* Gives each cell the number of its run. Returns the number of runs. */
static size_t number_runs(const rks_ext_tile *tile, size_t cells, uint64_t *run_of_cell,
                          uint64_t *scratch)
{
    rks_ext_values repeats = rks_ext_find(tile, "repeat");
    size_t runs = repeats.left;
    rks_ext_next_many(&repeats, scratch, runs);
    memset(run_of_cell, 0, (cells + 1) * sizeof *run_of_cell);
    for (size_t run = 0, cell = 0; run < runs; run++)
        run_of_cell[cell += scratch[run] + 1] = 1;
    accumulate(run_of_cell, run_of_cell, cells, 0);
    return runs;
}

rks_status rks_ext_paint_half(rks_ext_painter *painter, unsigned half, const rks_ext_entry *finer,
                              rks_error *err)
{
    uint64_t *values = painter->numbers;
    uint64_t *run_of_cell = painter->numbers + MOST_CELLS;
    size_t runs = 0;
    if (finer) {
        RKS_TRY(load(painter, finer, err));
        runs = number_runs(&painter->tile, painter->cell_rows * RKS_EXT_TILE_CELLS, run_of_cell,
                           values);
    }
    for (size_t plane = 0; plane < RKS_EXT_PLANES; plane++) {
        if (!uses_plane(painter, plane)) continue;
        rks_ext_values column = {0};
        if (finer) column = rks_ext_find(&painter->tile, rks_ext_plane_names[plane]);
        bool is_present = column.left > 0;
        if (is_present) rks_ext_next_many(&column, values, runs);
        for (size_t row = 0; row < painter->cell_rows; row++) {
            uint64_t *cells = painter->cells + plane * MOST_CELLS + row * RKS_EXT_TILE_CELLS +
                              (size_t)half * HALF_CELLS;
            const uint64_t *pairs = run_of_cell + row * RKS_EXT_TILE_CELLS;
            uint64_t blank = !finer && plane == RKS_EXT_IDLE ? idle_ticks(painter, row) : 0;
            for (size_t i = 0; i < HALF_CELLS; i++)
                cells[i] = is_present ? values[pairs[2 * i]] + values[pairs[2 * i + 1]] : blank;
        }
    }
    return RKS_OK;
}

void rks_ext_painter_end(rks_ext_painter *painter)
{
    uint64_t *planes[RKS_EXT_PLANES];
    for (size_t plane = 0; plane < RKS_EXT_PLANES; plane++)
        planes[plane] = uses_plane(painter, plane) ? painter->cells + plane * MOST_CELLS : NULL;
    rks_ext_add_cells(&painter->table, painter->time_shift, planes,
                      painter->cell_rows * RKS_EXT_TILE_CELLS, painter->numbers);
}
