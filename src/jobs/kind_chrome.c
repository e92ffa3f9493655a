/* Chrome trace-event JSON as a kind of input. */
#include "export/perfetto.h"
#include "formats/chrome/chrome.h"
#include "jobs/kinds.h"
#include "jobs/trace_info.h"

static bool holds_events(const rks_probe *probe)
{
    return rks_chrome_recognise(probe->path, probe->is_folder, true);
}

static bool holds_json(const rks_probe *probe)
{
    return !probe->is_folder && rks_chrome_recognise(probe->path, false, false);
}

static rks_status open_joined(rks_context *ctx, const char *const *paths, size_t count,
                              rks_trace **out, rks_error *err)
{
    return rks_chrome_open(ctx, paths, count, NULL, out, err);
}

static rks_status open_trace(rks_context *ctx, const char *path, rks_trace **out, rks_error *err)
{
    return open_joined(ctx, &path, 1, out, err);
}

static void describe_files(const rks_chrome_summary *summary, rks_report *report)
{
    const rks_chrome_counts *counts = &summary->counts;
    const struct {
        const char *key;
        const char *label;
        uint64_t count;
    } figures[] = {
        {"files", "Files", summary->files},
        {"json_events", "Events in the JSON", counts->events},
        {"repaired_events", "Repaired, not valid JSON", counts->repaired},
        {"skipped_places", "Places skipped as unreadable", counts->skipped},
        {"dropped_events", "Left out, without a time or begin", counts->dropped},
        {"clipped_spans", "Spans clipped to nest", counts->clipped},
        {"steps", "Steps, of all ranks", counts->steps},
        {"gpu_operations", "Kernels and copies", counts->gpu_operations},
        {"gpu_operations_without_launch", "Of those, without a launch", counts->without_launch},
        {"gpu_operations_before_launch", "Of those, before their launch", counts->before_launch},
    };
    for (size_t at = 0; at < RKS_COUNT(figures); at++) {
        rks_put_integer(rks_report_data(report), figures[at].key, (int64_t)figures[at].count);
        if (figures[at].count)
            rks_fact(rks_report_headline(report), figures[at].label, RKS_UNIT_COUNT,
                     (double)figures[at].count);
    }
}

static rks_status info(rks_context *ctx, const char *const *paths, size_t count, rks_report *report,
                       rks_error *err)
{
    rks_trace *trace;
    rks_chrome_summary summary;
    RKS_TRY(rks_chrome_open(ctx, paths, count, &summary, &trace, err));
    rks_report_title(report, "Chrome trace %s%s", paths[0], count > 1 ? " and others" : "");
    rks_put_text(rks_report_data(report), "format", "chrome");
    rks_fact_text(rks_report_headline(report), "Format", "Chrome trace-event JSON");
    describe_files(&summary, report);
    rks_status status = rks_trace_describe(trace, NULL, report, err);
    rks_trace_close(trace);
    return status;
}

const rks_kind rks_chrome_kind = {.name = "trace",
                                  .noun = "a Chrome trace",
                                  .matches = holds_events,
                                  .each_file = rks_chrome_each_file,
                                  .open_trace = open_trace,
                                  .open_joined = open_joined,
                                  .info = info,
                                  .written_as = "perfetto",
                                  .is_written_by_us = rks_perfetto_is_export};

/* Its events may lie further in than was looked at. If there are none, the reader says what it is.
 */
const rks_kind rks_other_json_kind = {.name = "trace",
                                      .noun = "a JSON file",
                                      .matches = holds_json,
                                      .open_trace = open_trace,
                                      .open_joined = open_joined,
                                      .info = info};
