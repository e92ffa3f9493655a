/* The viewer and one input as a folder that any static server with range requests can host. */
#include "jobs/export.h"
#include <strings.h>

#include "base/file.h"
#include "base/output.h"
#include "formats/pv3d/ext/write.h"
#include "jobs/options.h"
#include "report/assets.h"
#include "serve/manifest.h"
#include "serve/privacy.h"
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static const char TIMELINE[] = "data/0.pv3dbin";

typedef struct site_path {
    char text[PATH_MAX];
} site_path;

static site_path within(const char *folder, const char *name)
{
    site_path path;
    snprintf(path.text, sizeof path.text, "%s/%s", folder, name);
    return path;
}

static rks_status save(const char *folder, const char *name, const char *bytes, size_t size,
                       rks_error *err)
{
    rks_output *output;
    RKS_TRY(rks_output_begin(within(folder, name).text, &output, err));
    rks_status status = rks_output_write_at(output, 0, bytes, size, err);
    if (status == RKS_OK) status = rks_output_commit(output, err);
    rks_output_close(output);
    return status;
}

/* A kind that cannot hide paths itself would refuse the option. */
static rks_status explain_input(rks_context *ctx, const rks_shown *shown, rks_report **report,
                                rks_error *err)
{
    if (!rks_setting(ctx, "hide-paths") || rks_kind_has_option(shown->input.kind, "hide-paths"))
        return rks_shown_explain(ctx, shown, NULL, report, err);
    rks_context_forget(ctx, "hide-paths");
    rks_status status = rks_shown_explain(ctx, shown, NULL, report, err);
    rks_status restored = rks_context_store(ctx, "hide-paths", NULL, status == RKS_OK ? err : NULL);
    if (restored != RKS_OK) rks_report_close(*report);
    return status == RKS_OK ? restored : status;
}

static rks_status save_analysis(rks_context *ctx, const rks_shown *shown, rks_trace *trace,
                                const char *folder, rks_error *err)
{
    rks_report *report;
    site_path overlay = within(folder, "overlay/0.pv3dbin");
    RKS_TRY(rks_shown_has_overlay(shown)
                ? rks_shown_analyse(ctx, shown, trace, within(folder, TIMELINE).text, overlay.text,
                                    &report, err)
                : explain_input(ctx, shown, &report, err));
    rks_status status = rks_privacy_edit_report(ctx, shown->input.kind, report, err);
    if (status == RKS_OK)
        status =
            rks_report_save(report, RKS_REPORT_JSON, within(folder, "report/0.json").text, err);
    rks_report_close(report);
    return status;
}

static rks_status save_trace(rks_context *ctx, rks_shown *shown, rks_trace *trace,
                             const char *folder, rks_error *err)
{
    RKS_TRY(rks_input_align(ctx, trace, err));
    site_path timeline = within(folder, TIMELINE);
    RKS_TRY(rks_shown_has_overlay(shown) ? save_analysis(ctx, shown, trace, folder, err)
                                         : rks_ext_save(ctx, trace, timeline.text, err));
    struct stat file;
    if (stat(timeline.text, &file) == 0) shown->timeline_size = (uint64_t)file.st_size;
    return rks_shown_find_anchors(shown, trace, err);
}

static rks_status save_run(rks_context *ctx, rks_shown *shown, const char *folder, rks_error *err)
{
    rks_trace *trace;
    rks_trace *copy = NULL;
    RKS_TRY(rks_shown_open_trace(ctx, shown, &trace, err));
    rks_status status = trace ? rks_privacy_copy_trace(ctx, trace, &copy, err) : RKS_OK;
    if (status == RKS_OK && trace)
        status = save_trace(ctx, shown, copy ? copy : trace, folder, err);
    rks_trace_close(copy);
    rks_trace_close(trace);
    if (status != RKS_OK || !shown->input.kind->explain) return status;
    /* A kind with a report of its own reads the input again, and would repeat its warnings. */
    rks_context *silent;
    RKS_TRY(rks_context_copy(ctx, &silent, err));
    status = save_analysis(shown->has_timeline ? silent : ctx, shown, NULL, folder, err);
    rks_context_close(silent);
    return status;
}

/* "hide-arguments" is no option of the user's: it tells a log's report that it is for a site. */
static rks_status publish(rks_context *ctx, rks_shown *shown, const char *folder, rks_error *err)
{
    if (!rks_setting(ctx, "arguments"))
        RKS_TRY(rks_context_store(ctx, "hide-arguments", NULL, err));
    rks_status status = save_run(ctx, shown, folder, err);
    rks_context_forget(ctx, "hide-arguments");
    if (!rks_setting(ctx, "hide-paths")) return status;
    snprintf(shown->title, sizeof shown->title, RKS_HIDDEN_TITLE);
    if (!shown->has_timeline)
        snprintf(shown->why_no_timeline, sizeof shown->why_no_timeline,
                 "This input has no timeline.");
    return status;
}

static rks_status fill(rks_context *ctx, rks_shown *shown, const char *folder, rks_error *err)
{
    for (const rks_asset *asset = rks_assets; asset->name; asset++)
        RKS_TRY(save(folder, asset->name, asset->bytes, asset->size, err));
    static const char *const parts[] = {"data", "report", "overlay", NULL};
    for (const char *const *part = parts; *part; part++)
        RKS_TRY(rks_folder_create(within(folder, *part).text, 0777, err));

    RKS_TRY(publish(ctx, shown, folder, err));

    char *manifest;
    RKS_TRY(rks_manifest_json(&(rks_manifest){(const rks_shown *[]){shown}, 1}, &manifest, err));
    rks_status status = save(folder, "manifest.json", manifest, strlen(manifest), err);
    free(manifest);
    return status;
}

static rks_status export_site(rks_context *ctx, const rks_input *input, const char *folder,
                              rks_error *err)
{
    if (rks_setting(ctx, "begin") || rks_setting(ctx, "end") || rks_setting(ctx, "ranks"))
        return rks_fail(err, RKS_ERR_USAGE,
                        "a site shows a whole input; for a part, export it with --to otf2 first");
    if (rks_setting(ctx, "hide-paths") &&
        (rks_setting(ctx, "arguments") || rks_setting(ctx, "sources")))
        return rks_fail(err, RKS_ERR_USAGE,
                        "--hide-paths does not go with --arguments or --sources");
    rks_shown shown = {*input, .has_sources = rks_setting(ctx, "sources") != NULL};
    rks_shown_set_title(&shown);
    rks_output *output;
    RKS_TRY(rks_output_begin_folder(folder, &output, err));
    rks_status status = fill(ctx, &shown, rks_output_staging(output), err);
    if (status == RKS_OK) status = rks_output_commit(output, err);
    rks_output_close(output);
    return status;
}

rks_status rks_export(rks_context *ctx, const char *input, const char *format, const char *output,
                      rks_error *err)
{
    return rks_export_run(ctx, &input, 1, format, output, err);
}

rks_status rks_export_run(rks_context *ctx, const char *const *inputs, size_t count,
                          const char *format, const char *output, rks_error *err)
{
    rks_input input;
    if (count == 0) return rks_fail(err, RKS_ERR_USAGE, "name an input");
    rks_status status = rks_input_open(ctx, RKS_JOB_EXPORT, inputs, count, &input, err);
    if (status == RKS_OK)
        status = strcasecmp(format, "site") == 0
                     ? export_site(ctx, &input, output, err)
                     : rks_export_format(ctx, &input, format, output, err);
    if (status != RKS_OK && err) rks_unalias(ctx, err->message, sizeof err->message);
    rks_input_release(&input);
    return status;
}
