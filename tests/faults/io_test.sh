#!/usr/bin/env bash
# Reports on Darshan logs, with each allocation and write failing in turn.
source "$(dirname "$0")/lib.sh"

mkdir -p site/2025/1/1
"$BUILD/darshan_generate" job.darshan 2 40
cp job.darshan site/2025/1/1/ann_a_id5-1_1-1-1-1_1.darshan
cp job.darshan site/2025/1/1/ann_a_id5-2_1-1-1-1_1.darshan
echo '{"small": {"requests_absolute": 1}}' >limits.json

survives out/a.html report job.darshan --threshold negligible_seconds=0 --html out/a.html
survives out/a.csv report --job 5 --log-root site --hide-paths --drishti --config limits.json \
    --csv out/a.csv -q
survives - diff job.darshan job.darshan --json
conclude
