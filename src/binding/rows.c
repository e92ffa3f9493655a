#include "binding/rows.h"
#include "base/pages.h"
#include "base/parallel.h"
#include <stdlib.h>
#include <string.h>

enum { CACHE_LINE = 64, HUGE_PAGE = 2 << 20, BLOCK_BYTES = 2 * HUGE_PAGE };

bool rks_rows_add(rks_row_pile *pile, size_t key, const void *rows, size_t count, size_t row_size)
{
    size_t size = count * row_size;
    if (size == 0) return true;
    if (pile->blocks.count == 0 ||
        size > pile->blocks.items[pile->blocks.count - 1].size - pile->used) {
        rks_block block = {.size = RKS_MAX(size, (size_t)BLOCK_BYTES)};
        if (!rks_array_reserve(&pile->blocks, 1) || !(block.bytes = rks_pages_alloc(block.size)))
            return false;
        pile->blocks.items[pile->blocks.count++] = block;
        pile->used = 0;
    }
    char *copy = pile->blocks.items[pile->blocks.count - 1].bytes + pile->used;
    memcpy(copy, rows, size);
    pile->used += size;
    rks_row_run run = {key, pile->runs.count, count, copy, 0};
    return rks_array_push(&pile->runs, run);
}

void rks_rows_release(rks_row_pile *pile)
{
    for (size_t at = 0; at < pile->blocks.count; at++)
        rks_pages_release(pile->blocks.items[at].bytes, pile->blocks.items[at].size);
    free(pile->blocks.items);
    free(pile->runs.items);
    *pile = (rks_row_pile){0};
}

typedef struct transposer {
    RKS_ARRAY(rks_row_run) runs;
    const rks_row_column *columns;
    size_t row_size;
    const rks_vector *vectors;
} transposer;

static size_t width_of(const rks_row_column *column)
{
    return column->format == 'I' ? sizeof(uint32_t) : sizeof(uint64_t);
}

static rks_status copy_run(void *job, size_t index, unsigned worker, rks_error *err)
{
    (void)worker, (void)err;
    const transposer *work = job;
    const rks_row_run run = work->runs.items[index];
    const uint32_t key = (uint32_t)run.key;
    for (const rks_row_column *column = work->columns; column->name; column++) {
        bool is_key = column->offset == RKS_ROW_KEY;
        const char *from = is_key ? (const char *)&key : run.rows + column->offset;
        size_t step = is_key ? 0 : work->row_size;
        char *to =
            (char *)work->vectors[column - work->columns].items + run.first * width_of(column);
        if (width_of(column) == sizeof key)
            for (size_t at = 0; at < run.count; at++)
                memcpy(to + at * sizeof key, from + at * step, sizeof key);
        else
            for (size_t at = 0; at < run.count; at++)
                memcpy(to + at * sizeof(uint64_t), from + at * step, sizeof(uint64_t));
    }
    return RKS_OK;
}

static int by_key(const void *left, const void *right)
{
    const rks_row_run *a = left;
    const rks_row_run *b = right;
    if (a->key != b->key) return a->key > b->key ? 1 : -1;
    return (a->number > b->number) - (a->number < b->number);
}

/* One block for a table is large enough for huge pages, which spares a fault for every 4 KiB. */
static bool add_vectors(const rks_row_column *columns, size_t rows, rks_vectors *vectors)
{
    size_t size = 0;
    for (const rks_row_column *column = columns; column->name; column++)
        size += rks_align(rows * width_of(column) + 1, CACHE_LINE);
    char *items =
        rks_vectors_block(vectors, size > HUGE_PAGE / 2 ? rks_align(size, HUGE_PAGE) : size);
    for (const rks_row_column *column = columns; items && column->name; column++) {
        rks_vector vector = {column->name, column->format, rows * width_of(column), items};
        if (!rks_array_push(&vectors->all, vector)) return false;
        items += rks_align(vector.size + 1, CACHE_LINE);
    }
    return items != NULL;
}

rks_status rks_rows_to_columns(rks_context *ctx, const rks_row_pile *piles, size_t pile_count,
                               const rks_row_column *columns, size_t row_size, rks_vectors *vectors,
                               rks_error *err)
{
    transposer work = {.columns = columns, .row_size = row_size};
    bool fine = rks_array_reserve(&work.runs, 1);
    for (const rks_row_pile *pile = piles; pile < piles + pile_count; pile++)
        for (size_t at = 0; at < pile->runs.count; at++)
            fine = fine && rks_array_push(&work.runs, pile->runs.items[at]);
    if (fine) qsort(work.runs.items, work.runs.count, sizeof *work.runs.items, by_key);
    size_t rows = 0;
    for (size_t at = 0; at < work.runs.count; at++) {
        work.runs.items[at].first = rows;
        rows += work.runs.items[at].count;
    }
    size_t first_vector = vectors->all.count;
    fine = fine && add_vectors(columns, rows, vectors);
    if (fine) work.vectors = vectors->all.items + first_vector;
    rks_status status =
        fine ? rks_parallel(ctx, rks_workers(ctx), work.runs.count, copy_run, &work, err)
             : rks_fail_memory(err);
    free(work.runs.items);
    return status;
}

rks_status rks_array_to_columns(rks_context *ctx, const void *rows, size_t count,
                                const rks_row_column *columns, size_t row_size,
                                rks_vectors *vectors, rks_error *err)
{
    rks_row_run run = {.count = count, .rows = rows};
    const rks_row_pile pile = {.runs = {&run, count > 0}};
    return rks_rows_to_columns(ctx, &pile, 1, columns, row_size, vectors, err);
}
