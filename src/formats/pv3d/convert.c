#include "formats/pv3d/convert.h"

#include "base/team.h"
#include "base/text.h"
#include "formats/pv3d/describe.h"
#include "formats/pv3d/ext/write.h"
#include "formats/pv3d/text.h"
#include "formats/pv3d/write/job.h"
#include <malloc.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

static bool ends_with(const char *text, const char *ending)
{
    size_t length = strlen(text);
    return length >= strlen(ending) && strcmp(text + length - strlen(ending), ending) == 0;
}

static rks_status name_output(rks_v3_job *job, const char **output, rks_error *err)
{
    const char *ending = job->settings.as_text ? ".pv3dtxt" : ".pv3dbin";
    const char *given = *output;
    struct stat old;
    bool exists = given && stat(given, &old) == 0;
    if (given && (ends_with(given, "/") || !*given))
        return rks_fail(err, RKS_ERR_USAGE, "--output '%s' does not name a file", given);
    bool is_stream = given && rks_output_is_stream(given);
    if (is_stream && !job->settings.as_text && !(exists && S_ISCHR(old.st_mode)))
        return rks_fail(err, RKS_ERR_USAGE,
                        "%s: the binary form is not written in order, so it needs a file", given);
    if (!given) given = job->input.is_archive ? job->input.folder : job->input.file;
    if (*output && (is_stream || ends_with(given, ending) || ends_with(given, ".pv3d")))
        ending = "";
    if (!(*output = rks_arena_printf(&job->arena, "%s%s", given, ending)))
        return rks_fail_memory(err);
    return rks_output_check(job->ctx, *output, err);
}

static rks_status print_levels(const rks_v3_job *job, const char *name, rks_printer *out,
                               rks_error *err)
{
    rks_pv3d_body body = {rks_output_fd(job->output), name, job->body_at, job->body_size,
                          job->defs->location_count};
    uint64_t blocks = 0;
    for (unsigned l = 0; l < job->level_count; l++)
        blocks += job->levels[l].format.block_count;
    rks_progress_begin(job->ctx, "Writing text", blocks);
    rks_print(out, RKS_PV3D_TEXT_MAGIC "\n");
    rks_v3_print_header(job, out);
    rks_print(out, "\n");
    for (unsigned l = 0; l < job->level_count; l++)
        RKS_TRY(rks_pv3d_print_level(job->ctx, &body, &job->levels[l].format, out, err));
    return rks_printer_finish(out, err);
}

/* The text is printed from the binary form, which is written first and never committed. */
static rks_status write_text(rks_v3_job *job, const char *path, uint64_t *size, rks_error *err)
{
    bool is_first = rks_team_rank(job->ctx) == 0;
    /* It must lie where all processes see it, under a name that nobody else has taken. */
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    const char *binary =
        rks_team_size(job->ctx) > 1
            ? rks_arena_printf(&job->arena, "%s.binary", path)
            : rks_arena_printf(&job->arena, "%s/rankscope-%d-%ld", rks_tmp_folder(job->ctx),
                               (int)getpid(), now.tv_nsec);
    if (!binary) return rks_fail_memory(err);
    rks_output *text = NULL;
    rks_printer out = {0};
    rks_status st = is_first ? rks_output_begin(path, &text, err) : RKS_OK;
    if (st == RKS_OK) st = rks_output_begin_shared(job->ctx, binary, &job->output, err);
    if (st == RKS_OK) st = rks_v3_write(job, err);
    if (st == RKS_OK) st = rks_output_share_writes(job->output, err);
    /* The first process removes the binary form, which a slower one may have yet to open again. */
    if (st == RKS_OK) st = rks_team_barrier(job->ctx, err);
    if (st == RKS_OK && is_first) {
        st = rks_printer_open(&out, rks_output_stream(text), path, err);
        if (st == RKS_OK) st = print_levels(job, binary, &out, err);
        if (st == RKS_OK) *size = (uint64_t)RKS_MAX(ftello(out.stream), 0);
        if (st == RKS_OK) st = rks_output_commit(text, err);
    }
    rks_printer_release(&out);
    rks_output_close(text);
    return st;
}

static rks_status write_binary(rks_v3_job *job, const char *path, uint64_t *size, rks_error *err)
{
    RKS_TRY(rks_output_begin_shared(job->ctx, path, &job->output, err));
    if (!job->settings.plain) RKS_TRY(rks_ext_census_open(job->trace, &job->census, err));
    RKS_TRY(rks_v3_write(job, err));
    *size = job->body_at + job->body_size;
    if (!job->settings.plain) {
        malloc_trim(0); /* the extensions may use the whole budget again */
        RKS_TRY(rks_ext_append(job->ctx, job->trace, job->census, job->output, size, err));
    }
    RKS_TRY(rks_check_cancel(job->ctx, err));
    return rks_output_commit(job->output, err);
}

static void summarise(const rks_v3_job *job, const char *path, uint64_t size, rks_report *report)
{
    rks_report_title(report, "Wrote %s", path);
    rks_node *data = rks_report_data(report);
    rks_put_text(data, "output", path);
    const struct {
        const char *key;
        const char *label;
        rks_unit unit;
        uint64_t value;
    } facts[] = {
        {"locations", "Locations", RKS_UNIT_COUNT, job->defs->location_count},
        {"events", "Events", RKS_UNIT_COUNT, job->events},
        {"calls", "Calls", RKS_UNIT_COUNT, job->calls},
        {"bytes", "Size", RKS_UNIT_BYTES, size},
        {"spilled_bytes", "Spilled to disk", RKS_UNIT_BYTES, job->spilled_bytes},
        {"calls_never_left", "Calls never left", RKS_UNIT_COUNT, job->faults[RKS_V3_NEVER_LEFT]},
        {"stray_leaves", "Stray leaves", RKS_UNIT_COUNT, job->faults[RKS_V3_STRAY]},
        {"mismatched_leaves", "Mismatched leaves", RKS_UNIT_COUNT, job->faults[RKS_V3_MISMATCHED]},
        {"broken_counter_steps", "Counter resets and jumps", RKS_UNIT_COUNT,
         job->faults[RKS_V3_BROKEN_STEPS]},
    };
    for (size_t f = 0; f < RKS_COUNT(facts); f++) {
        rks_put_integer(data, facts[f].key, (int64_t)facts[f].value);
        if (facts[f].value)
            rks_fact(rks_report_headline(report), facts[f].label, facts[f].unit,
                     (double)facts[f].value);
    }
    rks_pv3d_level levels[RKS_PV3D_LEVELS];
    for (unsigned l = 0; l < job->level_count; l++)
        levels[l] = job->levels[l].format;
    rks_pv3d_describe_levels(report, levels, job->level_count, job->defs->ticks_per_second);
}

rks_status rks_pv3d_convert(rks_context *ctx, rks_trace *trace, const char *output,
                            rks_report *summary, rks_error *err)
{
    rks_v3_job job;
    uint64_t size = 0;
    rks_status st = rks_v3_open(ctx, trace, &job, err);
    if (st == RKS_OK) st = name_output(&job, &output, err);
    if (st == RKS_OK) st = rks_v3_share_out(&job, err);
    rks_budget_keep_pages(ctx);
    if (st == RKS_OK)
        st = (job.settings.as_text ? write_text : write_binary)(&job, output, &size, err);
    rks_budget_drop_pages(ctx);
    if (st == RKS_OK && summary) summarise(&job, output, size, summary);
    rks_output_close(job.output);
    rks_ext_census_close(job.census);
    rks_v3_close(&job);
    return st;
}
