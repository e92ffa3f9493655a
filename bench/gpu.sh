#!/usr/bin/env bash
# Usage: gpu.sh [MEGABYTES]. The report of a PyTorch trace beside gzip -dc, and how report and view's
# conversion grow up to a job of 64 ranks and MEGABYTES (2,000) of JSON, and to one file of 40% of that.
# The goals are set for 10,000, which takes some minutes.
source "$(dirname "$0")/lib.sh"
cmake --build "$BUILD" --target chrome_generate >/dev/null
total=${1:-2000}

large=$SHARED/data/gpu/v100-large.json.gz
take_turns "measure gzip -dc '$large'" "measure '$RANKSCOPE' report '$large'"
result "Report of v100-large (${CPUS[1]} s, ${RSSES[1]} MiB) / gzip -dc (${CPUS[0]} s), CPU" \
    "$(ratio "${CPUS[1]}" "${CPUS[0]}")" "at most 1.5"

# generated_job RANKS MEGABYTES: prints its folder, making it on first use.
generated_job() {
    local folder=$DATA/gpu-$1-$2
    if [ ! -d "$folder" ]; then
        mkdir job
        seq 0 $(($1 - 1)) | xargs -P "$(nproc)" -I RANK \
            sh -c "'$BUILD/chrome_generate' RANK $1 $(($2 / $1)) >job/rankRANK.json.gz"
        mv job "$folder"
    fi
    echo "$folder"
}

# growth WHAT RANKS MEGABYTES ARGUMENT...
growth() {
    RUNS=1 measure "$RANKSCOPE" "${@:4}" --memory 1G "$(generated_job "$2" $(($3 / 10)))"
    local tenth=$CPU
    RUNS=1 measure "$RANKSCOPE" "${@:4}" --memory 1G "$(generated_job "$2" "$3")"
    result "$1 of $3 MB in $2 files ($CPU s): CPU per byte / that of a tenth" \
        "$(ratio "$CPU" "$(awk "BEGIN { print 10 * $tenth }")")" "at most 1.3"
    result "$1 of $3 MB in $2 files: peak memory" "$RSS MiB" "at most 1,024 MiB"
}

for shape in "64 $total" "1 $((total * 2 / 5))"; do
    read -r ranks megabytes <<<"$shape"
    growth Report "$ranks" "$megabytes" report
    # A site holds all that `view` serves.
    PREPARE='rm -rf site cache' growth Site "$ranks" "$megabytes" export --to site -q -o site
done
