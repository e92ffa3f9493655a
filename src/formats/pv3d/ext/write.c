#include "formats/pv3d/ext/write.h"

#include "base/team.h"
#include "formats/pv3d/ext/band.h"
#include "formats/pv3d/ext/directory.h"
#include "formats/pv3d/ext/lists.h"
#include "formats/pv3d/ext/messages.h"
#include "formats/pv3d/ext/pyramid.h"
#include "trace/title.h"

/* What cannot spill: its sums, its slot in a row's writer, and a few lengths. */
enum { BYTES_PER_REGION = 128 };

typedef struct extensions {
    rks_ext_plan plan;
    rks_ext_sink sink;
    rks_ext_summary summary;
    rks_reservation memory;
    rks_match_totals messages;
    rks_ext_table directory;
} extensions;

/* How far apart the corrections of the rows' clocks lie. */
static uint64_t clock_spread(const rks_ext_plan *plan)
{
    const rks_alignment *aligned = rks_trace_alignment(plan->trace);
    return aligned ? aligned->spread : 0;
}

static void describe(extensions *out)
{
    const rks_ext_plan *plan = &out->plan;
    const rks_defs *defs = plan->defs;
    rks_ext_table *table = &out->directory;
    const char *kind = rks_defs_property(defs, RKS_EXT_KIND_PROPERTY);
    if (!*kind) kind = "trace";
    rks_ext_add_text(table, "kind", kind, strlen(kind));
    size_t length;
    const char *title = rks_path_title(rks_trace_file(plan->trace), &length);
    rks_ext_add_text(table, "source", title, length);
    static const struct {
        const char *name;
        const char *property;
    } texts[] = {{"missing", "RANKSCOPE::MISSING"}, {"collective_io", "RANKSCOPE::COLLECTIVE_IO"}};
    for (size_t i = 0; i < RKS_COUNT(texts); i++) {
        const char *text = rks_defs_property(defs, texts[i].property);
        if (*text) rks_ext_add_text(table, texts[i].name, text, strlen(text));
    }

    /* A zero absurdly far before the events would only give every label the same leading digits. */
    uint64_t zero = defs->origin - plan->origin;
    bool is_far = defs->origin < plan->origin && (0 - zero) / 3600 > defs->ticks_per_second;
    if (is_far || defs->origin > plan->origin + plan->end) zero = 0;
    rks_ext_add_number(table, "zero", RKS_EXT_SIGNED, zero);
    const struct {
        const char *name;
        uint64_t value;
    } facts[] = {
        {"incomplete", rks_context_damaged(plan->ctx)},
        {"lossy", rks_trace_is_lossy(plan->trace)},
        {"ticks_per_second", defs->ticks_per_second},
        {"origin", plan->origin},
        {"wall_clock_ns", plan->origin + zero == defs->origin ? defs->wall_origin_ns : 0},
        {"begin", plan->begin},
        {"end", plan->end},
        {"rows", plan->rows},
        {"ranks", defs->rank_count},
        {"regions", defs->region_count},
        {"events", plan->total.events},
        {"messages", out->messages.matched},
        {"unmatched", out->messages.unmatched_sends + out->messages.unmatched_receives},
        {"unmatched_sends", out->messages.unmatched_sends},
        {"guessed_ends", *out->summary.guessed_ends},
        {"clock_spread", clock_spread(plan)},
    };
    for (size_t i = 0; i < RKS_COUNT(facts); i++)
        rks_ext_add_number(table, facts[i].name, RKS_EXT_UNSIGNED, facts[i].value);
    uint64_t gaps[RKS_EXT_QUANTILES];
    rks_ext_summary_quantiles(&out->summary, defs->region_count, gaps);
    rks_ext_add_numbers(table, "gap_quantiles", RKS_EXT_UNSIGNED, gaps, RKS_EXT_QUANTILES, 1);
}

static rks_status write_events(extensions *out, rks_error *err)
{
    rks_context *ctx = out->plan.ctx;
    rks_matcher *matcher = NULL;
    rks_status status = rks_matcher_open(ctx, out->plan.defs,
                                         rks_budget_share(ctx, RKS_USE_MATCHING), &matcher, err);
    if (status != RKS_OK) return status;
    rks_matcher_omit_calls(matcher);
    status = rks_ext_write_bands(&out->plan, &out->sink, matcher, &out->summary, err);
    if (status == RKS_OK) status = rks_ext_sink_flush(&out->sink, err);
    if (status == RKS_OK)
        return rks_ext_write_messages(&out->plan, &out->sink, matcher, &out->messages, err);
    rks_matcher_close(matcher);
    return status;
}

static rks_status write_all(extensions *out, uint64_t *size, rks_error *err)
{
    rks_context *ctx = out->plan.ctx;
    rks_ext_sink *sink = &out->sink;
    bool is_first = rks_team_rank(ctx) == 0;
    RKS_TRY(write_events(out, err));
    RKS_TRY(rks_ext_summary_settle(&out->summary, ctx, err));
    if (is_first) RKS_TRY(rks_ext_write_summary(&out->plan, &out->summary, sink, err));
    if (is_first) RKS_TRY(rks_ext_write_lists(&out->plan, &out->summary, sink, err));
    RKS_TRY(rks_ext_sink_flush(sink, err));
    RKS_TRY(rks_ext_write_pyramid(&out->plan, &out->summary, sink, err));
    if (is_first) {
        describe(out);
        rks_ext_sort_entries(sink->placed.items, sink->placed.count);
        RKS_TRY(rks_ext_write_directory(sink, &out->directory, *size, err));
    }
    *size = sink->end;
    return rks_team_max(ctx, size, 1, err);
}

rks_status rks_ext_append(rks_context *ctx, rks_trace *trace, rks_ext_census *census,
                          rks_output *output, uint64_t *size, rks_error *err)
{
    extensions out = {0};
    rks_status status = rks_ext_sink_open(&out.sink, ctx, output, *size, err);
    if (status == RKS_OK) status = rks_ext_plan_make(ctx, trace, census, &out.plan, err);
    if (status == RKS_OK)
        status =
            rks_reserve(ctx, &out.memory, out.plan.defs->region_count * (uint64_t)BYTES_PER_REGION,
                        rks_trace_name(trace), "the sums for its regions", err);
    if (status == RKS_OK) status = write_all(&out, size, err);
    rks_ext_table_release(&out.directory);
    rks_reservation_release(&out.memory);
    rks_ext_summary_release(&out.summary);
    rks_ext_plan_release(&out.plan);
    rks_ext_sink_close(&out.sink);
    return status;
}

rks_status rks_ext_save(rks_context *ctx, rks_trace *trace, const char *path, rks_error *err)
{
    rks_output *output = NULL;
    uint64_t size = strlen(RKS_EXT_MAGIC);
    rks_ext_census *census = NULL;
    rks_status status = rks_output_begin_shared(ctx, path, &output, err);
    if (status == RKS_OK) status = rks_ext_census_open(trace, &census, err);
    if (status == RKS_OK) status = rks_ext_census_read(ctx, census, err);
    if (status == RKS_OK && rks_team_rank(ctx) == 0)
        status = rks_output_write_at(output, 0, RKS_EXT_MAGIC, size, err);
    if (status == RKS_OK) status = rks_ext_append(ctx, trace, census, output, &size, err);
    if (status == RKS_OK) status = rks_output_commit(output, err);
    rks_ext_census_close(census);
    rks_output_close(output);
    return status;
}
