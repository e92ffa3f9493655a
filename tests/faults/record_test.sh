#!/usr/bin/env bash
# Recording and recovering, with each allocation and write of the launcher failing in turn.
source "$(dirname "$0")/lib.sh"
unset "${!SLURM_@}" "${!DARSHAN_@}"
export RANKSCOPE_RECORD_TMP=$SCRATCH/node
mkdir node rescued ranks
write=(dd if=/dev/zero of=zeros bs=512 count=4 status=none)

survives - record -q --dxt --exclude '*.tmp' -o out/a.recorded -- "${write[@]}"
# A run that failed or was killed after its command has kept the counters.
expect 0 "$RANKSCOPE" record --recover node -o rescued
for log in rescued/*; do
    "$RANKSCOPE" darshan parse "$log" | grep -c $'POSIX_BYTES_WRITTEN\t2048' >/dev/null
done

# A rank of a launch without a size joins its log to that of the other, which is its command.
PMIX_RANK=0 survives - record -q -o joined -- env -u LD_PRELOAD PMIX_RANK=1 \
    sh -c 'rm -rf joined .rankscope-*.joining; exec "$@"' sh "$RANKSCOPE" record -o joined "${write[@]}"

mkdir traced && touch traced/other
FAULT_TRIES=${FAULT_TRIES:-60} survives - record -q --trace -o traced -- "${write[@]}"

# The last of two ranks, whose command is the other one.
export SLURM_JOB_ID=1 SLURM_STEP_ID=0 SLURM_STEP_NUM_TASKS=2 SLURM_PROCID=0
"$RANKSCOPE" record -q -o ranks/half -- "${write[@]}"
survives - record -q -o ranks/both -- env -u LD_PRELOAD SLURM_PROCID=1 \
    sh -c 'rm -rf ranks/both*; exec "$@"' sh "$RANKSCOPE" record -o ranks/both "${write[@]}"
# While a rank is missing, the parts stay for the next try.
survives out/a record -q --recover ranks/half.*.parts -o out/a
conclude
