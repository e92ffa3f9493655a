#include "formats/otf2/export.h"
#include "export/callgrind.h"
#include "export/csv.h"
#include "export/perfetto.h"
#include "export/png.h"
#include "jobs/export.h"
#include "jobs/guard.h"
#include "trace/align.h"
#include <strings.h>

static const struct trace_exporter {
    const char *format;
    rks_status (*write)(rks_context *ctx, rks_trace *trace, const char *output, rks_error *err);
    bool
        is_timeline; /* so that clocks that disagree would mislead; the others are copies or sums */
} trace_exporters[] = {
    {"png", rks_export_png, true},       {"perfetto", rks_export_perfetto, true},
    {"callgrind", rks_export_callgrind}, {"csv", rks_export_csv},
    {"otf2", rks_export_otf2},           {0},
};

rks_status rks_export_format(rks_context *ctx, const rks_input *input, const char *format,
                             const char *output, rks_error *err)
{
    const struct trace_exporter *general = trace_exporters;
    while (general->format && strcasecmp(general->format, format) != 0)
        general++;
    if (!general->format)
        return rks_fail(err, RKS_ERR_USAGE,
                        "--to %s: give one of png, site, perfetto, callgrind, csv, otf2", format);

    if (rks_setting(ctx, "hide-paths"))
        return rks_fail(err, RKS_ERR_USAGE, "--hide-paths is for --to site");
    RKS_TRY(rks_guard_check(&(rks_guard){ctx, input, general->format}, output, err));
    for (const rks_exporter *own = input->kind->exporters; own && own->format; own++)
        if (input->count == 1 && strcasecmp(own->format, format) == 0)
            return own->write(ctx, input->paths[0], output, err);

    rks_trace *trace;
    RKS_TRY(rks_input_open_joined(ctx, input->paths, input->count, &trace, err));
    rks_status status = general->is_timeline ? rks_trace_repair_clocks(ctx, trace, err) : RKS_OK;
    if (status == RKS_OK) status = general->write(ctx, trace, output, err);
    rks_trace_close(trace);
    return status;
}
