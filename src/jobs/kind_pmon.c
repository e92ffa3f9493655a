#include "analysis/pmon/commands.h"
#include "export/pmon.h"
#include "formats/pmon/source.h"
#include "formats/pmon/timeline.h"
#include "jobs/kinds.h"

static bool matches(const rks_probe *probe)
{
    return !probe->is_folder && rks_pmon_recognise(probe->path);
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
