#!/usr/bin/env bash
# The reports of real jobs. The tables and call graphs are compared in tests/python.
source "$(dirname "$0")/lib.sh"
need_shared
real=$SHARED/data/pmon/real

for job in digi-10evt rpc-1000evt; do
    tar xzOf "$real/$job.pmon.gz" ntuple.pmon.dat >"$job.pmon.dat"
    report 0 "$job.pmon.dat"
    stored=$(jq .cpu_per_event_s stdout)
    report 0 "$real/$job.pmon.gz"
    says ".cpu_per_event_s | near($stored)"
    says '([.domains[].cpu_s] | add) - .phases.first_event.cpu_s - .phases.event_loop.cpu_s | near(0)'
done
report 0 "$real/digi-10evt.pmon.gz"
says '(.cpu_per_event_s | near(1.293889)) and (.cpu_per_event_error_s | near(0.119821))'
says 'found("costly_component")[0].component == "StandardPileUpToolsAlg" and found("memory_leak") == []'
says '(.phases.finalise.cpu_s | near(0.755)) and (part("PerfMonSlice").phases.finalise.cpu_s | near(0.009))'

report 3 "$real/no-stream.pmon.gz" "$real/no-stream.pmonsd.txt"
says '.events > 0 and (.components | length) > 100'
report 0 "$real/perfmonmt_Derivation.json.tar.gz" "$real"/prmon.*.Derivation*
says '.events == 0 and (.phases.initialise.wall_s | near(97.853)) and .prmon.peak_pss_kb == 16011580'
report 0 "$real/prmon.txt"
says '.prmon.wall_s > 0 and .peak_vmem_kb > 929804'
report 0 "$SHARED/data/pmon/synthetic/synthetic.pmon.gz"
says 'found("memory_leak") | map([.component, .kb_per_event]) == [["CaloAlg002", 256]]'

report 0 "$SHARED"/data/pmon/real/*Derivation*
says '.cpu_s == 939 and .wall_s == 310 and found("waiting") + found("memory_growth") == []'
report 0 "$SHARED/data/pmon/real/digi-10evt.pmon.gz"
says '[.findings[].level] == ["high", "high", "info", "info"]'
