#include "pmon/commands.h"
#include "pmon/source.h"

static bool matches(const rks_probe *probe)
{
    return !probe->is_folder && rks_pmon_recognise(probe->path);
}

rks_status rks_pmon_refuse_window(const rks_context *ctx, const char *what, rks_error *err)
{
    if (!rks_setting(ctx, "begin") && !rks_setting(ctx, "end") && !rks_setting(ctx, "ranks"))
        return RKS_OK;
    return rks_fail(err, RKS_ERR_USAGE,
                    "the %s of a PerfMon file covers the whole job; leave out --begin, --end and "
                    "--ranks",
                    what);
}

const rks_kind rks_pmon_kind = {
    .name = "pmon",
    .noun = "a PerfMon file",
    .matches = matches,
    .open_trace = rks_pmon_open_trace,
    .info = rks_pmon_info,
    .explain = rks_pmon_explain,
    .diff = rks_pmon_diff,
    .exporters = (const rks_exporter[]){{"callgrind", rks_pmon_export_callgrind},
                                        {"csv", rks_pmon_export_csv},
                                        {0}},
    .options = (const rks_option[]){{"domains", "FILE",
                                     "PerfMon: each algorithm's domain, as lines or as JSON",
                                     RKS_JOB_REPORT | RKS_JOB_DIFF | RKS_JOB_EXPORT},
                                    {0}},
};
