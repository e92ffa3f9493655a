#!/usr/bin/env bash
# prmon's series: any set of columns, children and workers, growth, and the gate on memory.
source "$(dirname "$0")/lib.sh"

# series SAMPLES NAME=AWK_EXPRESSION...: a sample every 10 s, at the time t.
series() {
    local samples=$1 header=Time row='1700000000 + t' column
    shift
    for column; do
        header+='\t'${column%%=*}
        row+=", (${column#*=})"
    done
    awk -v OFS='\t' "BEGIN { print \"$header\"; for (t = 0; t < 10 * $samples; t += 10) print $row }"
}

for columns in 'wtime=t pss=5000 rss=5200 utime=t stime=0' 'utime=t' 'utime=t rchar=9 ngpus=1'; do
    # shellcheck disable=SC2086
    series 13 $columns >few.txt
    report 0 few.txt
    says '.cpu_s == 120 and .wall_s == 120 and .findings == [] and (.title | contains("Athena") | not)'
done
series 13 rx_bytes=t stime=0 >network.txt
report 0 network.txt
says '.cpu_s == null and .prmon.bytes_received == 120'
{ printf '# run 7\r\n\r\n' && cat few.txt; } >titled.txt
report 0 titled.txt
says '.cpu_s == 120'
tr '\n\t' '\r ' <few.txt >mac.txt
report 0 mac.txt
says '.cpu_s == 120'
series 2 'pss="9.000"' >grouped.txt
report 3 grouped.txt
contains stderr "thousands separators"
series 13 speed=t >other.txt
report 1 other.txt

# The time of a child moves to other columns when it ends.
series 7 'utime=t < 30 ? t : 10' 'cutime=t < 30 ? 0 : t - 10' stime=0 cstime=0 rbytes=7 >child.txt
report 0 child.txt
says '.cpu_s == 60 and .findings == [] and .prmon.disk_bytes_read == 7'

# The parent of eight workers sleeps while they compute.
job perfmonmt | jq 'del(.componentLevel, .eventLevel) | .summary.nEvents = 0
    | .summary.snapshotLevel = {Initialize: {dCPU: 20000, dWall: 60000}}' >parent.json
series 21 'utime=t < 60 ? t / 3 : 8 * t - 460' stime=0 nprocs=9 rss=8000 >workers.txt
report 0 parent.json workers.txt
says '.cpu_s == 1140 and .wall_s == 200 and [.findings[].id] == ["slow_initialisation"]'
says '.findings[0] | .seconds == 60 and (.advice | contains("No event") | not)'

# A rising floor shows in a series of any length, and peaks, ramps and the exit do not mislead.
growth() {
    series "$1" utime=t "$2" >series.txt
    report 0 series.txt
}
for samples in 5 9 25 60; do
    growth $samples 'pss=9000 + 20 * t'
    says '[.findings[] | .id, .kb_per_minute] == ["memory_growth", 1200]'
done
growth 12 'vmem=t == 110 ? 10 : 9000 + 20 * t'
says '.findings[0].kb_per_minute == 1200'
growth 60 'rss=9000 + 10 * t + (t % 30 ? 0 : 9 * t)'
says '.findings[0].id == "memory_growth" and (.findings[0].kb_per_minute - 600 | fabs) < 40'
for shape in '9000 + (t % 30 ? 0 : 9 * t)' 't < 400 ? 20 * t : 8000' '9000 + t % 70 * 50'; do
    growth 60 "rss=$shape"
    says '.findings == []'
done
growth 3 'rss=9000 + 20 * t'
says '[.findings[].id] == ["too_few_samples"]'
growth 8 'rss=t < 60 ? 100 * t : 6000'
says '[.findings[].id] == ["too_few_samples"]'

series 30 utime=t pss=9000 >before.txt
series 30 utime=t pss=9900 >larger.txt
series 30 utime=t 'pss=3000 + 10 * t' >leaking.txt
expect 0 "$RANKSCOPE" diff before.txt larger.txt --fail-over 11
expect 0 "$RANKSCOPE" diff larger.txt before.txt --fail-over 0
expect 4 "$RANKSCOPE" diff --json before.txt larger.txt --fail-over 9
says '.gate.tripped and (found("more_memory")[0].summary | contains("Peak PSS rose by 10.0%"))'
expect 4 "$RANKSCOPE" diff --json before.txt leaking.txt --fail-over 50
says 'found("memory_growth")[0].kb_per_minute == 600'
