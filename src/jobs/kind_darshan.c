#include "jobs/kinds.h"

#include "analysis/io/commands.h"
#include "analysis/io/locate.h"
#include "formats/darshan/dxt_trace.h"
#include "formats/darshan/info.h"
#include "formats/darshan/log.h"

static bool matches(const rks_probe *probe)
{
    return probe->is_folder ? rks_io_holds_logs(probe->path)
                            : rks_darshan_matches(probe->head, probe->head_size);
}

const rks_kind rks_darshan_kind = {
    .name = "darshan",
    .noun = "a Darshan log",
    .matches = matches,
    .open_trace = rks_dxt_open_trace,
    .info = rks_darshan_info,
    .explain = rks_io_explain,
    .diff = rks_io_diff,
    .options = rks_io_options,
};
