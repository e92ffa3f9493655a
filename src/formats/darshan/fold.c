#include "formats/darshan/fold.h"

#include "base/array.h"
#include <string.h>

enum { TOP = 4, WIDEST_VALUE = 11 };

void rks_darshan_fold_begin(rks_darshan_fold *fold, rks_darshan_module module,
                            rks_darshan_folding folding)
{
    *fold = (rks_darshan_fold){.layout = &rks_darshan_layouts[module], .folding = folding};
}

static int64_t fold_int(const rks_darshan_fold *fold, rks_darshan_rule rule, int64_t total,
                        int64_t value)
{
    switch (rule) {
    case RKS_RULE_SUM: return rks_darshan_add(total, value);
    case RKS_RULE_FLOOR: return RKS_MAX(rks_darshan_add(total, value), -1);
    case RKS_RULE_FIRST: return fold->count ? total : value;
    case RKS_RULE_LAST: return value;
    case RKS_RULE_MAX: return RKS_MAX(total, value);
    case RKS_RULE_ANY: return total > 0 || value > 0;
    case RKS_RULE_UNKNOWN: return -1;
    case RKS_RULE_ZERO: return fold->folding == RKS_FOLD_SHARED ? rks_darshan_add(total, value) : 0;
    default: return total;
    }
}

static double fold_float(const rks_darshan_fold *fold, rks_darshan_rule rule, double total,
                         double value)
{
    switch (rule) {
    case RKS_RULE_SUM: return total + value;
    case RKS_RULE_FIRST: return fold->count ? total : value;
    case RKS_RULE_MAX: return value > total ? value : total;
    case RKS_RULE_EARLIEST: return value > 0 && (total == 0 || value < total) ? value : total;
    case RKS_RULE_UNKNOWN: return -1;
    default: return total;
    }
}

/* A top-four table: four values of `width` cells each, then their four counts. */
typedef struct top_table {
    int64_t *values, *counts;
    size_t width;
} top_table;

/* False if the value ranks after all four. */
static bool insert_top(top_table table, const int64_t *value, int64_t count)
{
    size_t place = 0;
    while (place < TOP &&
           (table.counts[place] > count ||
            (table.counts[place] == count && table.values[place * table.width] > value[0])))
        place++;
    if (place == TOP) return false;
    int64_t *slot = table.values + place * table.width;
    memmove(slot + table.width, slot, (TOP - 1 - place) * table.width * sizeof *slot);
    memmove(table.counts + place + 1, table.counts + place, (TOP - 1 - place) * sizeof *slot);
    memcpy(slot, value, table.width * sizeof *slot);
    table.counts[place] = count;
    return true;
}

static void sort_top(top_table table)
{
    int64_t old[TOP * WIDEST_VALUE + TOP];
    size_t size = (TOP * table.width + TOP) * sizeof *old;
    memcpy(old, table.values, size);
    memset(table.values, 0, size);
    for (size_t i = 0; i < TOP; i++)
        insert_top(table, old + i * table.width, old[TOP * table.width + i]);
}

static void fold_top(rks_darshan_fold *fold, const rks_darshan_record *record, int at)
{
    if (at < 0) return;
    size_t width = (size_t)fold->layout->roles->top_width;
    top_table table = {fold->ints + at, fold->ints + at + TOP * width, width};
    const int64_t *values = record->ints + at;
    const int64_t *counts = values + TOP * width;
    bool exact = fold->folding == RKS_FOLD_SHARED;
    if (values[0] == 0 && fold->layout == &rks_darshan_layouts[RKS_DARSHAN_MPIIO]) return;

    bool listed[TOP] = {false};
    for (size_t i = 0; i < TOP; i++) {
        for (size_t slot = 0; slot < TOP; slot++) {
            if (table.values[slot * width] != values[i * width] ||
                memcmp(table.values + slot * width, values + i * width, width * sizeof *values) !=
                    0)
                continue;
            table.counts[slot] = rks_darshan_add(table.counts[slot], counts[i]);
            listed[i] = true;
        }
    }
    if (exact) sort_top(table);
    for (size_t i = 0; i < TOP; i++) {
        if (listed[i]) continue;
        bool placed = values[i * width] != 0 && insert_top(table, values + i * width, counts[i]);
        if (!placed && !exact) break;
    }
}

/* `side` is 0 for the fastest rank and 1 for the slowest. */
static void fold_extreme(rks_darshan_fold *fold, const rks_darshan_record *record, int side,
                         int64_t bytes, double time)
{
    int rank_at = fold->layout->roles->fastest_rank + 2 * side;
    int time_at = fold->layout->roles->fastest_time + side;
    int64_t rank = record->rank;
    if (fold->ids_differ) {
        rank = bytes = -1;
        time = 0;
    } else if (rank == -1) {
        rank = record->ints[rank_at];
        bytes = record->ints[rank_at + 1];
        time = record->floats[time_at];
    }
    if (fold->count == 0 || fold->ids_differ ||
        (side ? time > fold->floats[time_at] : time < fold->floats[time_at])) {
        fold->ints[rank_at] = rank;
        fold->ints[rank_at + 1] = bytes;
        fold->floats[time_at] = time;
    }
}

/* Welford's update, which stays exact where the values are large and alike. */
static void fold_variance(rks_darshan_fold *fold, int which, double value)
{
    double count = (double)(fold->count + 1);
    double before = value - fold->mean[which];
    fold->mean[which] += before / count;
    fold->squares[which] += before * (value - fold->mean[which]);
    fold->floats[fold->layout->roles->variance + which] = fold->squares[which] / count;
}

static void fold_linked(rks_darshan_fold *fold, const rks_darshan_record *record)
{
    const rks_darshan_roles *roles = fold->layout->roles;
    int64_t bytes =
        rks_darshan_add(record->ints[roles->bytes_read], record->ints[roles->bytes_written]);
    double time = record->floats[roles->read_time] + record->floats[roles->write_time] +
                  record->floats[roles->meta_time];
    for (int side = 0; side < 2; side++) {
        if (roles->max_time >= 0 &&
            record->floats[roles->max_time + side] > fold->floats[roles->max_time + side])
            fold->ints[roles->max_time_size + side] = record->ints[roles->max_time_size + side];
        fold_extreme(fold, record, side, bytes, time);
    }
    fold_top(fold, record, roles->top_accesses);
    fold_top(fold, record, roles->top_strides);
    if (roles->variance >= 0 && fold->folding == RKS_FOLD_SHARED) {
        fold_variance(fold, 0, time);
        fold_variance(fold, 1, (double)bytes);
    }
}

void rks_darshan_fold_add(rks_darshan_fold *fold, const rks_darshan_record *record)
{
    const rks_darshan_layout *layout = fold->layout;
    if (fold->count == 0) {
        fold->identity = *record;
        fold->identity.list = NULL;
        fold->identity.list_count = 0;
    }
    fold->ids_differ |= record->id != fold->identity.id;
    if (fold->ids_differ) fold->identity.id = 0;
    if (record->rank != fold->identity.rank || fold->folding == RKS_FOLD_SHARED)
        fold->identity.rank = -1;

    if (layout->roles) fold_linked(fold, record);
    for (size_t i = 0; i < layout->int_count; i++)
        fold->ints[i] = fold_int(fold, layout->ints[i].rule, fold->ints[i], record->ints[i]);
    for (size_t i = 0; i < layout->float_count; i++)
        fold->floats[i] =
            fold_float(fold, layout->floats[i].rule, fold->floats[i], record->floats[i]);
    fold->count++;
}

rks_darshan_record rks_darshan_fold_result(const rks_darshan_fold *fold)
{
    rks_darshan_record record = fold->identity;
    record.ints = fold->ints;
    record.floats = fold->floats;
    return record;
}
