#!/usr/bin/env bash
# labels: once
# Runs the tutorial's commands as they are written, and checks what it says of their output.
source "$(dirname "$0")/../support/lib.sh"

command -v mpicc >/dev/null || skip "no MPI"
ln -s "$SOURCE/examples" examples
export PATH=$BUILD:$PATH

# The viewer runs until it is stopped, so this fetches its report and then stops it.
rankscope() {
    if [ "$1" != view ]; then
        command rankscope "$@" | tee "$1.txt"
        return
    fi
    local address
    mkfifo printed
    "$RANKSCOPE" "$@" --no-open -q >printed &
    read -r address <printed
    curl -fsS "${address}report/0.json" >view.json
    kill $!
}

# shellcheck disable=SC2016
eval "$(sed -n '/^```sh$/,/^```$/{/^```/!p}' "$SOURCE/docs/tutorial.md")" >"$SCRATCH/output.txt"

equal "$(grep '^heat along' "$SCRATCH/output.txt" | uniq -c | awk '{ print $1 }')" 2
for text in "rank 0 is slow in \`react\`" "heat.c:25)"; do
    contains "$SOURCE/docs/tutorial.md" "$text"
    contains report.txt "$text"
done
contains view.json "rank 0 is slow in"
contains diff.txt "after against before"
