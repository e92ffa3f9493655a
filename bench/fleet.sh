#!/usr/bin/env bash
# Usage: fleet.sh [COUNT]. `fleet add` and `fleet report` on COUNT (100,000) varied small logs.
# shellcheck source=bench/lib.sh
source "$(dirname "$0")/lib.sh"
cmake --build "$BUILD" --target fleet_generate >/dev/null
count=${1:-100000}
logs=$DATA/fleet-$count
if [ ! -d "$logs" ]; then
    "$BUILD/fleet_generate" logs $((count / 2)) &
    "$BUILD/fleet_generate" logs $((count - count / 2)) $((count / 2))
    wait $!
    mv logs "$logs"
fi

RUNS=1 measure "$RANKSCOPE" fleet add january.db "$logs/2025/1"
january=$RSS
RUNS=1 measure "$RANKSCOPE" fleet add all.db "$logs"
add_wall=$WALL add_cpu=$CPU
result "fleet add, $count logs" "$(ratio "$count" "$CPU") logs per CPU second; $WALL s" "2,000"
result "fleet add, memory" "$RSS MiB; $january MiB for a twelfth of the logs" "constant"
result "fleet store" "$(($(stat -c %s all.db) / count)) bytes per log"

measure "$RANKSCOPE" fleet add all.db "$logs"
result "fleet add again" "$WALL s; $(ratio "$add_wall" "$WALL") times quicker"

sqlite3 all.db 'UPDATE jobs SET rules = 1'
RUNS=1 measure "$RANKSCOPE" fleet add all.db --rejudge
result "fleet add --rejudge" "$WALL s; $(ratio "$add_wall" "$WALL") times quicker than the first add"

# report WHAT TARGET FLAG...
report() {
    measure "$RANKSCOPE" fleet report all.db --html page.html "${@:3}"
    result "fleet report$1" "$WALL s, $RSS MiB; 1/$(ratio "$add_wall" "$WALL") of the add's time, \
1/$(ratio "$add_cpu" "$CPU") of its CPU" "$2"
}
report "" "under 1/20"
report ", one month" "" --since 2025-03 --until 2025-03
report ", one user" "" --user user3
