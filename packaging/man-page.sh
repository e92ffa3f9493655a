#!/usr/bin/env bash
# Prints the man page, made from the program's own help: packaging/man-page.sh RANKSCOPE
set -euo pipefail
rankscope=$1

verbatim() {
    echo .nf
    sed -e 's/\\/\\e/g' -e 's/-/\\-/g' -e 's/^/\\\&/'
    echo .fi
}

# describe [COMMAND]: a subsection for each command under it.
describe() {
    local command
    for command in $("$rankscope" "$@" --help | sed -n '/^Commands:/,/^$/s/^  \([a-z]*\) .*/\1/p'); do
        if "$rankscope" "$@" "$command" --help | grep '^Commands:' >/dev/null; then
            describe "$@" "$command"
        else
            echo ".SS ${*:+$* }$command"
            "$rankscope" "$@" "$command" --help | verbatim
        fi
    done
}

cat <<PAGE
.TH RANKSCOPE 1 "" "$("$rankscope" --version)"
.SH NAME
rankscope \\- tell why a parallel job is slow
.SH DESCRIPTION
$("$rankscope" --help | verbatim)
.SH COMMANDS
$(describe)
.SH EXIT STATUS
.TP
0
Done.
.TP
1
Failed. No output is left behind, and an older one is untouched.
.TP
2
Wrong usage.
.TP
3
Done, but the input was damaged and the result is incomplete.
.TP
4
A \\-\\-fail\\-over gate tripped.
.SH ENVIRONMENT
.TP
RANKSCOPE_CACHE
Where view keeps converted files, instead of ~/.cache/rankscope.
.TP
NO_COLOR
Turns colours off.
.SH SEE ALSO
The manual in share/doc/rankscope.
PAGE
