#!/usr/bin/env bash
# Every job on a Darshan log or a PerfMon file, with each allocation and write failing in turn.
source "$(dirname "$0")/lib.sh"

"$RANKSCOPE" record -q --dxt -o job.darshan -- dd if=/dev/zero of=zeros bs=512 count=4 status=none
survives - darshan parse --all job.darshan
survives - darshan dxt job.darshan
survives out/a darshan convert --bzip2 job.darshan out/a
survives out/a darshan merge --renumber --shared-redux --output out/a job.darshan job.darshan
survives - info job.darshan --check --workers 1
survives out/a.html report job.darshan --drishti --workers 1 --html out/a.html
survives - diff job.darshan job.darshan --json --workers 1
survives out/a.pv3dbin convert job.darshan -q --workers 1 -o out/a.pv3dbin
survives - export job.darshan --to site --hide-paths --workers 1 -o out/a
gzip -k job.darshan
tar cf job.tar job.darshan
survives - darshan dxt job.darshan.gz
survives - info job.tar --workers 1

bash "$SOURCE/tests/pmon/make_tarball.sh" job.pmon.gz events=2 fast=1
bash "$SOURCE/tests/pmon/make_job.sh" perfmonmt events=2 >job.json
survives - report job.pmon.gz --json --workers 1
survives - diff job.pmon.gz job.json --workers 1
survives - export job.pmon.gz --to csv --workers 1 -o out/a
survives - export job.pmon.gz --to callgrind --workers 1 -o out/a
survives out/a export job.pmon.gz --to perfetto --workers 1 -o out/a
conclude
