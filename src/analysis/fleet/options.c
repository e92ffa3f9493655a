#include "analysis/fleet/options.h"

enum { ADD = RKS_JOB_FLEET_ADD, REPORT = RKS_JOB_FLEET_REPORT };

const rks_option rks_fleet_options[] = {
    {"paths-from", "FILE", "also add the paths in this file, one a line; - is standard input", ADD},
    {"rejudge", NULL, "also read again every log that an earlier release judged", ADD},
    {"most-files", "N", "file rows to keep per log, the slowest first (default 1000)", ADD},
    {"threshold", "NAME=VALUE", "change a threshold of the findings; may repeat", ADD},
    {"since", "DATE", "only jobs that began on or after 2025, 2025-03 or 2025-03-14", REPORT},
    {"until", "DATE", "only jobs that began up to the end of this year, month or day", REPORT},
    {"user", "USER", "only this user, by name or number", REPORT},
    {"program", "NAME", "only this program; * and ? are wildcards", REPORT},
    {"file-system", "MOUNT", "only jobs that spent most of their I/O time there", REPORT},
    {"finding", "ID", "only jobs with this finding, such as small_requests", REPORT},
    {"limit", "N", "rows per table (default 20; in CSV, all)", REPORT},
    {"module", "NAME", "of job_stats and file_stats: POSIX (default), MPI-IO, STDIO, DFS, DAOS",
     REPORT},
    {"order-by", "COLUMN", "of job_stats and file_stats (default total_bytes)", REPORT},
    {"include-names", "REGEX", "only the files whose name matches; may repeat", ADD | REPORT},
    {"exclude-names", "REGEX", "leave out the files whose name matches; may repeat", ADD | REPORT},
    {0},
};
