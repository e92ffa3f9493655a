#include "formats/pv3d/ext/series.h"

#include <stdlib.h>

enum { COARSEST_BITS = 9, LEVEL_BITS = 3, SAMPLES_PER_BUCKET = 8, TILE_ENTRIES = 2048 };

static const rks_ext_heading headings[] = {
    {"counter", RKS_EXT_UNSIGNED}, {"time", RKS_EXT_UNSIGNED}, {"last", RKS_EXT_DOUBLE},
    {"least", RKS_EXT_DOUBLE},     {"most", RKS_EXT_DOUBLE},   {0},
};

rks_status rks_ext_series_begin(rks_ext_series *series, const rks_ext_plan *plan, uint32_t row,
                                rks_error *err)
{
    series->row = row;
    series->level_count = 0;
    int shift = (int)rks_bit_length(plan->end) - COARSEST_BITS;
    for (; shift >= 0 && series->level_count < RKS_EXT_SERIES_LEVELS; shift -= LEVEL_BITS) {
        if (plan->end >> shift > plan->row_sizes[row].samples / SAMPLES_PER_BUCKET) break;
        rks_ext_series_level *level = &series->levels[series->level_count++];
        level->shift = (unsigned)shift;
        level->sheet.headings = headings;
        if (level->readings) continue;
        size_t counters = (size_t)plan->defs->metric_member_count + 1;
        level->readings = calloc(counters, sizeof *level->readings);
        if (!level->readings || !rks_array_reserve(&level->counters, counters))
            return rks_fail_memory(err);
    }
    return RKS_OK;
}

static void take_reading(rks_ext_series_level *level, uint32_t counter, rks_ext_reading reading)
{
    rks_ext_reading *held = &level->readings[counter];
    if (held->is_set) {
        reading.least = RKS_MIN(held->least, reading.least);
        reading.most = RKS_MAX(held->most, reading.most);
    } else {
        level->counters.items[level->counters.count++] = counter;
    }
    level->bucket = reading.time >> level->shift;
    *held = reading;
}

/* Writes the open bucket's entries, and passes them on to the next coarser level. */
static rks_status close_bucket(rks_ext_series *series, unsigned index, bool is_last,
                               rks_ext_outlet *out, rks_error *err)
{
    rks_ext_series_level *level = &series->levels[index];
    if (level->counters.count == 0) return RKS_OK;
    if (level->sheet.columns[0].count == 0) level->begin = level->bucket << level->shift;
    for (size_t i = 0; i < level->counters.count; i++) {
        uint32_t counter = level->counters.items[i];
        rks_ext_reading *held = &level->readings[counter];
        rks_ext_cell record[] = {{counter},
                                 {held->time},
                                 {.real = held->last},
                                 {.real = held->least},
                                 {.real = held->most}};
        rks_ext_sheet_put(&level->sheet, record);
        if (index > 0) take_reading(level - 1, counter, *held);
        held->is_set = false;
    }
    level->counters.count = 0;
    if (!is_last && level->sheet.columns[0].count < TILE_ENTRIES) return RKS_OK;
    rks_ext_add_sheet(&out->table, &level->sheet);
    uint64_t end = (level->bucket + 1) << level->shift;
    rks_ext_entry entry = {.box = {level->begin, end - level->begin, series->row, 1},
                           .level = rks_ext_level(RKS_EXT_SERIES, 0, level->shift),
                           .order = (uint64_t)series->row << 32 | level->bucket};
    return rks_ext_sink_put(out->sink, &out->table, entry, err);
}

rks_status rks_ext_series_add(rks_ext_series *series, uint32_t counter, uint64_t time, double value,
                              rks_ext_outlet *out, rks_error *err)
{
    for (unsigned index = series->level_count; index-- > 0;) {
        if (time >> series->levels[index].shift == series->levels[index].bucket) break;
        RKS_TRY(close_bucket(series, index, false, out, err));
    }
    take_reading(&series->levels[series->level_count - 1], counter,
                 (rks_ext_reading){time, value, value, value, true});
    return RKS_OK;
}

rks_status rks_ext_series_end(rks_ext_series *series, rks_ext_outlet *out, rks_error *err)
{
    for (unsigned index = series->level_count; index-- > 0;)
        RKS_TRY(close_bucket(series, index, true, out, err));
    return RKS_OK;
}

void rks_ext_series_release(rks_ext_series *series)
{
    for (size_t i = 0; i < RKS_EXT_SERIES_LEVELS; i++) {
        free(series->levels[i].readings);
        free(series->levels[i].counters.items);
        rks_ext_sheet_release(&series->levels[i].sheet);
    }
}
