#!/usr/bin/env bash
# labels: once
# Reading and finishing a killed recording, with each allocation and write failing in turn.
source "$(dirname "$0")/lib.sh"
unset "${!SLURM_@}" "${!DARSHAN_@}"
export RANKSCOPE_RECORD_TMP=$SCRATCH FAULT_TRIES=${FAULT_TRIES:-150}

# A rank whose launcher does not tell the job's size leaves the raw trace.
# shellcheck disable=SC2016
ALPS_APP_PE=0 "$RANKSCOPE" record -q --trace -o run -- \
    bash -c 'for ((i = 0; i < 3000; i++)); do echo $i; done >lines; kill -KILL $$' 2>/dev/null || true
[ -d run/raw ] || fail "the raw trace is gone"
survives - report run --json --workers 1
conclude
