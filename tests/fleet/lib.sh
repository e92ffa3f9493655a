# shellcheck shell=bash
source "$(dirname "${BASH_SOURCE[0]}")/../support/lib.sh"
export TZ=UTC

# ask STORE SQL
ask() {
    sqlite3 -cmd '.timeout 10000' "$@"
}

# add CODE ARGUMENT... and report ARGUMENT...: the JSON form goes to ./stdout.
add() {
    expect "$1" "$RANKSCOPE" fleet add --json "${@:2}"
}

report() {
    expect 0 "$RANKSCOPE" fleet report --json "$@"
}

# same_stores A B
same_stores() {
    if [ ! -s "$1" ] || [ ! -s "$2" ]; then fail "$1 or $2 is missing"; fi
    same_output "ask '$1' .dump" "ask '$2' .dump"
}
