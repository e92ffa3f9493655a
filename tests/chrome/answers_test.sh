#!/usr/bin/env bash
# labels: once
# Simulated jobs with planted causes. A step has 34 ms of kernels unless `kernel` says otherwise.
source "$(dirname "$0")/lib.sh"

# first ID RANK REGION SETTING...: the job's first finding.
first() {
    rm -rf run
    job run "${@:4}"
    reports ".findings[0] | .id == \"$1\" and .moment.rank == $2 and (.region // \"\" | test(\"$3\"))" run
}

job healthy
reports 'worries == [] and .findings[-1].id == "hot_spot" and (.gpus | length) == 4
    and ([.steps[].step] == [10, 11, 12, 13, 14, 15]) and near(.steps[2].compute_s; 0.034; 0.001)
    and .kernels[0].calls == 192 and ([.operators[:2][].name] | sort) == ["aten::addmm", "aten::mm"]
    and near([.gpu_idle_s[]] | add; [.gpus[].idle_s] | add; 1e-9)' healthy

# A late NCCL kernel leads to the host's code, though all ranks spend longer in their loader.
job small cause=prepare culprit=2 extra=15000 loader=18000 kernel=1000
reports '[.findings[] | select(.id == "slow_rank") | .region, .moment.rank] == ["prepare", 2]
    and (.critical_path[:4] | any(.region == "prepare"))' small
first slow_rank 1 '^hook$' cause=hook extra=60000
first slow_rank 0 '^save$' cause=save culprit=0
first slow_rank 3 '^lookup$' cause=kernel culprit=3
first data_loader 0 DataLoader cause=loader culprit=0 sequence=1
first slow_rank 1 '^prepare$' cause=prepare every=4 extra=40000
contains stdout "rank 1 is latest in steps 10, 14."
first slow_rank 1 '^lookup$' cause=kernel extra=90000 pipeline=1

# Workers give the loader's region another name, and yet it is the one that became faster.
job slow ranks=1 loader=60000
job fixed ranks=1 loader=9000
sed -i 's/_SingleProcess/_MultiProcessing/g' fixed/*
expect 0 "$RANKSCOPE" diff --json slow fixed
holds stdout 'all(.findings[]; .id != "region_slower")
    and any(.findings[]; .id == "region_faster" and .region == "enumerate(DataLoader)")'

# To record more steps is not to become slower.
job longer ranks=1 loader=60000 steps=12
expect 0 "$RANKSCOPE" diff --json --fail-over 5 slow longer
holds stdout '.gate.name == "Time of a step" and (.gate.after / .gate.before - 1 | fabs) < 0.01
    and all(.findings[]; .id != "region_slower")'
expect 4 "$RANKSCOPE" diff --fail-over 5 fixed longer

# The same answer without names of groups, and with a clock that is 0.9 s behind.
first slow_rank 1 '^prepare$' cause=prepare
waited=$(jq .waiting_s stdout)
first slow_rank 1 '^prepare$' cause=prepare names=0 skew=-900000
holds stdout "(.waiting_s / $waited - 1 | fabs) < 0.001 and .duration_s < 0.4"
contains stdout "clocks of 1 ranks were moved by up to 900 ms"

# With some ranks only, the rest is unknown.
reports '.waiting_s == null and .ranks == 1 and .job_ranks == 4 and .gpus[0].rank == 2
    and .time_s.unknown > 0.1' run/part-2.json
reports '.waiting_s > 0.1 and .time_s.unknown > 0 and .findings[0].region == "prepare"' \
    run/part-{1,3}.json

# Ranks whose collectives differ are not paired.
sed -i 's/nccl:all_reduce/nccl:all_gather/g' run/part-3.json
reports '.waiting_s == null and all(.findings[]; .id != "slow_rank")' run
contains stdout "48 of 48 NCCL and gloo operations are not matched"

first launch_bound 0 '' ranks=1 kernel=5 operator=100 layers=100
first host_sync 0 '^aten::item$' ranks=1 sync_each_layer=1 after_sync=900
first gpu_blocked 0 '^$' ranks=1 cause=held culprit=0
holds stdout '(.findings[0].seconds / (6 * 0.02) - 1 | fabs) < 0.02'
first exposed_communication null nccl transfer=30000
first pageable_copies null Pageable pageable=1 copy=9000
holds stdout '.findings[0].copies == 24 and .findings[0].bytes == 24 * 1048576'

# Gloo: the main thread's blocking has no span, and no event names a group.
job gloo gloo=1
reports 'worries == [] and .gpus == [] and .time_s.unknown == 0 and .time_s.idle == 0' gloo
first slow_rank 1 '^prepare$' gloo=1 cause=prepare extra=10000
holds stdout '(.findings[0].seconds / (3 * 6 * 0.01) - 1 | fabs) < 0.1'
first slow_rank 2 '^hook$' gloo=1 cause=hook culprit=2
first slow_rank 1 '^save$' gloo=1 cause=save any_source=1
holds stdout '.time_s.unknown == 0'
first slow_rank 1 '^ProfilerStep$' gloo=1 cause=step
contains stdout "plain Python code"
first slow_rank 1 '^prepare$' gloo=1 cause=prepare skew=5000000
first data_loader 3 DataLoader gloo=1 cause=loader culprit=3
