#!/usr/bin/env bash
# Reports and diffs of simulated jobs, whose costs are known.
source "$(dirname "$0")/lib.sh"

tarball full.pmon.gz leak=64
report 0 full.pmon.gz
says '.kind == "pmon" and .complete and .events == 10 and (.cpu_per_event_s | near(0.1))'
says 'part("Tracker") | .calls == 12 and (.cpu_s | near(0.83)) and (.total.cpu_s | near(1))'
says 'part("Tracker") | .domain == "id" and .vmem_kb == -1000 and .allocations == 2490'
says 'part("Align{+41}").kind == "cbk" and .libraries[0].name == "/lib/libTracker.so"'
says '.phases.finalise.cpu_s | near(0.045)'
says '(domain("id").cpu_s | near(0.79)) and (domain("admin").cpu_s | near(0.21))'
says '.containers[0] | .name == "std::vector<unsigned long>#Hits" and (.read_cpu_s | near(0.01))'
says '.findings[0] | .id == "memory_leak" and .component == "Calo" and .kb_per_event == 64'
says 'found("costly_component")[0] | .component == "Tracker" and (.share | near(0.69))'
expect 0 "$RANKSCOPE" info full.pmon.gz
contains stdout node7
expect 0 "$RANKSCOPE" report full.pmon.gz --html page.html
contains page.html "Memory over events"

job stream >flat.stream
report 0 flat.stream
says '(found("memory_leak") | length) == 0 and (found("no_leak") | length) == 1'

# One jump is no leak, and does not hide one.
jump() {
    awk '/^.evt.Fitter 1/ && ++calls == 8 { more = 50000 } /^.(evt|fin)/ { $7 += more } 1'
}
jump <flat.stream >jump.stream
report 0 jump.stream
says '(found("memory_leak") | length) == 0 and (found("memory_growth") | length) == 1'
job stream leak=8 | jump >both.stream
report 0 both.stream
says 'found("memory_leak") | map([.component, .kb_per_event]) == [["Calo", 8]]'

# Nor is memory that is given back between events.
awk '/^.evt.Calo 1/ { more = 300 } /^.io/ { more = 0 } /^.evt/ { $7 += more } 1' flat.stream >lent.stream
report 0 lent.stream
says 'part("Calo").vmem_kb == 3000 and found("memory_leak") == []'

# In fast mode the algorithms' costs come from PMonSD, and still add up to the events.
tarball fast.pmon.gz fast=1 leak=64
report 0 fast.pmon.gz
says 'part("Tracker").phases.event_loop | .calls == 9 and (.cpu_s | near(0.621))'
says '([.domains[].cpu_s] | add | near(1)) and (domain("unassigned").cpu_s | near(0.2))'
says '.findings[0] | .component == "Calo" and .kb_per_event == 64'

job pmonsd >alone.txt
{ seq 5000 && sed 's/^/10:15:02 /' alone.txt; } >athena.log
for file in alone.txt athena.log; do
    report 0 "$file"
    says '.events == 10 and (.cpu_s | near(1.245)) and part("Align{+41}").heap_kb == 3900'
    says '[.domains[].cpu_s] | add | near(1)'
done

job perfmonmt >mt.json
tar czf mt.json.tar.gz mt.json
job prmon >prmon.txt
for file in mt.json mt.json.tar.gz; do
    report 0 "$file" prmon.txt
    says '.events == 100 and (.self_costs | not) and (.cpu_per_event_s | near(0.1))'
    says '(.vmem_kb_per_event | near(64)) and found("memory_leak")[0].component == "Calo"'
    says '.prmon.peak_vmem_kb == 3000 and (found("waiting") + found("swapping") | length) == 2'
done
sed 's/.*/"\U&";note/; s/\t/";"/g' prmon.txt >spreadsheet.csv
for file in prmon.txt spreadsheet.csv; do
    report 0 "$file"
    says '.cpu_s == 55 and .wall_s == 60 and .peak_rss_kb == 900 and .events == null'
done

# Eight busy threads do not hide a start that keeps them waiting.
jq 'del(.componentLevel) | .summary.snapshotLevel |= {Initialize: {dCPU: 10000, dWall: 60000},
    Execute: {dCPU: 320000, dWall: 40000}}' mt.json >threads.json
report 0 threads.json
says 'found("waiting")[0].seconds == 50 and found("slow_initialisation")[0].seconds == 60'
jq '.eventLevel[].vmem = 1000' threads.json >sound.json
expect 0 "$RANKSCOPE" diff --json sound.json threads.json
says 'found("memory_growth")[0].kb_per_event | near(64)'
expect 0 "$RANKSCOPE" diff --json threads.json threads.json
says 'found("memory_growth") == []'

awk '/^.ini.(Tracker|PerfMonSlice) 1/ { $5 += 9000 } 1' flat.stream >stalled.stream
report 0 stalled.stream
says 'found("waiting")[0].evidence[-1] | contains("in Tracker: 9.00 s")'

grep -v '^.\(evt\|io\)' flat.stream >unstarted.stream
report 0 unstarted.stream
says 'found("slow_initialisation")[0].advice | startswith("No event")'

for address in 7fc2bbcb0420 7f01aa5c0420; do
    sed "s/]+41/]+$address/" flat.stream >$address.stream
done
expect 0 "$RANKSCOPE" diff --json 7f*.stream
says '[.setup[] | select(.name | startswith("Align")) | .change] == [0]'

report 2 full.pmon.gz fast.pmon.gz
contains stderr "two jobs"

for map in 'Calo calo\nTracker  inner' '\xef\xbb\xbf# mine\r\n"Calo","calo"\r\n\r\nTracker, inner\r\n' \
    'Calo = calo\nTracker: inner\n' '{"Calo": "calo", "Tracker": "inner"}'; do
    printf '%b' "$map" >'my domains.txt'
    report 0 full.pmon.gz --domains 'my domains.txt'
    says '(domain("calo").cpu_s | near(0.2)) and (domain("inner").cpu_s | near(0.79))'
done
echo 'calo Calo' >swapped.txt
report 0 full.pmon.gz --domains swapped.txt
contains stderr "names no component"
printf 'Calo calo\nTracker\n' >bad.txt
report 1 full.pmon.gz --domains bad.txt
contains stderr "bad.txt: line 2"

job stream events=30 tracker=79 leak=128 >slower.stream
expect 0 "$RANKSCOPE" diff --json flat.stream slower.stream
says '(.gate.ratio | near(0.1)) and .components[0].name == "Tracker" and .findings[0].id == "slower"'
says 'found("new_leak")[0].kb_per_event == 128 and found("slower_component")[0].component == "Tracker"'
expect 4 "$RANKSCOPE" diff flat.stream slower.stream --fail-over 9.9%
job stream events=30 tracker=79 >sound.stream
expect 4 "$RANKSCOPE" diff flat.stream sound.stream --fail-over 9.9%
expect 0 "$RANKSCOPE" diff flat.stream sound.stream --fail-over 10
expect 4 "$RANKSCOPE" diff --json flat.stream slower.stream --fail-over 10
says '.gate.tripped and (.findings[0].evidence[0] | contains("because there is a new leak"))'
expect 0 "$RANKSCOPE" diff slower.stream slower.stream --fail-over 0
expect 0 "$RANKSCOPE" diff slower.stream flat.stream --fail-over 0
expect 2 "$RANKSCOPE" diff flat.stream slower.stream --fail-over soon
echo '{"summary": {"nEvents": 0, "snapshotLevel": {}}}' >empty.json
expect 1 "$RANKSCOPE" diff flat.stream empty.json --fail-over 5
contains stderr "cannot judge"
