#!/usr/bin/env bash
# The public logs: job_stats and file_stats against PyDarshan's figures.
# shellcheck source=tests/fleet/lib.sh
source "$(dirname "$0")/lib.sh"
need_shared
add 0 s.db "$SHARED/data/darshan/logs"
holds stdout '.added == 77'
report s.db
holds stdout '[.jobs[] | select(.path | endswith("/badost.darshan"))][0].main_finding == "slow_ost"'
report s.db --include-names '/A$'
holds stdout '.file_stats[0] | .total_bytes == 30000 and (.perf_by_slowest / 1e6 | round) == 144'

# PyDarshan misreads the times of some big-endian logs.
equal "$(ask s.db -cmd '.mode tabs' -cmd ".import --schema temp '$SHARED/data/darshan/summary-figures.tsv' peer" "
    SELECT count(*) > 100, count(*) - total(m.total_files = peer.files_accessed + 0
        AND m.total_bytes = peer.bytes_read + peer.bytes_written
        AND (abs(m.time_by_slowest - peer.time_by_slowest_s) <= 1e-6 * (1 + m.time_by_slowest)
             OR peer.log LIKE 'rel-ppc64-%'))
    FROM peer LEFT JOIN logs ON path LIKE '%/' || peer.log
    LEFT JOIN job_modules AS m ON m.log = logs.log AND m.module = peer.module")" $'1\t0.0'

# Each job has the verdict of its own report, and one whose I/O is negligible is never the worst.
for log in "$SHARED"/data/darshan/logs/*.darshan; do "$RANKSCOPE" report --json "$log"; done >own
same_output "jq -r '.verdict | [(.io_s * 1000 | round), .cause // \"\", (if .negligible then 1 else 0 end)] | join(\"|\")' own | sort" \
    "ask s.db 'SELECT CAST(round(io_seconds * 1000) AS INTEGER), main_finding, negligible FROM jobs' | sort"
report s.db
holds stdout '(.jobs[0].path | endswith("/badost.darshan")) and .findings[0].id == "slow_ost"'
holds stdout '[.jobs, .findings] | tostring | contains("skew-app") | not'
