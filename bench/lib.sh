# shellcheck shell=bash
# Sourced by every benchmark. Generated inputs are kept in $DATA; the working folder is removed.
set -euo pipefail
export LC_ALL=C

SOURCE=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
SHARED=$SOURCE/../shared
RANKSCOPE=${RANKSCOPE:-$SOURCE/build/rankscope}
BUILD=$(dirname "$RANKSCOPE")
DATA=${RANKSCOPE_BENCH_DATA:-$SOURCE/build/bench-data}
RUNS=${RUNS:-3}
mkdir -p "$DATA"
SCRATCH=$(mktemp -d "$DATA/run-XXXXXX")
export SOURCE SHARED RANKSCOPE BUILD DATA RANKSCOPE_CACHE=$SCRATCH/cache
trap 'rm -rf "$SCRATCH"' EXIT
cd "$SCRATCH"

# generated_trace NAME ["RANKS ITERATIONS"]: prints the folder of a gen-trace trace, making it on first use.
generated_trace() {
    local -A shapes=([g1m]="64 430" [g20m]="64 8600" [g100m]="4096 700" [r65k]="65536 4")
    local ranks iterations
    if [ ! -d "$DATA/$1" ]; then
        read -r ranks iterations <<<"${2:-${shapes[$1]}}"
        "$SHARED/tools/gen-trace" "$SCRATCH/$1" --ranks "$ranks" --iterations "$iterations" >&2
        mv "$SCRATCH/$1" "$DATA/$1"
    fi
    echo "$DATA/$1"
}

# shared_trace NAME: prints the folder of a shared OTF2 trace, unpacking it on first use.
shared_trace() {
    mkdir -p "$DATA/otf2"
    [ -d "$DATA/otf2/$1" ] || tar xf "$SHARED/data/otf2/$1.tar.xz" -C "$DATA/otf2"
    echo "$DATA/otf2/$1"
}

# measure COMMAND...: runs it $RUNS times with its output discarded, after $PREPARE if that is set.
# Sets WALL and CPU to the least seconds and RSS to the most MiB.
measure() {
    local TIMEFORMAT='%3R %3U %3S' run
    for ((run = 0; run < RUNS; run++)); do
        eval "${PREPARE:-}"
        { time /usr/bin/time -qf %M -o rss.txt "$@" >/dev/null 2>errors.txt; } 2>time.txt ||
            { cat errors.txt >&2 && return 1; }
        paste time.txt rss.txt
    done >runs.txt
    # shellcheck disable=SC2034
    read -r WALL CPU RSS < <(awk '
        NR == 1 || $1 < wall { wall = $1 }
        NR == 1 || $2 + $3 < cpu { cpu = $2 + $3 }
        $4 > rss { rss = $4 }
        END { printf "%.3f %.3f %.0f\n", wall, cpu, rss / 1024 }' runs.txt)
}

# take_turns STEP...: each step is a command that calls measure once. They take $RUNS turns, so that a slow
# spell of the machine touches all. A turn has two runs, since the first pays for memory that the step
# before did not touch. Sets the arrays WALLS, CPUS and RSSES, with a value per step.
take_turns() {
    local turn step
    for ((turn = 0; turn < RUNS; turn++)); do
        for ((step = 1; step <= $#; step++)); do
            RUNS=2 eval "${!step}"
            echo "$WALL $CPU $RSS" >>"turns-$step.txt"
        done
    done
    WALLS=() CPUS=() RSSES=()
    for ((step = 1; step <= $#; step++)); do
        WALLS+=("$(cut -d ' ' -f 1 "turns-$step.txt" | sort -g | sed -n 1p)")
        CPUS+=("$(cut -d ' ' -f 2 "turns-$step.txt" | sort -g | sed -n 1p)")
        RSSES+=("$(cut -d ' ' -f 3 "turns-$step.txt" | sort -gr | sed -n 1p)")
    done
    rm turns-*.txt
}

# ratio A B
ratio() {
    awk -v a="$1" -v b="$2" 'BEGIN { if (b > 0) printf "%.2f", a / b; else printf "n/a" }'
}

# result WHAT FIGURE [TARGET]: one row of a Markdown table.
result() {
    echo "| $1 | $2 | ${3:-} |"
}
