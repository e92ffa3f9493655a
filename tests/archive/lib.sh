# shellcheck shell=bash
# What the tests of recorded archives share.
source "$(dirname "${BASH_SOURCE[0]}")/../record/lib.sh"

export SOURCES=$SOURCE/tests/archive/programs

# line_of FILE MARK: the number of the line that ends with "// MARK".
line_of() {
    grep -n "// $2\$" "$SOURCES/$1" | cut -d: -f1
}

# is_standard FOLDER: OTF2's own tool reads the archive without a warning, into ./printed.
is_standard() {
    expect 0 otf2-print -A -Werror "$1/traces.otf2"
    equal "$(cat stderr)" ""
    lacks stdout INVALID
    mv stdout printed
}

# report ARGUMENT...: into ./report.json.
report() {
    expect 0 "$RANKSCOPE" report --json "$@"
    mv stdout report.json
}
