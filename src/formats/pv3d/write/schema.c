#include "formats/pv3d/write/schema.h"

#include "formats/pv3d/write/counters.h"

static bool is_empty(rks_v3_range range)
{
    return range.least > range.most;
}

static uint8_t fit_most(rks_v3_range range)
{
    return rks_pv3d_fit((uint64_t)RKS_MAX(range.most, 0));
}

/* A range below 0 is in two's complement if the values are signed, and else above 2^63. */
static rks_pv3d_column fitted(const char *name, rks_v3_range range, bool is_signed, uint32_t source)
{
    rks_pv3d_column column = {.name = name, .width = fit_most(range), .source = source};
    if (is_empty(range) || range.least >= 0) return column;
    column.width = sizeof(uint64_t);
    if (!is_signed) return column;
    column.encoding = RKS_PV3D_SIGNED;
    column.width = rks_pv3d_fit(2 * (uint64_t)RKS_MAX(range.most, ~range.least));
    return column;
}

static void add(rks_pv3d_section *section, const char *name, uint8_t width, uint32_t source)
{
    section->columns[section->column_count++] =
        (rks_pv3d_column){.name = name, .width = width, .source = source};
}

static void add_derived(rks_pv3d_section *calls, const rks_v3_range *ranges)
{
    static const struct {
        const char *name;
        uint32_t byte;
    } percentiles[] = {
        {"pct_enter", RKS_V3_PCT_ENTER},
        {"pct_leave", RKS_V3_PCT_LEAVE},
        {"pct_dur_col", RKS_V3_PCT_DURATION},
        {"pct_dur_region", RKS_V3_PCT_IN_REGION},
        {"gap_pct_enter", RKS_V3_PCT_GAP_ENTER},
        {"gap_pct_leave", RKS_V3_PCT_GAP_LEAVE},
        {"gap_pct_dur_col", RKS_V3_PCT_GAP_LENGTH},
        {"gap_pct_dur_flat", RKS_V3_PCT_IN_ALL_GAPS},
    };
    add(calls, "iter_index", RKS_MAX(fit_most(ranges[RKS_V3_ALL_WAITS]), 2), RKS_V3_WAITS);
    for (size_t p = 0; p < RKS_COUNT(percentiles); p++)
        add(calls, percentiles[p].name, 1, RKS_V3_FROM_PERCENTILE + percentiles[p].byte);
    add(calls, "comp_prefix", fit_most(ranges[RKS_V3_ALL_COMPUTE]), RKS_V3_COMPUTE);
}

static rks_status add_counters(rks_v3_job *job, rks_pv3d_section *calls, const rks_v3_range *ranges,
                               rks_error *err)
{
    static const char *const scopes[] = {"call", "gap", "call_f64", "gap_f64"};
    size_t count = (size_t)job->counter_count * RKS_V3_PER_COUNTER;
    ranges += rks_v3_counter_range(job, 0);
    bool has_any = false;
    for (size_t c = 0; c < count; c++)
        has_any |= !is_empty(ranges[c]);
    for (uint32_t c = 0; has_any && c < count; c++) {
        uint32_t index = c / RKS_V3_PER_COUNTER;
        const rks_metric_member *member = &job->defs->metric_members[index];
        bool is_exact = c % RKS_V3_PER_COUNTER >= RKS_V3_EXACT_CALL;
        bool is_constant = is_empty(ranges[c]) || (ranges[c].least == 0 && ranges[c].most == 0);
        if (is_exact && is_constant) continue;
        const char *name =
            rks_arena_printf(&job->arena, "papi_%u_%s", index, scopes[c % RKS_V3_PER_COUNTER]);
        if (!name) return rks_fail_memory(err);
        rks_pv3d_column column = fitted(name, ranges[c], true, RKS_V3_COUNTERS + c);
        if (is_exact) {
            column.width = sizeof(double);
            column.encoding = RKS_PV3D_DOUBLE;
        } else if (!rks_v3_may_fall(member)) {
            /* Version 3 lets the gap that runs backwards from a call to its child wrap. */
            column.width = fit_most(ranges[c]);
            column.encoding = RKS_PV3D_UNSIGNED;
        }
        if (is_constant) column.width = 0;
        calls->columns[calls->column_count++] = column;
    }
    return RKS_OK;
}

static rks_status choose_call_columns(rks_v3_job *job, rks_pv3d_level *level,
                                      const rks_v3_range *ranges, rks_error *err)
{
    enum { MOST_BUT_COUNTERS = 16 };
    size_t most = MOST_BUT_COUNTERS + (size_t)job->counter_count * RKS_V3_PER_COUNTER;
    rks_pv3d_section *calls = &level->sections[0];
    rks_pv3d_section *table = &level->long_table;
    calls->columns = rks_arena_alloc(&job->arena, most, sizeof *calls->columns);
    table->columns = rks_arena_alloc(&job->arena, most, sizeof *table->columns);
    if (!calls->columns || !table->columns) return rks_fail_memory(err);

    add(calls, "starts", fit_most(ranges[RKS_V3_BLOCK_STARTS]), RKS_PV3D_STARTS);
    add(calls, "ends", fit_most(ranges[RKS_V3_BLOCK_ENDS]), RKS_PV3D_ENDS);
    add(calls, "regions", rks_pv3d_fit(RKS_MAX(job->used_region_count, 1) - 1), RKS_PV3D_REGIONS);
    add(calls, "depth", fit_most(ranges[RKS_V3_BLOCK_DEPTHS]), RKS_PV3D_DEPTH);
    add(calls, "flags", 1, RKS_PV3D_FLAGS);
    if (job->settings.derived && !is_empty(ranges[RKS_V3_EXTENT])) add_derived(calls, ranges);
    level->interval_columns = calls->column_count;
    RKS_TRY(add_counters(job, calls, ranges, err));

    add(table, "rank", sizeof(uint32_t), RKS_V3_FROM_RANK);
    rks_pv3d_column *core = table->columns + 1;
    for (uint32_t c = 0; c < calls->column_count; c++)
        if (calls->columns[c].width) table->columns[table->column_count++] = calls->columns[c];
    core[RKS_PV3D_STARTS].width = core[RKS_PV3D_ENDS].width = sizeof(uint64_t);
    core[RKS_PV3D_DEPTH].width = fit_most(ranges[RKS_V3_LONG_DEPTHS]);
    return RKS_OK;
}

rks_status rks_v3_choose_columns(rks_v3_job *job, rks_v3_level *level, const rks_v3_range *ranges,
                                 rks_error *err)
{
    rks_pv3d_level *format = &level->format;
    if (!is_empty(ranges[RKS_V3_EXTENT])) {
        format->first_q = (uint64_t)ranges[RKS_V3_EXTENT].least;
        format->last_q = (uint64_t)ranges[RKS_V3_EXTENT].most;
    }
    format->sections = rks_arena_alloc(&job->arena, job->section_count, sizeof *format->sections);
    if (!format->sections) return rks_fail_memory(err);
    for (uint32_t s = 1; s < job->section_count; s++) {
        const rks_layout *layout = &rks_event_layouts[job->section_kinds[s]];
        rks_pv3d_section *section = &format->sections[s];
        section->name = layout->name;
        section->column_count = 1 + rks_v3_field_count(job->section_kinds[s]);
        section->columns =
            rks_arena_alloc(&job->arena, section->column_count, sizeof *section->columns);
        if (!section->columns) return rks_fail_memory(err);
        for (uint32_t c = 0; c < section->column_count; c++) {
            bool is_signed = c > 0 && rks_types[layout->types[c - 1]].form == RKS_FORM_SIGNED;
            section->columns[c] = fitted(c > 0 ? layout->names[c - 1] : "time",
                                         ranges[rks_v3_point_range(s, c)], is_signed, c);
        }
    }
    return choose_call_columns(job, format, ranges, err);
}
