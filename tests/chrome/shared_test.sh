#!/usr/bin/env bash
# labels: once
# The public traces, against an independent count and the causes that were planted in them.
source "$(dirname "$0")/lib.sh"
need_shared
data=$SHARED/data/gpu

for input in $(awk '$3 == "count" { print $1 }' "$data/hta-figures.tsv" | uniq); do
    awk -F '\t' -v input="$input" '$1 == input && $3 == "count" { print $2, $4, $5 }' \
        "$data/hta-figures.tsv" | jq -Rn '[inputs / " " | {rank: .[0], key: .[1], value: .[-1]}
            | .rank |= tonumber | .value |= tonumber]' >counts.json
    expect 0 "$RANKSCOPE" info --json "$data/$input"
    mv stdout info.json
    reports true "$data/$input"
    jq -s '{report: .[0], info: .[1], counts: .[2]}' stdout info.json counts.json >both.json
    # shellcheck disable=SC2016
    holds both.json '. as {$report, $info, $counts}
        | def total($key): [$counts[] | select(.key == $key).value] | add // 0;
        {span_us: "span_s", idle_us: "idle_s", compute_us: "compute_s", nccl_us: "communication_s",
         nccl_exposed_us: "exposed_communication_s"} as $times
        | $info.json_events == total("events") and $info.steps >= total("steps")
        and $info.gpu_operations_without_launch == total("gpu_ops_without_launch")
        and $info.gpu_operations_before_launch == total("gpu_ops_before_launch")
        and ([$report.gpus[].operations] | add // 0) == total("gpu_ops")
        and all($counts[] | select($times[.key]); . as $count
            | first($report.gpus[] | select(.rank == $count.rank))[$times[$count.key]] * 1e6
            - $count.value | fabs < 0.0005)'
done

reports '.findings[0] | .region == "augment" and .moment.rank == 2 and near(.seconds; 2.7; 0.3)' \
    "$data/ddp-sleep"
contains stdout "steps 5, 7, 8."
reports '.findings[0] | .id == "data_loader" and .moment.rank == 1' "$data/ddp-loader"
reports '.findings[0].id == "data_loader" and any(.findings[]; .copies == 12)' \
    "$data/resnet-2021.json.gz"
reports 'worries == [] and all(.findings[]; .moment.rank == null)' "$data/ddp-healthy"
reports '[.by_rank.waiting_s[] * 1e6 | round] == [5580, 11125, 3280, 9571, 6370, 6041, 3342, 1534]
    and (worries | map(.id) - ["launch_bound", "host_sync"]) == []
    and .findings[0].seconds == .gpu_idle_s.launch_bound
    and all(.findings[]; .id != "startup")' "$data/dlrm-8"
# Its host waits in a copy while work that it launched long before does not begin.
reports '.findings[0].id == "gpu_blocked" and .gpu_idle_s.copy_call < 0.01' \
    "$data/a100-graphs.json.gz"
reports '.waiting_s == null and .job_ranks == 128' "$data/sampled-2of128"
reports '.findings[0].id == "launch_bound"' "$data/b200-tp.json.gz"
reports '.findings[0].id == "exposed_communication"' "$data/mi300-rccl.json.gz"

shared_trace hip-mi300
reports '.findings[0].id == "serialisation" and [.gpus[].device] == [0, 1] and .energy_j > 0
    and all(.gauges[] | select(.name | test("power|freq|busy")); .kind == "gauge")' hip-mi300
tar xf "$data/otf2/cloverleaf-acc.tar.xz"
reports 'near([.kernels[].bytes // 0] | add / 1073741824; 9.64; 0.01)' cloverleaf-acc
