#!/usr/bin/env bash
# Prints the man page, made from the program's own help: packaging/man-page.sh RANKSCOPE
set -euo pipefail
rankscope=$1

# Turns a help text into paragraphs and tagged lists, which man fills to the reader's width.
typeset_help() {
    sed -e 's/\\/\\e/g' -e 's/-/\\-/g' | awk '
        /^Usage: / { print ".B " substr($0, 8); next }
        /^(Options|Commands):$/ { next }
        /^$/ { print ".PP"; next }
        /^(  [a-z\\]|      \\-)/ {
            sub(/^ +/, "")
            gap = index($0 "  ", "  ")
            print ".TP\n.B " substr($0, 1, gap - 1)
            $0 = substr($0, gap)
        }
        { sub(/^ +/, "") }
        /./ { print "\\&" $0 }'
}

# describe [COMMAND]: a subsection for each command under it.
describe() {
    local command
    for command in $("$rankscope" "$@" --help | sed -n '/^Commands:/,/^$/s/^  \([a-z]*\) .*/\1/p'); do
        if "$rankscope" "$@" "$command" --help | grep '^Commands:' >/dev/null; then
            describe "$@" "$command"
        else
            echo ".SS ${*:+$* }$command"
            "$rankscope" "$@" "$command" --help | typeset_help
        fi
    done
}

cat <<PAGE
.TH RANKSCOPE 1 "" "$("$rankscope" --version)"
.SH NAME
rankscope \\- tell why a parallel job is slow
.SH DESCRIPTION
$("$rankscope" --help | typeset_help)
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
.PP
record exits as its command did.
.SH ENVIRONMENT
.TP
RANKSCOPE_CACHE
Where view keeps converted files, instead of ~/.cache/rankscope.
.TP
DARSHAN_LOGPATH
The site's Darshan logs, for report \\-\\-job and \\-\\-last.
.TP
NO_COLOR
Turns colours off.
.SH SEE ALSO
The manual in share/doc/rankscope.
PAGE
