/* The viewer and one input as a folder that any static server with range requests can host. */
#include "jobs/export.h"
#include <strings.h>

#include "base/file.h"
#include "base/output.h"
#include "report/assets.h"
#include "serve/manifest.h"
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>

static const char report_name[] = "report/0.json";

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

/* Under a context of their own, so that the warnings of the first reading do not come twice. */
static rks_status save_analysis(const rks_context *ctx, const rks_shown *shown, const char *folder,
                                rks_error *err)
{
    rks_context *silent;
    RKS_TRY(rks_context_copy(ctx, &silent, err));
    rks_status status = rks_shown_save_analysis(silent, shown, within(folder, report_name).text,
                                                within(folder, "overlay/0.pv3dbin").text, err);
    rks_context_close(silent);
    return status;
}

static rks_status fill(rks_context *ctx, rks_shown *shown, const char *folder, rks_error *err)
{
    for (const rks_asset *asset = rks_assets; asset->name; asset++)
        RKS_TRY(save(folder, asset->name, asset->bytes, asset->size, err));
    static const char *const parts[] = {"data", "report", "overlay", NULL};
    for (const char *const *part = parts; *part; part++)
        RKS_TRY(rks_folder_create(within(folder, *part).text, 0777, err));

    site_path timeline = within(folder, "data/0.pv3dbin");
    struct stat file;
    RKS_TRY(rks_shown_convert(ctx, shown, timeline.text, within(folder, report_name).text, err));
    if (stat(timeline.text, &file) == 0) shown->timeline_size = (uint64_t)file.st_size;
    if (shown->has_timeline && !shown->lossy) RKS_TRY(save_analysis(ctx, shown, folder, err));

    char *manifest;
    RKS_TRY(rks_manifest(shown, 1, false, &manifest, err));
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
    rks_shown shown = {.input = input->paths[0], .kind = input->kind};
    rks_output *output;
    if (input->count > 1) return rks_fail(err, RKS_ERR_USAGE, "a site shows one input");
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
    RKS_TRY(rks_input_open(ctx, inputs, count, &input, err));
    return strcasecmp(format, "site") == 0 ? export_site(ctx, &input, output, err)
                                           : rks_export_format(ctx, &input, format, output, err);
}
