#!/usr/bin/env bash
# Reading and analysing Chrome traces, with each allocation and write failing in turn.
source "$(dirname "$0")/lib.sh"

/usr/bin/python3 "$SOURCE/tests/chrome/make_job.py" nccl ranks=2 steps=2 layers=2 cause=loader
/usr/bin/python3 "$SOURCE/tests/chrome/make_job.py" gloo ranks=2 steps=2 gloo=1
survives - report nccl --json --workers 1
survives - info gloo --json --workers 1
survives - info "$SOURCE/tests/chrome/phases.json" --json --workers 1
conclude
