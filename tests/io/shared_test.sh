#!/usr/bin/env bash
# The public logs: PyDarshan's figures, Drishti's codes, and the known answer for each problem job.
# shellcheck source=tests/support/lib.sh
source "$(dirname "$0")/../support/lib.sh"
need_shared
corpus=$SHARED/data/darshan

for log in "$corpus"/logs/*.darshan; do
    "$RANKSCOPE" report --json --drishti "$log" >"$(basename "$log")"
done
jq -c '{log: input_filename} + del(.sections)' -- *.darshan >reports

# Drishti gives nothing for made-old-310; for the others, also what it found before a crash.
jq -r '.log as $log | .drishti_details | to_entries[] | [$log, .key, .value.level, .value.figures]
    | @tsv' reports | grep -v ^made-old-310 | sort >codes
tail -n +2 "$corpus/drishti-findings.tsv" | grep -v CRASH | cut -f 1-4 | sort | diff - codes

# PyDarshan misreads the POSIX times of old big-endian logs, and of version 2 records.
jq -r '.log as $log | .ranks as $ranks | .duration_s as $run | .modules | to_entries[]
    | [$log, .key, $ranks, $run] + (.value | [(if .partial then 1 else 0 end), .files, .bytes_read,
        .bytes_written, .mib_per_s, .time_by_slowest_s, .read_only_files, .write_only_files,
        .read_write_files, .mean_file_size, .max_file_size, .cost_read_s, .cost_write_s,
        .cost_meta_s]) | map(. // "-") | @tsv' reports >figures
grep -E ' D2 |POSIX:2 ' "$corpus/SOURCES.md" | cut -d' ' -f2 >misread
awk -F'\t' '
    FILENAME == "misread" { misread[$1 ".darshan"]; next }
    FILENAME == "figures" { ours[$1, $2] = $0; next }
    FNR > 1 {
        rows++
        if (split(ours[$1, $2], got, "\t") != NF) { print "no row: " $1, $2; bad = 1; next }
        for (i = 3; i <= NF; i++) {
            if ($2 == "POSIX" && $1 in misread && (i == 9 || i == 10 || i == 18)) continue
            want = i == 4 && $i < 0 ? "-" : $i
            slack = (i == 4 ? 1e-4 : i == 14 ? 0.006 : 0) + 1e-9 * (want < 0 ? -want : want)
            if (want == "-" || got[i] == "-" ? want == got[i] : (got[i] - want) ^ 2 <= slack ^ 2)
                continue
            print $1, $2, "column " i ": " got[i] ", not " want
            bad = 1
        }
    }
    END { exit bad || rows < 150 }' misread figures "$corpus/summary-figures.tsv"

jq -se 'all(([.findings[].seconds] | add) <= .verdict.io_s + 1e-9
    and (.verdict.io_s >= 1 or all(.findings[]; .level != "high")))' reports >/dev/null

# says LOG PLACE ID TEXT...: the finding at that place.
says() {
    jq -r ".findings[$2] | .id, .summary" "$1.darshan" >finding
    equal "$(head -n 1 finding)" "$3"
    for text in "${@:4}"; do contains finding "$text"; done
}
says badost 0 slow_ost "OST 14" "85 files" "275 s to 778 s" "1,963" "16.9 s"
holds badost.darshan '.findings[0] | .seconds > 755 and .seconds < 765 and .owner == "system"'
says imbalanced-io 0 few_stripes "Rank 0" "98.6 GiB" "stripe count 1" "583 s"
holds imbalanced-io.darshan '.partial and (.layers_s["MPI-IO"] / 10 | round) == 124'
says skew-app 0 io_negligible "754 s" "2.0%"
says skew-app 1 few_stripes "Rank 0 writes all 40.6 GiB" "65,536 ranks" "stripe count 1"
says openpmd-1024 0 small_requests "All 1,024 ranks issue tiny reads" "122,862 calls"
says openpmd-384 0 small_requests "collective writes" "768 calls" "1.50 MiB" "45.3%"
says openpmd-384 2 extra_traffic "reads 24.1 GiB although MPI-IO reads nothing"
says e3sm-heatmap 0 inside_mpiio "699 s of 727 s" "284 s in POSIX" "collective writes"
says partial-dxt 1 repeated_reads "One byte" "1,000,000 times"
says partial-dxt 2 partial_data "trace is incomplete"
says dxt-serial 0 impossible_time "exceeds the run time"
says dlio-2110487 1 repeated_reads "5.1 times"
says made-uncompressed 0 unknown_run_time
for log in rel-x86-3.5.0.darshan h5-diag-*.darshan graph-*.darshan; do
    holds "$log" '[.findings[].id] == ["io_negligible"]'
done

expect 0 "$RANKSCOPE" report --json "$corpus"/logs/dlio-*.darshan
holds stdout '.ranks == 13 and (.duration_s | floor) == 159 and .verdict.cause == "repeated_reads"'
holds stdout '.verdict | .io_least_s < 7 and .io_most_s > 30 and .io_most_s < 40 and (.negligible | not)'

# The ranks that a cut log lacks are not idle.
head -c 200000 "$corpus/logs/badost.darshan" >cut.log
expect 3 "$RANKSCOPE" report --json cut.log
holds stdout '[.findings[].id] == ["stragglers"]'
