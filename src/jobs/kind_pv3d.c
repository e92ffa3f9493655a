/* PV3D as a kind of input. A file has a version 3 part, extensions, or both. */
#include "base/file.h"
#include "formats/pv3d/describe.h"
#include "formats/pv3d/ext/read.h"
#include "formats/pv3d/file.h"
#include "jobs/kinds.h"
#include "jobs/trace_info.h"
#include <string.h>
#include <unistd.h>

enum { MAGIC_SIZE = sizeof RKS_PV3D_MAGIC - 1 };

static bool matches(const rks_probe *probe)
{
    return probe->head_size >= MAGIC_SIZE &&
           (memcmp(probe->head, RKS_PV3D_MAGIC, MAGIC_SIZE) == 0 ||
            memcmp(probe->head, RKS_PV3D_TEXT_MAGIC, MAGIC_SIZE) == 0 ||
            memcmp(probe->head, RKS_EXT_MAGIC, MAGIC_SIZE) == 0);
}

static rks_status open_extensions(const char *path, rks_ext_file **extensions, bool *has_v3,
                                  rks_error *err)
{
    char magic[MAGIC_SIZE];
    int fd = -1;
    uint64_t size = 0;
    RKS_TRY(rks_file_open(path, &fd, &size, err));
    rks_status st = rks_file_read_at(fd, path, 0, magic, sizeof magic, err);
    close(fd);
    RKS_TRY(st);
    if (memcmp(magic, RKS_PV3D_TEXT_MAGIC, MAGIC_SIZE) == 0)
        return rks_fail(err, RKS_ERR_FORMAT,
                        "%s is PV3D's text form, which is only written; convert the trace with "
                        "--format bin",
                        path);
    *has_v3 = memcmp(magic, RKS_EXT_MAGIC, MAGIC_SIZE) != 0;
    RKS_TRY(rks_ext_open(path, extensions, err));
    if (*extensions || *has_v3) return RKS_OK;
    return rks_fail(err, RKS_ERR_FORMAT, "%s is cut short; copy or convert it again", path);
}

/* For a file in which no extensions were found. */
static void warn_of_damage(rks_context *ctx, const rks_pv3d_file *file)
{
    if (json_object_object_get(file->header, "extensions"))
        rks_warn_damage(ctx, "%s is cut short: only its version 3 part is left", file->body.name);
    if (file->is_incomplete)
        rks_warn_damage(ctx, "%s was converted from a damaged input, so it is incomplete",
                        file->body.name);
}

static rks_status open_trace(rks_context *ctx, const char *path, rks_trace **out, rks_error *err)
{
    rks_ext_file *extensions = NULL;
    rks_pv3d_file *file = NULL;
    bool has_v3 = false;
    *out = NULL;
    RKS_TRY(open_extensions(path, &extensions, &has_v3, err));
    if (extensions) return rks_ext_open_trace(ctx, extensions, out, err);
    RKS_TRY(rks_pv3d_open(path, 0, &file, err));
    warn_of_damage(ctx, file);
    return rks_pv3d_open_trace(ctx, file, out, err);
}

static void put_count(rks_report *report, const char *key, const char *label, uint64_t count)
{
    rks_put_integer(rks_report_data(report), key, (int64_t)count);
    rks_fact(rks_report_headline(report), label, RKS_UNIT_COUNT, (double)count);
}

/* What the extensions would say better. */
static void describe_header(const rks_pv3d_file *file, bool is_checked, rks_report *report)
{
    double duration = (double)file->length / (double)file->ticks_per_second;
    json_object *options = json_object_object_get(file->header, "options");
    rks_put_text(rks_report_data(report), "source", rks_pv3d_text(options, "anchor"));
    rks_fact_text(rks_report_headline(report), "Source", "%s", rks_pv3d_text(options, "anchor"));
    rks_put_number(rks_report_data(report), "duration_s", duration);
    rks_fact(rks_report_headline(report), "Duration", RKS_UNIT_SECONDS, duration);
    put_count(report, "locations", "Locations", file->body.ranks);
    put_count(report, "regions", "Regions",
              file->levels->source_calls ? json_object_array_length(file->regions) : 0);
    rks_put_bool(rks_report_data(report), "checked", is_checked);
}

/* It takes over `extensions`. */
static rks_status describe_extensions(rks_context *ctx, rks_ext_file *extensions, bool checks,
                                      rks_report *report, rks_error *err)
{
    uint64_t events = rks_ext_scalar(&extensions->directory, "events");
    put_count(report, "messages", "Messages", rks_ext_scalar(&extensions->directory, "messages"));
    rks_trace *trace = NULL;
    RKS_TRY(rks_ext_open_trace(ctx, extensions, &trace, err));
    bool reads_all = checks || rks_trace_is_small(trace);
    rks_status st = rks_trace_describe(trace, reads_all ? NULL : &events, report, err);
    rks_trace_close(trace);
    return st;
}

static rks_status info(rks_context *ctx, const char *const *paths, size_t count, rks_report *report,
                       rks_error *err)
{
    (void)count;
    rks_ext_file *extensions = NULL;
    rks_pv3d_file *file = NULL;
    bool has_v3 = false;
    bool checks = rks_setting(ctx, "check") != NULL;
    rks_status st = open_extensions(paths[0], &extensions, &has_v3, err);
    if (st == RKS_OK && has_v3)
        st = rks_pv3d_open(paths[0], extensions ? extensions->start : 0, &file, err);
    if (st == RKS_OK && checks && file) st = rks_pv3d_check(ctx, file, err);
    if (st == RKS_OK && checks && extensions) st = rks_ext_check(ctx, extensions, err);
    if (st != RKS_OK) goto done;

    rks_report_title(report, "PV3D file %s", paths[0]);
    rks_put_text(rks_report_data(report), "format", "pv3d");
    rks_put_bool(rks_report_data(report), "extensions", extensions != NULL);
    rks_fact_text(rks_report_headline(report), "Format", "PV3D %s",
                  !file        ? "extensions alone"
                  : extensions ? "3 with extensions"
                               : "3");
    if (extensions) {
        st = describe_extensions(ctx, extensions, checks, report, err);
        extensions = NULL;
    } else if (file) {
        warn_of_damage(ctx, file);
        describe_header(file, checks, report);
    }
    if (st == RKS_OK && file) {
        rks_put_integer(rks_report_data(report), "version", RKS_PV3D_VERSION);
        put_count(report, "calls", "Calls", file->levels->source_calls);
        rks_pv3d_describe_levels(report, file->levels, file->level_count, file->ticks_per_second);
    }
    if (checks) rks_fact_text(rks_report_headline(report), "Check", "every byte read, no fault");
done:
    rks_ext_close(extensions);
    rks_pv3d_close(file);
    return st;
}

static bool is_made_from(const char *path, const char *const *sources, size_t count)
{
    rks_pv3d_file *file;
    if (count != 1 || rks_pv3d_open(path, 0, &file, NULL) != RKS_OK) return false;
    const char *source = rks_pv3d_text(json_object_object_get(file->header, "options"), "anchor");
    bool is_named = strcmp(basename(source), basename(sources[0])) == 0;
    rks_pv3d_close(file);
    return is_named;
}

const rks_kind rks_pv3d_kind = {.name = "trace",
                                .noun = "a PV3D file",
                                .matches = matches,
                                .open_trace = open_trace,
                                .info = info,
                                .written_as = "pv3d",
                                .is_made_from = is_made_from};
