#!/usr/bin/env bash
# Runs one fuzz target on generated seeds: fuzz/run.sh build/fuzz/NAME_fuzz SECONDS
# The seeds come from build/rankscope. A failing input is kept beside the target.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
target=$(realpath "$1")
corpus=$target.corpus
export RANKSCOPE=${RANKSCOPE:-$here/../build/rankscope}

if [ ! -d "$corpus" ]; then
    rm -rf "$corpus.new"
    mkdir "$corpus.new"
    bash "$here/$(basename "$target" _fuzz)_seeds.sh" "$corpus.new"
    mv "$corpus.new" "$corpus"
fi
"$target" "$corpus" -max_total_time="$2" -seed="${SEED:-1}" -timeout=30 -rss_limit_mb=2048 \
    -artifact_prefix="$target-" -verbosity=0 -print_final_stats=1
