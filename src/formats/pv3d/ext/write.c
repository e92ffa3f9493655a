#include "formats/pv3d/ext/write.h"

#include "base/team.h"
#include "formats/pv3d/ext/band.h"
#include "formats/pv3d/ext/directory.h"
#include "formats/pv3d/ext/lists.h"
#include "formats/pv3d/ext/messages.h"
#include "formats/pv3d/ext/pyramid.h"
#include "trace/align.h"
#include "trace/gpu.h"
#include "trace/title.h"
#include <stdlib.h>

/* What cannot spill: its sums, its slot in a row's writer, and a few lengths. */
enum { BYTES_PER_REGION = 128 };

typedef struct rks_ext_writer {
    rks_context *ctx;
    rks_trace *trace;
    rks_output *output; /* these two only if they are its own */
    rks_ext_census *census;
    rks_ext_plan plan;
    rks_ext_sink sink;
    rks_ext_summary summary;
    rks_reservation memory;
    rks_matcher *matcher;
    rks_ext_messages *sorted_messages;
    rks_match_totals messages;
    rks_checkpoint_finder *checkpoints;
    bool clocks_are_apart;
    rks_ext_table directory;
} extensions;

static void describe_clocks(extensions *out)
{
    const rks_alignment *done = rks_trace_alignment(out->trace);
    rks_ext_table *table = &out->directory;
    rks_ext_add_number(table, "clocks_apart", RKS_EXT_UNSIGNED, out->clocks_are_apart && !done);
    if (!done) return;
    rks_ext_add_number(table, "clocks_aligned", RKS_EXT_UNSIGNED, 1);
    rks_ext_add_number(table, "clock_spread", RKS_EXT_UNSIGNED, done->spread);
    rks_ext_add_number(table, "clock_uncertainty", RKS_EXT_UNSIGNED, done->uncertainty);
    rks_ext_add_number(table, "clock_drift", RKS_EXT_UNSIGNED,
                       (uint64_t)(fmin(done->largest_drift, 1) * 1e12));
    rks_ext_add_number(table, "clocks_moved", RKS_EXT_UNSIGNED, done->moved_ranks);
    rks_ext_add_number(table, "clocks_unknown", RKS_EXT_UNSIGNED, done->unknown_ranks);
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
    } texts[] = {{"missing", "RANKSCOPE::MISSING"},
                 {"notes", RKS_PROPERTY_NOTES},
                 {"collective_io", "RANKSCOPE::COLLECTIVE_IO"}};
    for (size_t i = 0; i < RKS_COUNT(texts); i++) {
        const char *text = rks_defs_property(defs, texts[i].property);
        if (*text) rks_ext_add_text(table, texts[i].name, text, strlen(text));
    }
    const char *names[RKS_GROUP_LIMIT];
    char joined[RKS_GROUP_LIMIT * 32], *end = joined;
    bool has_own_names = rks_name_groups(defs, names);
    for (size_t group = 0; group < RKS_GROUP_LIMIT; group++)
        end = stpcpy(stpcpy(end, group ? "," : ""), names[group]);
    if (has_own_names) rks_ext_add_text(table, "group_names", joined, (size_t)(end - joined));
    uint32_t absent = 0;
    while (absent < defs->rank_count && defs->ranks[absent].is_absent)
        absent++;
    if (absent) rks_ext_add_number(table, "leading_absent", RKS_EXT_UNSIGNED, absent);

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
    };
    for (size_t i = 0; i < RKS_COUNT(facts); i++)
        rks_ext_add_number(table, facts[i].name, RKS_EXT_UNSIGNED, facts[i].value);
    describe_clocks(out);
    uint64_t gaps[RKS_EXT_QUANTILES];
    rks_ext_summary_quantiles(&out->summary, defs->region_count, gaps);
    rks_ext_add_numbers(table, "gap_quantiles", RKS_EXT_UNSIGNED, gaps, RKS_EXT_QUANTILES, 1);
}

static rks_status write_checkpoints(extensions *out, rks_order_check *order, rks_error *err)
{
    static const rks_ext_heading headings[] = {
        {.name = "first_enter"}, {.name = "first_end"}, {.name = "last_leave"}, {0}};
    const rks_checkpoint *found;
    size_t count;
    RKS_TRY(rks_checkpoint_finder_settle(out->ctx, out->checkpoints, &found, &count, order, err));
    if (count == 0 || rks_team_rank(out->ctx) != 0) return RKS_OK;
    rks_ext_sheet sheet = {.headings = headings};
    rks_ext_table table = {0};
    uint64_t origin = out->plan.origin;
    for (const rks_checkpoint *at = found; at < found + count; at++)
        rks_ext_sheet_put(&sheet, (rks_ext_cell[]){{at->first_enter - origin},
                                                   {at->first_end - origin},
                                                   {at->last_leave - origin}});
    rks_ext_add_sheet(&table, &sheet);
    rks_status status = rks_ext_sink_page(&out->sink, &table, RKS_EXT_CHECKPOINTS, 0, count, err);
    rks_ext_sheet_release(&sheet);
    rks_ext_table_release(&table);
    return status;
}

static rks_status write_bands(extensions *out, rks_error *err)
{
    const rks_ext_plan *plan = &out->plan;
    uint64_t most = 0;
    for (uint32_t row = 0; row < plan->rows; row++)
        most = RKS_MAX(most, plan->row_sizes[row].collectives);
    RKS_TRY(rks_checkpoint_finder_open(plan->defs, most, rks_workers(out->ctx), &out->checkpoints,
                                       err));
    RKS_TRY(
        rks_ext_write_bands(plan, &out->sink, out->matcher, out->checkpoints, &out->summary, err));
    return rks_ext_sink_flush(&out->sink, err);
}

static rks_status write_bands_and_match(extensions *out, rks_error *err)
{
    uint64_t memory = rks_budget_share(out->ctx, RKS_USE_MATCHING);
    RKS_TRY(rks_matcher_open(out->ctx, out->plan.defs, memory, &out->matcher, err));
    rks_matcher_omit_calls(out->matcher);
    RKS_TRY(write_bands(out, err));
    RKS_TRY(rks_ext_messages_open(&out->plan, &out->sink, &out->sorted_messages, err));
    return rks_matcher_run(out->matcher, rks_ext_messages_take, out->sorted_messages,
                           &out->messages, err);
}

static void drop_messages(extensions *out)
{
    rks_matcher_close(out->matcher);
    rks_ext_messages_close(out->sorted_messages);
    out->matcher = NULL;
    out->sorted_messages = NULL;
}

static rks_status write_events(extensions *out, rks_error *err)
{
    rks_order_check messages = {0}, collectives = {0};
    RKS_TRY(out->sorted_messages ? write_bands(out, err) : write_bands_and_match(out, err));
    rks_matcher_close(out->matcher);
    out->matcher = NULL;
    RKS_TRY(rks_ext_messages_write(out->sorted_messages, out->messages.matched, &messages, err));
    drop_messages(out);
    RKS_TRY(rks_order_share(out->ctx, &messages, err));
    RKS_TRY(write_checkpoints(out, &collectives, err));
    uint64_t rate = out->plan.defs->ticks_per_second;
    out->clocks_are_apart =
        rks_clocks_are_apart(&messages, rate) || rks_clocks_are_apart(&collectives, rate);
    return RKS_OK;
}

static rks_status write_all(extensions *out, uint64_t *size, rks_error *err)
{
    rks_context *ctx = out->plan.ctx;
    rks_ext_sink *sink = &out->sink;
    bool is_first = rks_team_rank(ctx) == 0;
    RKS_TRY(rks_reserve(ctx, &out->memory,
                        out->plan.defs->region_count * (uint64_t)BYTES_PER_REGION,
                        rks_trace_name(out->trace), "the sums for its regions", err));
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

static void release(extensions *out)
{
    drop_messages(out);
    rks_checkpoint_finder_close(out->checkpoints);
    rks_ext_table_release(&out->directory);
    rks_reservation_release(&out->memory);
    rks_ext_summary_release(&out->summary);
    rks_ext_plan_release(&out->plan);
    rks_ext_sink_close(&out->sink);
    rks_ext_census_close(out->census);
    rks_output_close(out->output);
}

rks_status rks_ext_append(rks_context *ctx, rks_trace *trace, rks_ext_census *census,
                          rks_output *output, uint64_t *size, rks_error *err)
{
    extensions out = {ctx, trace};
    rks_status status = rks_ext_sink_open(&out.sink, ctx, output, *size, err);
    if (status == RKS_OK) status = rks_ext_plan_make(ctx, trace, census, &out.plan, err);
    if (status == RKS_OK) status = write_all(&out, size, err);
    release(&out);
    return status;
}

static rks_status begin_listening(void *user, rks_consumer *of_input, rks_error *err)
{
    extensions *out = user;
    drop_messages(out);
    rks_ext_plan_release(&out->plan);
    out->plan = (rks_ext_plan){0};
    rks_ext_census_close(out->census);
    RKS_TRY(rks_ext_census_open(out->trace, &out->census, err));
    *of_input = rks_ext_census_consumer(out->census);
    return RKS_OK;
}

static rks_status expect_messages(void *user, rks_error *err)
{
    extensions *out = user;
    RKS_TRY(rks_ext_plan_make(out->ctx, out->trace, out->census, &out->plan, err));
    return rks_ext_messages_open(&out->plan, &out->sink, &out->sorted_messages, err);
}

static rks_status take_message(void *user, unsigned worker, size_t part, const rks_message *message,
                               rks_error *err)
{
    return rks_ext_messages_take(((extensions *)user)->sorted_messages, worker, part, message, err);
}

static void end_listening(void *user, const rks_match_totals *totals)
{
    ((extensions *)user)->messages = *totals;
}

rks_status rks_ext_writer_open(rks_context *ctx, rks_trace *trace, const char *path,
                               rks_ext_writer **out, rks_listener *listener, rks_error *err)
{
    extensions *writer = *out = malloc(sizeof *writer);
    if (!writer) return rks_fail_memory(err);
    *writer = (extensions){ctx, trace};
    *listener =
        (rks_listener){writer, begin_listening, expect_messages, take_message, end_listening};
    RKS_TRY(rks_output_begin_shared(ctx, path, &writer->output, err));
    return rks_ext_sink_open(&writer->sink, ctx, writer->output, strlen(RKS_EXT_MAGIC), err);
}

rks_status rks_ext_writer_finish(rks_ext_writer *writer, rks_error *err)
{
    uint64_t size = strlen(RKS_EXT_MAGIC);
    if (rks_team_rank(writer->ctx) == 0)
        RKS_TRY(rks_output_write_at(writer->output, 0, RKS_EXT_MAGIC, size, err));
    RKS_TRY(write_all(writer, &size, err));
    return rks_output_commit(writer->output, err);
}

void rks_ext_writer_close(rks_ext_writer *writer)
{
    if (writer) release(writer);
    free(writer);
}

rks_status rks_ext_save(rks_context *ctx, rks_trace *trace, const char *path, rks_error *err)
{
    extensions *out;
    rks_listener unused;
    rks_status status = rks_ext_writer_open(ctx, trace, path, &out, &unused, err);
    if (status == RKS_OK) status = rks_ext_census_open(trace, &out->census, err);
    if (status == RKS_OK) status = rks_ext_census_read(ctx, out->census, err);
    if (status == RKS_OK) status = rks_ext_plan_make(ctx, trace, out->census, &out->plan, err);
    if (status == RKS_OK) status = rks_ext_writer_finish(out, err);
    rks_ext_writer_close(out);
    return status;
}
