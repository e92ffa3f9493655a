/* Which ranks the matrix spans is known only after the last pair, so pairs are held back until
 * then. If there are too many to hold, the matrix spans all ranks. */
#include "analysis/trace/matrix.h"
#include <stdlib.h>

enum { MATRIX_CELLS = 256, MOST_HELD_PAIRS = 1 << 14 };

static void add_to_cell(rks_study *study, rks_pair pair)
{
    const rks_bins *bins = &study->matrix_bins;
    size_t row = rks_bin_of(bins, pair.from);
    size_t column = rks_bin_of(bins, pair.to);
    if (row >= bins->cells || column >= bins->cells) return;
    study->matrix[row * bins->cells + column].transfers += pair.transfers;
    study->matrix[row * bins->cells + column].bytes += pair.bytes;
}

static bool make_matrix(rks_matrix_pairs *held, rks_study *study, uint32_t first, uint32_t end)
{
    study->matrix_bins = rks_bins_over(first, end - first, MATRIX_CELLS);
    size_t cells = study->matrix_bins.cells * study->matrix_bins.cells;
    study->matrix = calloc(RKS_MAX(cells, 1), sizeof *study->matrix);
    for (size_t i = 0; study->matrix && i < held->count; i++)
        add_to_cell(study, held->items[i]);
    free(held->items);
    *held = (rks_matrix_pairs){0};
    return study->matrix != NULL;
}

bool rks_matrix_add(rks_matrix_pairs *held, rks_study *study, rks_pair pair)
{
    if (study->matrix) {
        add_to_cell(study, pair);
        return true;
    }
    if (!rks_array_push(held, pair)) return false;
    return held->count < MOST_HELD_PAIRS || make_matrix(held, study, 0, study->defs->rank_count);
}

bool rks_matrix_finish(rks_matrix_pairs *held, rks_study *study)
{
    if (study->matrix) return true;
    uint32_t first, end;
    rks_scope_rank_span(&study->scope, study->defs, &first, &end);
    for (size_t i = 0; i < held->count; i++) {
        const rks_pair *pair = &held->items[i];
        first = RKS_MIN(first, RKS_MIN(pair->from, pair->to));
        end = RKS_MAX(end, RKS_MAX(pair->from, pair->to) + 1);
    }
    return make_matrix(held, study, first, RKS_MIN(end, study->defs->rank_count));
}
