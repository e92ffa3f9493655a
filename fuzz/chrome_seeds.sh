#!/usr/bin/env bash
set -euo pipefail
tests=$(dirname "$0")/../tests/chrome
seed() {
    /usr/bin/python3 "$tests/$2" "$1.job" ranks=2 steps=1 "${@:3}"
    { cat "$1.job/part-0.json" && printf '\n--\n' && cat "$1.job/part-1.json"; } >"$1"
    rm -r "$1.job"
}
seed "$1/nccl" make_job.py layers=2 sequence=1
seed "$1/pipeline" make_job.py layers=2 names=0 pipeline=1
seed "$1/gloo" make_job.py layers=2 gloo=1
cp "$tests/phases.json" "$1/phases"
gzip -c "$tests/phases.json" >"$1/phases.gz"
