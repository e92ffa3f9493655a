#include "formats/pv3d/write/rows.h"

#include "formats/pv3d/write/schema.h"

static const rks_v3_level *level_of(const rks_v3_rows *rows)
{
    return &rows->job->levels[rows->level_index];
}

static rks_v3_sink *sink_of(const rks_v3_rows *rows, uint64_t block, uint32_t section)
{
    return &rows->sinks[(block - rows->first_block) * rows->job->section_count + section];
}

static void note_counters(rks_v3_rows *rows, const rks_v3_rank *rank, bool has_them)
{
    for (uint32_t slot = 0; slot < rank->counter_count; slot++)
        rows->slots[rank->counters[slot]] = has_them ? slot + 1 : 0;
}

static rks_narrow wide(const uint64_t *values)
{
    return (rks_narrow){.items = (const uint8_t *)values, .width = sizeof *values};
}

static rks_narrow counter_feed(const rks_v3_rows *rows, uint32_t column)
{
    size_t slot = rows->slots[column / RKS_V3_PER_COUNTER];
    size_t scope = column % RKS_V3_PER_COUNTER;
    if (slot == 0) return (rks_narrow){0};
    rks_narrow feed = rks_v3_column(rows->scratch->chunk,
                                    RKS_V3_COUNTERS + (slot - 1) * RKS_V3_PER_COUNTER + scope);
    if (rows->job->settings.counter_loss && scope < RKS_V3_EXACT_CALL)
        feed.shift = (uint8_t)level_of(rows)->shift;
    return feed;
}

static rks_narrow flags_feed(rks_v3_rows *rows, const rks_v3_chunk *chunk)
{
    rks_narrow flags = rks_v3_column(rows->scratch->chunk, RKS_PV3D_FLAGS);
    uint64_t last = rows->job->ranks[chunk->rank].kept_end[rows->level_index] - 1 - chunk->index;
    if (last >= chunk->count) return flags;
    rks_narrow_copy(rows->flags, 1, &flags, 0, chunk->count);
    rows->flags[last] |= RKS_PV3D_LAST;
    return (rks_narrow){.items = rows->flags, .width = 1};
}

static rks_narrow call_feed(rks_v3_rows *rows, const rks_v3_chunk *chunk, const uint8_t *records,
                            uint32_t source)
{
    if (source >= RKS_V3_FROM_PERCENTILE) {
        uint32_t byte = source - RKS_V3_FROM_PERCENTILE;
        return (rks_narrow){.items =
                                records + (size_t)(byte / RKS_V3_PCT_RECORD) * RKS_V3_PCT_RECORD,
                            .width = RKS_V3_PCT_RECORD,
                            .shift = (uint8_t)(8 * (byte % RKS_V3_PCT_RECORD))};
    }
    if (source == RKS_V3_FROM_RANK) return (rks_narrow){.add = rows->job->first_rank + chunk->rank};
    if (source >= RKS_V3_COUNTERS) return counter_feed(rows, source - RKS_V3_COUNTERS);
    rks_narrow feed = rks_v3_column(rows->scratch->chunk, source);
    switch (source) {
    case RKS_PV3D_STARTS: return wide(rows->scratch->starts);
    case RKS_PV3D_ENDS: return wide(rows->scratch->ends);
    case RKS_PV3D_FLAGS: return flags_feed(rows, chunk);
    case RKS_PV3D_REGIONS: feed.map = rows->job->region_rows; break;
    case RKS_V3_WAITS: feed.add += chunk->waits; break;
    case RKS_V3_COMPUTE:
        feed.add += chunk->compute;
        feed.shift = (uint8_t)level_of(rows)->shift;
        break;
    default: break;
    }
    return feed;
}

/* Points the feeds at a loaded chunk whose kept calls are listed. */
static rks_status feed_calls(rks_v3_rows *rows, const rks_v3_chunk *chunk,
                             const rks_pv3d_section *section, rks_error *err)
{
    const rks_v3_job *job = rows->job;
    rks_v3_scratch *scratch = rows->scratch;
    const uint8_t *records = scratch->percentiles;
    if (job->settings.derived) {
        size_t skip = (size_t)scratch->kept[0] * RKS_V3_PCT_RECORD;
        size_t end = (scratch->kept[scratch->kept_count - 1] + (size_t)2) * RKS_V3_PCT_RECORD;
        rks_place place = job->ranks[chunk->rank].percentiles + chunk->index * RKS_V3_PCT_RECORD;
        const void *view = NULL;
        RKS_TRY(rks_store_view(job->store, place + skip, end - skip, scratch->percentiles + skip,
                               &view, err));
        records = (const uint8_t *)view - skip;
    }
    for (uint32_t c = 0; c < section->column_count; c++)
        rows->feeds[c] = call_feed(rows, chunk, records, section->columns[c].source);
    return RKS_OK;
}

/* Rows of a loaded chunk: those listed in `picks`, or without it those from `first` on. */
struct selection {
    const uint16_t *picks;
    size_t first, count;
};

static void convert(uint8_t *to, unsigned width, const rks_narrow *from, struct selection rows)
{
    if (rows.picks)
        rks_narrow_pick(to, width, from, rows.picks + rows.first, rows.count);
    else
        rks_narrow_copy(to, width, from, rows.first, rows.count);
}

/* Gives all selected rows their final widths at once, since each block may take only a few. The
 * first `times` columns count from their block, so they get room for add_run() to fill. */
static rks_status stage(rks_v3_rows *rows, const rks_pv3d_section *section, uint32_t times,
                        struct selection all, rks_error *err)
{
    static const uint8_t zeros[RKS_V3_MOST_ROWS * sizeof(uint64_t) + RKS_V3_SLACK];
    size_t size = RKS_V3_SLACK;
    for (uint32_t c = 0; c < section->column_count; c++)
        if (c < times || rows->feeds[c].width || rows->feeds[c].add || rows->feeds[c].map)
            size += all.count * sizeof(uint64_t);
    if (!rks_array_reserve(&rows->staged, size)) return rks_fail_memory(err);
    uint8_t *to = rows->staged.items;
    for (uint32_t c = 0; c < section->column_count; c++) {
        const rks_narrow *feed = &rows->feeds[c];
        unsigned width = section->columns[c].width;
        bool is_as_stored = c >= times && !feed->add && !feed->map;
        if (is_as_stored && !feed->width) {
            rows->columns[c] = zeros;
        } else if (is_as_stored && feed->width == width && !feed->shift && !all.picks) {
            rows->columns[c] = feed->items + all.first * width;
        } else {
            if (c >= times) convert(to, width, feed, all);
            rows->columns[c] = to;
            to += all.count * width;
        }
    }
    return RKS_OK;
}

/* Hands the staged rows from `first` to `end` to a sink, whose times count from `base`. */
static rks_status add_run(rks_v3_rows *rows, rks_v3_sink *sink, uint32_t times,
                          struct selection all, size_t first, size_t end, uint64_t base,
                          rks_error *err)
{
    uint8_t *to = rows->staged.items;
    for (uint32_t c = 0; c < times; c++) {
        rks_narrow feed = rows->feeds[c];
        unsigned width = sink->section->columns[c].width;
        feed.add -= base << feed.shift;
        convert(to + (first - all.first) * width, width, &feed,
                (struct selection){all.picks, first, end - first});
        to += all.count * width;
    }
    return rks_v3_sink_add(sink, rows->writer, rows->columns, first - all.first, end - first, err);
}

static size_t row_words(const rks_v3_rows *rows)
{
    return level_of(rows)->format.sections[0].column_count;
}

/* Where the next crossing call starts in this block; UINT64_MAX if all are placed. */
static uint64_t next_crossing(const rks_v3_rows *rows)
{
    if (rows->placed == rows->crossing.count) return UINT64_MAX;
    return RKS_MAX(rows->crossing.items[rows->placed + RKS_PV3D_STARTS],
                   rows->block * level_of(rows)->format.block_length);
}

/* Among rows with one start, the copies of crossing calls come last. */
static rks_status place_crossing(rks_v3_rows *rows, uint64_t before, rks_error *err)
{
    uint64_t length = level_of(rows)->format.block_length;
    uint64_t base = rows->block * length;
    for (; next_crossing(rows) < before; rows->placed += row_words(rows)) {
        uint64_t *row = rows->crossing.items + rows->placed;
        uint64_t core[RKS_PV3D_CORE_COLUMNS];
        memcpy(core, row, sizeof core);
        if (row[RKS_PV3D_STARTS] < base) row[RKS_PV3D_FLAGS] |= RKS_PV3D_CLIPPED_LEFT;
        if (row[RKS_PV3D_ENDS] >= base + length) row[RKS_PV3D_FLAGS] |= RKS_PV3D_CLIPPED_RIGHT;
        row[RKS_PV3D_STARTS] = RKS_MAX(row[RKS_PV3D_STARTS], base) - base;
        row[RKS_PV3D_ENDS] = RKS_MIN(row[RKS_PV3D_ENDS] - base, length - 1);
        RKS_TRY(rks_v3_sink_add_row(sink_of(rows, rows->block, 0), rows->writer, row, err));
        memcpy(row, core, sizeof core);
    }
    return RKS_OK;
}

static rks_status advance(rks_v3_rows *rows, uint64_t block, rks_error *err)
{
    size_t words = row_words(rows);
    while (rows->block < block && rows->crossing.count) {
        RKS_TRY(place_crossing(rows, UINT64_MAX, err));
        uint64_t base = ++rows->block * level_of(rows)->format.block_length;
        uint64_t *all = rows->crossing.items;
        size_t kept = 0;
        for (size_t at = 0; at < rows->crossing.count; at += words) {
            if (all[at + RKS_PV3D_ENDS] < base) continue;
            memmove(all + kept, all + at, words * sizeof *all);
            kept += words;
        }
        rows->crossing.count = kept;
        rows->placed = 0;
    }
    rows->block = RKS_MAX(rows->block, block);
    return RKS_OK;
}

static bool is_long(const rks_v3_rows *rows, size_t call)
{
    uint64_t length = level_of(rows)->format.block_length;
    return rows->scratch->ends[call] / length - rows->scratch->starts[call] / length >
           rows->job->settings.span_limit;
}

static rks_status hold_crossing(rks_v3_rows *rows, size_t call, rks_error *err)
{
    if (is_long(rows, call)) return RKS_OK;
    size_t words = row_words(rows);
    if (!rks_array_reserve(&rows->crossing, words)) return rks_fail_memory(err);
    for (size_t c = 0; c < words; c++)
        rows->crossing.items[rows->crossing.count++] = rks_narrow_at(&rows->feeds[c], call);
    return RKS_OK;
}

/* How many of a chunk's rows start before the tile's end. At least `least` do. */
static size_t rows_within(const rks_v3_rows *rows, const rks_narrow *times, size_t least,
                          size_t count)
{
    uint64_t end = rows->end_block * level_of(rows)->format.block_length;
    return rks_narrow_at(times, count - 1) < end ? count
                                                 : rks_narrow_search(times, least, count, end);
}

static rks_status place_calls(rks_v3_rows *rows, const rks_v3_chunk *chunk, rks_error *err)
{
    const rks_v3_level *level = level_of(rows);
    rks_v3_scratch *scratch = rows->scratch;
    const uint64_t *starts = scratch->starts;
    const uint64_t *ends = scratch->ends;
    uint16_t *kept = scratch->kept;
    uint64_t length = level->format.block_length;
    uint64_t begin = rows->first_block * length;
    RKS_TRY(rks_v3_load(rows->job, chunk, chunk->size, scratch, err));
    rks_narrow times = rks_v3_quanta(rows->job, level, scratch->chunk, RKS_PV3D_STARTS);
    rks_v3_quantise(rows->job, level, 0, rows_within(rows, &times, 0, chunk->count), scratch);
    size_t count = scratch->kept_count;
    size_t k = 0;
    while (k < count && ends[kept[k]] < begin)
        k++;
    if (k == count) return RKS_OK;
    kept[0] = kept[k]; /* no earlier call needs its percentiles */
    RKS_TRY(feed_calls(rows, chunk, &level->format.sections[0], err));
    for (; k < count && starts[kept[k]] < begin; k++)
        if (ends[kept[k]] >= begin) RKS_TRY(hold_crossing(rows, kept[k], err));
    enum { TIMES = RKS_PV3D_ENDS + 1 };
    struct selection all = {kept, k, count - k};
    RKS_TRY(stage(rows, &level->format.sections[0], TIMES, all, err));
    while (k < count) {
        RKS_TRY(advance(rows, starts[kept[k]] / length, err));
        uint64_t base = rows->block * length;
        if (ends[kept[k]] >= base + length) {
            RKS_TRY(hold_crossing(rows, kept[k++], err));
            continue;
        }
        RKS_TRY(place_crossing(rows, starts[kept[k]], err));
        size_t first = k;
        for (uint64_t latest = next_crossing(rows);
             k < count && ends[kept[k]] < base + length && starts[kept[k]] <= latest;)
            k++;
        RKS_TRY(add_run(rows, sink_of(rows, rows->block, 0), TIMES, all, first, k, base, err));
    }
    return RKS_OK;
}

/* Hands out the staged points whose times rks_v3_split_sparse() has split. */
static rks_status scatter_points(rks_v3_rows *rows, uint32_t section, size_t count, rks_error *err)
{
    const rks_v3_scratch *scratch = rows->scratch;
    rks_narrow times = wide(scratch->ends);
    rks_narrow_copy(rows->staged.items, level_of(rows)->format.sections[section].columns->width,
                    &times, 0, count);
    for (size_t run = 0, first = 0; run < scratch->kept_count; run++) {
        size_t end = scratch->kept[run] + (size_t)1;
        RKS_TRY(rks_v3_sink_add(sink_of(rows, scratch->starts[first], section), rows->writer,
                                rows->columns, first, end - first, err));
        first = end;
    }
    return RKS_OK;
}

static rks_status place_points(rks_v3_rows *rows, const rks_v3_chunk *chunk, rks_error *err)
{
    const rks_v3_job *job = rows->job;
    const rks_v3_level *level = level_of(rows);
    uint64_t length = level->format.block_length;
    RKS_TRY(rks_v3_load(job, chunk, chunk->size, rows->scratch, err));
    for (unsigned f = 0; f < rks_v3_field_count(chunk->kind); f++) {
        rows->feeds[1 + f] = rks_v3_column(rows->scratch->chunk, 1 + f);
        if (rks_event_layouts[chunk->kind].types[f] == RKS_TYPE_STRING)
            rows->feeds[1 + f].map = job->string_rows;
    }
    rks_narrow times = rks_v3_quanta(job, level, rows->scratch->chunk, 0);
    uint32_t section = job->section_of[chunk->kind];
    size_t first = rks_narrow_search(&times, 0, chunk->count, rows->first_block * length);
    size_t last = rows_within(rows, &times, first, chunk->count);
    struct selection all = {NULL, first, last - first};
    rows->feeds[0] = times;
    RKS_TRY(stage(rows, &level->format.sections[section], 1, all, err));
    if (rks_v3_split_sparse(level, &times, first, last, rows->scratch))
        return scatter_points(rows, section, all.count, err);
    for (size_t i = first; i < last;) {
        uint64_t block = rks_narrow_at(&times, i) / length;
        size_t end = rks_narrow_search(&times, i, last, (block + 1) * length);
        RKS_TRY(add_run(rows, sink_of(rows, block, section), 1, all, i, end, block * length, err));
        i = end;
    }
    return RKS_OK;
}

/* The first chunk of a later kind, or of this kind with a start in `block` or later. */
static const rks_v3_chunk *first_chunk(const rks_v3_rows *rows, const rks_v3_chunk *chunk,
                                       const rks_v3_chunk *end, unsigned kind, uint64_t block)
{
    const rks_v3_level *level = level_of(rows);
    uint64_t time = block * level->format.block_length << level->shift;
    while (chunk < end) {
        const rks_v3_chunk *middle = chunk + (end - chunk) / 2;
        if (middle->kind < kind ||
            (middle->kind == kind && middle->last_time - rows->job->origin < time))
            chunk = middle + 1;
        else
            end = middle;
    }
    return chunk;
}

const rks_v3_chunk *rks_v3_first_chunk(const rks_v3_rows *rows, uint32_t index, unsigned kind)
{
    const rks_v3_job *job = rows->job;
    const rks_v3_rank *rank = &job->ranks[index];
    const rks_v3_chunk *chunks = job->chunks + rank->first_chunk;
    uint64_t back = kind == RKS_V3_CALLS ? job->settings.span_limit : 0;
    const rks_v3_chunk *chunk = first_chunk(rows, chunks, chunks + rank->chunk_count, kind,
                                            rows->first_block - RKS_MIN(back, rows->first_block));
    return chunk < chunks + rank->chunk_count && chunk->kind == kind ? chunk : NULL;
}

rks_status rks_v3_block_rows(rks_v3_rows *rows, const rks_v3_chunk *chunk, rks_error *err)
{
    const rks_v3_job *job = rows->job;
    const rks_v3_level *level = level_of(rows);
    const rks_v3_rank *rank = &job->ranks[chunk->rank];
    const rks_v3_chunk *end = job->chunks + rank->first_chunk + rank->chunk_count;
    uint64_t end_time = rows->end_block * level->format.block_length << level->shift;
    unsigned kind = chunk->kind;
    rows->block = rows->first_block;
    rows->crossing.count = rows->placed = 0;
    note_counters(rows, rank, true);
    for (; chunk < end && chunk->kind == kind && chunk->first_time - job->origin < end_time;
         chunk++) {
        if (kind != RKS_V3_CALLS)
            RKS_TRY(place_points(rows, chunk, err));
        else if (chunk->reach[rows->level_index] > rows->first_block)
            RKS_TRY(place_calls(rows, chunk, err));
    }
    note_counters(rows, rank, false);
    return advance(rows, rows->end_block, err);
}

rks_status rks_v3_long_rows(rks_v3_rows *rows, uint32_t index, rks_error *err)
{
    const rks_v3_rank *rank = &rows->job->ranks[index];
    rks_v3_scratch *scratch = rows->scratch;
    uint64_t length = level_of(rows)->format.block_length;
    note_counters(rows, rank, true);
    for (uint32_t c = 0; c < rank->call_chunks; c++) {
        const rks_v3_chunk *chunk = &rows->job->chunks[rank->first_chunk + c];
        if (!(chunk->long_levels >> rows->level_index & 1)) continue;
        RKS_TRY(rks_v3_load(rows->job, chunk, chunk->size, scratch, err));
        rks_v3_quantise(rows->job, level_of(rows), 0, chunk->long_end, scratch);
        size_t count = 0;
        uint64_t block_end = 0; /* spares most calls a division */
        for (size_t k = 0; k < scratch->kept_count; k++) {
            uint16_t call = scratch->kept[k];
            if (scratch->ends[call] < block_end) continue;
            block_end = (scratch->starts[call] / length + 1) * length;
            if (is_long(rows, call)) scratch->kept[count++] = call;
        }
        scratch->kept_count = count;
        RKS_TRY(feed_calls(rows, chunk, rows->sinks->section, err));
        RKS_TRY(
            stage(rows, rows->sinks->section, 0, (struct selection){scratch->kept, 0, count}, err));
        RKS_TRY(rks_v3_sink_add(rows->sinks, rows->writer, rows->columns, 0, count, err));
    }
    note_counters(rows, rank, false);
    return RKS_OK;
}
