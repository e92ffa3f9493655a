#!/usr/bin/env bash
# make_job.sh stream|pmonsd|perfmonmt|prmon [NAME=VALUE...]: prints a simulated job's file.
# The stream takes events, tracker (its ms per event), leak (Calo's KiB per event) and fast.
# Each event: Tracker takes its time and calls Fitter for 10 ms, Calo takes 20 ms, and 1 ms is left.
set -euo pipefail
what=$1
shift

stream() {
    awk '
    function record(label, stop, cpu) {
        printf "%s %d %8.3f %8.3f %8.3f %8.3f %8.3f %8.3f %8.3f %d %d\n", label, stop, cpu, 0, cpu,
            cpu, vmem, vmem / 2, now * 2, now * 3, now
    }
    function shown(label) { return !fast || label !~ /^.evt/ || label ~ /Slice/ }
    function start(label) { began[label] = now; if (shown(label)) record(label, 0, now) }
    function stop(label) { if (shown(label)) record(label, 1, now - began[label]) }
    function call(label, ms, kb) { start(label); now += ms; vmem += kb; stop(label) }
    END {
        now = 1000; vmem = 500000
        print "#data format: comp-id idx cpu-fields(4) mem-fields(4)"
        start("/ini/PerfMonSlice")
        call("/dso//lib/libTracker.so", 30, 2000)
        start("/ini/Tracker"); now += 100; call("/cbk/Align[0x1f00]+41", 70, 4000); stop("/ini/Tracker")
        stop("/ini/PerfMonSlice")
        for (event = 0; event < events; event++) {
            start("/evt/PerfMonSlice"); start("/evt/AthAlgSeq")
            start("/evt/Tracker"); now += tracker; call("/evt/Fitter", 10, 0); stop("/evt/Tracker")
            call("/evt/Calo", 20, leak)
            stop("/evt/AthAlgSeq"); now += 1; stop("/evt/PerfMonSlice")
            print "/io/std::vector<unsigned long>#Hits 900 100 1100 0 400 0 400 0 2000 0 2500 0"
        }
        call("/fin/Tracker", 40, -1000)
        start("/fin/PerfMonSvc"); start("/fin/PerfMonSlice"); stop("/fin/PerfMonSvc")
        call("/fin/Store", 5, 0)
        start("/fin/AuditorSvc"); stop("/fin/PerfMonSlice")
    }' events=10 tracker=69 leak=0 fast=0 "$@" /dev/null
}

pmonsd() {
    sed 's/^/PMonSD /' <<'END'
=== semi-detailed perfmon info v1.0f / start ===
         n    cpu    vmem  malloc component
[ini]    1    100       0     -12 Tracker
[1st]    1     69       0       0 Tracker
[1st]    1     20      64      64 Calo
[cbk]    1     70    4000    3900 Align[0x1f00]+41
[evt]    9     69     70@3         0      0@0        -5      2@3    Tracker
[evt]    9     20     20@1        64     64@1        64     64@1    Calo
[evt]    9     89                 64                 59             [total_for_2_comps]
[preLoadProxy]    2     15       0    3420 FldrSetup:/SCT/Noise
[---]   10      100      100        -        - evtloop_time
[---]    1        0        0   500000     1000 snapshot_pre_ini
[---]    1      200      200   506000     2000 snapshot_post_ini
[---]    1      300      300   506064     2064 snapshot_post_1stevt
[---]    1     1200     1200   506640     2640 snapshot_post_lastevt
[---]    1     1245     1245   505640     1640 snapshot_post_fin
[---] vmem_peak=506640 release=21.0.1
=== semi-detailed perfmon info / end ===
END
}

perfmonmt() {
    cat <<'END'
{"componentLevel": {
   "Execute": {"Calo": {"count": 99, "cpuTime": 1980, "wallTime": 2000, "vmem": 6336, "malloc": 9},
               "Tracker": {"count": 99, "cpuTime": 6930, "wallTime": 7000, "vmem": 0, "malloc": 0}},
   "Callback": {"Align[0x1f00]+41": {"count": 1, "cpuTime": 70, "wallTime": 70, "vmem": 0}}},
 "eventLevel": {"1": {"vmem": 1064, "rss": 500}, "10": {"vmem": 1640, "rss": 500},
                "100": {"vmem": 7400, "rss": 500}, "2": {"vmem": 1128, "rss": 500}},
 "summary": {"nEvents": 100, "peaks": {"vmemPeak": 7400, "rssPeak": 500},
   "leakEstimates": {"nPoints": 0, "vmemLeak": 0},
   "snapshotLevel": {"FirstEvent": {"dCPU": 100, "dWall": 100, "dVmem": 64},
                     "Execute": {"dCPU": 9900, "dWall": 30000, "dVmem": 6336},
                     "Finalize": {"cpuUtil": null, "dCPU": 0, "dWall": 0}}}}
END
}

prmon() {
    printf '%s\t%s\t%s\t%s\t%s\t%s\t%s\n' Time wtime rss vmem swap stime utime \
        1700000000 0 100 1000 0 0 0 1700000030 30 900 3000 200 2 25 1700000060 60 400 2000 0 5 50
}

"$what" "$@"
