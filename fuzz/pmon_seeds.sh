#!/usr/bin/env bash
set -euo pipefail
makers=$(dirname "$0")/../tests/pmon
for what in stream pmonsd perfmonmt prmon; do
    bash "$makers/make_job.sh" "$what" events=3 leak=8 >"$1/$what"
done
bash "$makers/make_tarball.sh" "$1/tarball.gz" events=1 fast=1
gzip -dc "$1/tarball.gz" >"$1/tarball"
tar xOf "$1/tarball" job.pmon.dat >"$1/metadata"
echo '{"Avg": {}, "Max": {"vmem": 9, "wtime": 3, "utime": 1, "stime": 1}}' >"$1/summary"
printf 'Calo calo\n"Alg 1","id"\n' >"$1/domains"
