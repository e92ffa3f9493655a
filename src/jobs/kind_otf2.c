/* OTF2 as a kind of input. */
#include "base/text.h"
#include "formats/otf2/archive.h"
#include "jobs/kinds.h"
#include "jobs/trace_info.h"
#include <string.h>

static bool matches(const rks_probe *probe)
{
    if (probe->is_folder) return rks_otf2_is_in_folder(probe->path);
    if (probe->head_size >= 7 && memcmp(probe->head + 2, "OTF2", 5) == 0) return true;
    /* A damaged anchor, or another of a trace's files, gets its explanation from the reader. */
    const char *extension = strrchr(probe->path, '.');
    if (!extension) return false;
    if (strcmp(extension, ".otf2") == 0) return probe->head_size < 7;
    return (strcmp(extension, ".def") == 0 || strcmp(extension, ".evt") == 0) &&
           probe->head_size > 0 && probe->head[0] == 3;
}

static void describe_newer(const rks_otf2_archive *archive, rks_report *report)
{
    uint64_t records = 0;
    for (uint32_t at = 0; at < archive->defs->location_count; at++)
        records += archive->newer_records[at];
    rks_put_integer(rks_report_data(report), "skipped_records", (int64_t)records);
    if (records > 0)
        rks_fact(rks_report_headline(report), "Skipped records of a newer OTF2", RKS_UNIT_COUNT,
                 (double)records);
}

static rks_status info(rks_context *ctx, const char *const *paths, size_t count, rks_report *report,
                       rks_error *err)
{
    (void)count;
    rks_trace *trace;
    RKS_TRY(rks_otf2_open(ctx, paths[0], &trace, err));
    const rks_otf2_archive *archive = rks_otf2_archive_of(trace);
    char version[16];
    snprintf(version, sizeof version, "%u.%u.%u", archive->version[0], archive->version[1],
             archive->version[2]);
    rks_report_title(report, "OTF2 trace %s", paths[0]);
    rks_put_text(rks_report_data(report), "format", "otf2");
    rks_put_text(rks_report_data(report), "version", version);
    rks_fact_text(rks_report_headline(report), "Format", "OTF2 %s", version);

    bool reads_all =
        rks_setting(ctx, "check") || !archive->is_ordinary || rks_trace_is_small(trace);
    uint64_t events = 0;
    rks_status status = reads_all ? RKS_OK : rks_otf2_glance(trace, &events, err);
    if (status == RKS_OK)
        status = rks_trace_describe(trace, reads_all ? NULL : &events, report, err);
    if (status == RKS_OK && reads_all) describe_newer(archive, report);
    rks_trace_close(trace);
    return status;
}

const rks_kind rks_otf2_kind = {.name = "trace",
                                .noun = "an OTF2 trace",
                                .matches = matches,
                                .each_file = rks_otf2_each_file,
                                .open_trace = rks_otf2_open,
                                .info = info};
