/* The layers that come from a settled summary. */
#include "formats/pv3d/ext/summary.h"

enum { USAGE_REGIONS = 256, USAGE_PERIODS = 64, ORDINAL_PAGE = 1024, QUANTILE_PAGE = 64 };

typedef struct writer {
    const rks_ext_plan *plan;
    rks_ext_summary *summary;
    rks_ext_sink *sink;
    rks_ext_table table;
    rks_ext_sheet usage;
    rks_ext_sheet ordinals;
} writer;

static const rks_ext_heading usage_headings[] = {
    {.name = "region"},    {.name = "begin"},     {.name = "length"},   {.name = "calls"},
    {.name = "exclusive"}, {.name = "first_row"}, {.name = "last_row"}, {0},
};

static const rks_ext_heading ordinal_headings[] = {
    {.name = "rows"},          {.name = "enter.least"},
    {.name = "enter.mean"},    {.name = "enter.most"},
    {.name = "leave.least"},   {.name = "leave.mean"},
    {.name = "leave.most"},    {.name = "duration.least"},
    {.name = "duration.mean"}, {.name = "duration.most"},
    {.name = "gap.least"},     {.name = "gap.mean"},
    {.name = "gap.most"},      {0},
};

static uint64_t period_start(const writer *out, size_t period)
{
    return out->plan
        ->slice_starts[RKS_MIN(period * out->summary->period_slices, out->plan->slices)];
}

static rks_status write_usage_tile(writer *out, size_t first_period, size_t first_region,
                                   rks_error *err)
{
    const rks_ext_summary *summary = out->summary;
    size_t end_period = RKS_MIN(first_period + USAGE_PERIODS, summary->periods);
    size_t end_region = RKS_MIN(first_region + USAGE_REGIONS, summary->slots - 1);
    for (size_t period = first_period; period < end_period; period++) {
        uint64_t begin = period_start(out, period);
        uint64_t length = period_start(out, period + 1) - begin;
        for (size_t region = first_region; region < end_region; region++) {
            const rks_ext_use *use = &summary->uses[period * summary->slots + region];
            const rks_ext_range *rows = &summary->use_rows[period * summary->slots + region];
            if (!use->calls && !use->exclusive) continue;
            uint64_t first_row = use->calls ? ~rows->inverse_least : 0;
            rks_ext_cell record[] = {{region},         {begin},     {length},    {use->calls},
                                     {use->exclusive}, {first_row}, {rows->most}};
            rks_ext_sheet_put(&out->usage, record);
        }
    }
    if (!out->usage.columns[0].count && !out->usage.columns[0].failed) return RKS_OK;
    rks_ext_add_sheet(&out->table, &out->usage);
    uint64_t begin = period_start(out, first_period);
    rks_ext_entry entry = {.box = {begin, period_start(out, end_period) - begin,
                                   (uint32_t)first_region, (uint32_t)(end_region - first_region)},
                           .level = rks_ext_level(RKS_EXT_USAGE, 0, 0),
                           .order = (uint64_t)first_period << 32 | first_region};
    return rks_ext_sink_put(out->sink, &out->table, entry, err);
}

static void put_ordinal(writer *out, size_t ordinal)
{
    const rks_ext_ordinal *sums = &out->summary->ordinals[ordinal];
    const uint64_t totals[RKS_EXT_MEASURES] = {sums->enter, sums->leave, sums->leave - sums->enter,
                                               sums->gap};
    rks_ext_cell record[1 + 3 * RKS_EXT_MEASURES] = {{sums->rows}};
    for (size_t i = 0; i < RKS_EXT_MEASURES; i++) {
        const rks_ext_range *range = &out->summary->ordinal_ranges[ordinal * RKS_EXT_MEASURES + i];
        uint64_t mean = totals[i] / sums->rows << out->summary->sum_shift;
        record[1 + 3 * i].number = ~range->inverse_least;
        record[2 + 3 * i].number = RKS_MIN(RKS_MAX(mean, ~range->inverse_least), range->most);
        record[3 + 3 * i].number = range->most;
    }
    rks_ext_sheet_put(&out->ordinals, record);
}

static rks_status write_ordinals(writer *out, rks_ext_layer layer, size_t start, size_t most,
                                 rks_error *err)
{
    size_t count = 0;
    while (count < most && out->summary->ordinals[start + count].rows)
        count++;
    for (size_t first = 0; first < count; first += ORDINAL_PAGE) {
        size_t items = RKS_MIN(count - first, ORDINAL_PAGE);
        for (size_t i = 0; i < items; i++)
            put_ordinal(out, start + first + i);
        rks_ext_add_sheet(&out->table, &out->ordinals);
        RKS_TRY(rks_ext_sink_page(out->sink, &out->table, layer, first, items, err));
    }
    return RKS_OK;
}

static rks_status write_quantiles(writer *out, rks_error *err)
{
    size_t regions = out->summary->slots - 1;
    for (size_t first = 0; first < regions; first += QUANTILE_PAGE) {
        uint64_t values[QUANTILE_PAGE * RKS_EXT_QUANTILES];
        size_t items = RKS_MIN(regions - first, QUANTILE_PAGE);
        for (size_t i = 0; i < items; i++)
            rks_ext_summary_quantiles(out->summary, first + i, values + i * RKS_EXT_QUANTILES);
        rks_ext_add_numbers(&out->table, "duration", RKS_EXT_UNSIGNED, values,
                            items * RKS_EXT_QUANTILES, 1);
        RKS_TRY(
            rks_ext_sink_page(out->sink, &out->table, RKS_EXT_REGION_QUANTILES, first, items, err));
    }
    return RKS_OK;
}

static rks_status write_overview(writer *out, rks_error *err)
{
    const rks_ext_plan *plan = out->plan;
    unsigned shift = out->summary->overview_shift;
    uint64_t spans[RKS_GROUP_LIMIT] = {0};
    uint64_t length = (uint64_t)RKS_EXT_TILE_CELLS << shift;
    for (uint64_t begin = 0; plan->rows && begin <= plan->end; begin += length) {
        uint64_t cells[RKS_EXT_PLANES][RKS_EXT_TILE_CELLS];
        for (size_t cell = 0; cell < RKS_EXT_TILE_CELLS; cell++) {
            const rks_ext_tally *tally = out->summary->overview + (begin >> shift) + cell;
            cells[RKS_EXT_IDLE][cell] = (uint64_t)plan->rows << shift;
            for (size_t group = 0; group < RKS_GROUP_LIMIT;
                 group++, tally += RKS_EXT_OVERVIEW_CELLS) {
                spans[group] += tally->more_spans;
                cells[group][cell] = tally->ticks + (spans[group] << shift);
                cells[RKS_EXT_IDLE][cell] -= cells[group][cell];
            }
        }
        uint64_t *planes[RKS_EXT_PLANES];
        for (size_t plane = 0; plane < RKS_EXT_PLANES; plane++)
            planes[plane] = cells[plane];
        uint64_t repeats[RKS_EXT_TILE_CELLS];
        rks_ext_add_cells(&out->table, shift, planes, RKS_EXT_TILE_CELLS, repeats);
        rks_ext_entry entry = {
            .box = {begin, length, 0, plan->rows},
            .level = rks_ext_level(RKS_EXT_OVERVIEW, rks_bit_length(plan->rows - 1), shift),
            .order = begin};
        RKS_TRY(rks_ext_sink_put(out->sink, &out->table, entry, err));
    }
    return RKS_OK;
}

static rks_status write_layers(writer *out, rks_error *err)
{
    for (size_t period = 0; period < out->summary->periods; period += USAGE_PERIODS)
        for (size_t region = 0; region + 1 < out->summary->slots; region += USAGE_REGIONS)
            RKS_TRY(write_usage_tile(out, period, region, err));
    size_t ordinals = out->summary->ordinal_count;
    RKS_TRY(write_ordinals(out, RKS_EXT_ORDINALS, 0, ordinals, err));
    RKS_TRY(write_ordinals(out, RKS_EXT_ITERATIONS, ordinals, out->summary->iteration_count, err));
    RKS_TRY(write_quantiles(out, err));
    return write_overview(out, err);
}

rks_status rks_ext_write_summary(const rks_ext_plan *plan, rks_ext_summary *summary,
                                 rks_ext_sink *sink, rks_error *err)
{
    writer out = {.plan = plan,
                  .summary = summary,
                  .sink = sink,
                  .usage.headings = usage_headings,
                  .ordinals.headings = ordinal_headings};
    rks_status status = write_layers(&out, err);
    rks_ext_sheet_release(&out.usage);
    rks_ext_sheet_release(&out.ordinals);
    rks_ext_table_release(&out.table);
    return status;
}
