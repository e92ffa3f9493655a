#!/usr/bin/env bash
# `fleet report` on simulated logs with known habits, and on a store of schema version 1.
# shellcheck source=tests/fleet/lib.sh
source "$(dirname "$0")/lib.sh"
"$BUILD/fleet_generate" logs 365
add 0 s.db logs

report s.db --limit 1000
cp stdout all.json
holds all.json '.totals.logs == 365 and .totals.logs_where_io_matters == 219'
holds all.json '[.by_finding[] | {(.id): .logs}] | add == {small_requests: 73, metadata: 73, few_stripes: 73}'
holds all.json '.findings[0].id == .by_finding[0].id and .period_unit == "month"'
holds all.json '[.periods[].logs] == [31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31]'
for list in by_finding users programs file_systems jobs periods; do
    holds all.json "([.${list}[].lost_hours] | add) / .totals.lost_hours - 1 | fabs < 1e-6"
    [ $list = periods ] || holds all.json "[.${list}[].lost_hours] | . == (sort | reverse)"
done
holds all.json 'all(.users[]; .name == "user\(.uid - 5000)")'
holds all.json 'all(.programs[] | select(.name | startswith("tracer")); .main_finding == "small_requests")'

# A job has the figures of its own report.
expect 0 "$RANKSCOPE" report --json "$(jq -r '.jobs[0].path' all.json)"
holds all.json ".jobs[0] | .main_finding == $(jq '[.findings[] | select(.seconds > 0)][0].id' stdout)"

holds all.json '(.jobs[0].job_id | type) == "string" and .job_stats[0].partial_flag == false'
report s.db --program 'train*'
holds stdout '.findings[0].evidence[0] == "The worst: " + .jobs[0].path'

# chooses COUNT FILTER...
chooses() {
    report s.db "${@:2}"
    holds stdout ".totals.logs == $1 and ([.periods[].logs] | add // 0) == $1"
}
chooses 31 --since 2025-03 --until 2025/3
holds stdout ".period_unit == \"day\" and .users[0].name == $(jq '.periods[2].worst_user' all.json)"
chooses 1 --since 2025-12-31
chooses 90 --until 2025-03-31
holds stdout '.periods[0].period == "2024-12-30" and .periods[0].logs == 5'
chooses 365 --since 2025 --until 2025
TZ=EST5 chooses 1 --until 2024
chooses 73 --program 'train*'
holds stdout '[.by_finding[].id] == ["metadata"]'
chooses 73 --finding Few_Stripes
chooses 0 --finding metadata --program 'solver?'
chooses 0 --user "x' OR 1 --"
chooses "$(jq '.users[0].logs' all.json)" --user "$(jq -r '.users[0].name' all.json)"
chooses "$(jq '.users[0].logs' all.json)" --user "$(jq -r '.users[0].uid' all.json)"
chooses "$(jq '.file_systems[0].logs' all.json)" --file-system "$(jq -r '.file_systems[0].name' all.json)/"
for wrong in --since=2025-02-30 --until=03/14/2025 --since=may --finding=x --module=x --limit=0 \
    --order-by=x --csv=x; do
    expect 2 "$RANKSCOPE" fleet report s.db $wrong
done

csv() {
    expect 0 "$RANKSCOPE" fleet report "${STORE:-s.db}" --csv "$@"
}
csv job_stats --module mpi-io
equal "$(head -1 stdout)" \
    log_file,job_id,uid,nprocs,start_time,end_time,run_time,perf_by_slowest,time_by_slowest,total_bytes,total_files,partial_flag
equal "$(wc -l <stdout)" 74
csv file_stats --order-by total_jobs --include-names 'mesh\d'
equal "$(awk -F, 'NR > 1 { sum += $9 } END { print NR, sum }' stdout)" "11 365"
cut -d, -f1,4- stdout >running.csv
csv file_stats --order-by total_jobs --include-names 'mesh\d' --since 2000
cut -d, -f1,4- stdout | cmp - running.csv
csv users --limit 1
equal "$(tail -1 stdout | cut -d, -f2,3)" "$(jq -r '.users[0] | "\(.name),\(.logs)"' all.json)"
expect 2 "$RANKSCOPE" fleet report s.db --csv job_stats --order-by reads

ask s.db "UPDATE jobs SET program = '=</script><b>' WHERE lost_seconds > 0"
csv programs
contains stdout "'=</script>"
expect 0 "$RANKSCOPE" fleet report s.db --html page.html
contains stdout "Users who lose most"
lacks page.html "</script><b>"
expect 2 "$RANKSCOPE" fleet report s.db --html s.db

# Neither the stored file nor its tables may ever change.
cp "$SOURCE/tests/data/fleet/version-1.db" old.db
for table in jobs findings users programs file_systems job_stats file_stats problems; do
    STORE=old.db csv $table
    cat stdout
done | diff - "$SOURCE/tests/data/fleet/version-1.csv"
report old.db
holds stdout '.totals.logs == 6 and .bad_logs == 1 and .damaged_logs == 1'
add 0 old.db logs/2025/2
report old.db
holds stdout '.totals.logs == 34'
