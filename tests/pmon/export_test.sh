#!/usr/bin/env bash
source "$(dirname "$0")/lib.sh"

tarball job.pmon.gz events=2 leak=64
expect 0 "$RANKSCOPE" export job.pmon.gz --to callgrind -o profiles
equal "$(cd profiles && echo *)" "job.evt.0000.cgc.out job.evt.0001.cgc.out job.fin.cgc.out job.ini.cgc.out"
equal "$(grep -A1 -B1 '^fn=Calo' profiles/job.evt.0001.cgc.out | xargs)" \
    "ob=admin.so fn=Calo 3 20 64 20 0 20 32 40 60 20 0 0"
equal "$(grep -A1 '^fn=Tracker' profiles/job.fin.cgc.out | tail -n 1)" "1 40 0 40 0 40 0 80 120 40 1000 500"
expect 0 callgrind_annotate --auto=no profiles/job.evt.0001.cgc.out
grep -qE '^69 .*Tracker \[id.so\]' stdout || fail "Tracker's cost is missing: $(cat stdout)"

job stream events=1 | sed 's/Calo/(1) Calo/; s/Fitter/=SUM(A1),x/' >names.stream
before=$(cksum <names.stream)
echo 'Tracker inner' >domains.txt
expect 0 "$RANKSCOPE" export names.stream --to callgrind --domains domains.txt -o named
expect 0 callgrind_annotate --auto=no named/names.evt.0000.cgc.out
contains stdout "comp.cxx:(1) Calo"
contains stdout "Tracker [inner.so]"
equal "$(cksum <names.stream)" "$before"
expect 2 "$RANKSCOPE" export names.stream --to csv --begin 1s -o window
expect 2 "$RANKSCOPE" report names.stream --begin 1s
expect 2 "$RANKSCOPE" diff names.stream names.stream --ranks 0
for format in csv callgrind; do
    expect 2 "$RANKSCOPE" export names.stream --to $format -o -
    contains stderr "new folder"
done

expect 0 "$RANKSCOPE" export names.stream --to csv -o tables
contains tables/spans.csv "evt,(1) Calo,0,1279,1299,20,"
contains tables/spans.csv "fin,AuditorSvc,0,1345,,,"
contains tables/spans.csv "evt,\"'=SUM(A1),x\",0,"
contains tables/io.csv "Hits,0,900,100,1100,1000,0,400,0,400,400,0,2000,0,2500,2000,0,us"
contains tables/components.csv "Tracker,comp,admin,first_event,1,0.069,"
contains tables/events.csv "0,0.1,0.1,506000,253000,"
contains tables/phases.csv "finalise,1,0.045,"
contains tables/domains.csv "cbk,0,,0.07,"
job prmon >prmon.txt
expect 0 "$RANKSCOPE" export prmon.txt --to csv -o watched
contains watched/prmon.csv "30,27,30,3000,900,"
job perfmonmt >mt.json
tar czf mt.json.tar.gz mt.json
expect 1 "$RANKSCOPE" export mt.json.tar.gz --to callgrind -o none
lacks stderr warning

job stream events=400 leak=4 >long.stream
expect 0 "$RANKSCOPE" export long.stream --to otf2 -o trace
expect 0 otf2-print trace/traces.otf2
equal "$(grep -c '^ENTER' stdout) $(grep -c '^LEAVE' stdout)" "2007 2007"
equal "$(awk '/^(ENTER|LEAVE).*"Fitter"/ { print $3 }' stdout | tail -n 2 | xargs)" "41169000000 41179000000"
contains stdout "$(((506000 + 400 * 4) * 1024))"
