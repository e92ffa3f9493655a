#!/usr/bin/env bash
# Exit codes and messages that all commands share.
source "$(dirname "$0")/../support/lib.sh"

expect 2 "$RANKSCOPE"
contains stderr 'Commands:'
expect 0 "$RANKSCOPE" --help
for command in view report diff convert info export darshan fleet record demo; do
    "$RANKSCOPE" --help | grep "^  $command " >/dev/null || fail "$command is not listed"
    expect 0 "$RANKSCOPE" "$command" --help
    contains stdout "Usage: rankscope $command"
    "$RANKSCOPE" help "$command" | cmp - stdout
done
expect 0 "$RANKSCOPE" help fleet add
contains stdout "Usage: rankscope fleet add"

# misuse MESSAGE ARGUMENT...
misuse() {
    expect 2 "$RANKSCOPE" "${@:2}"
    contains stderr "$1"
    [ ! -s stdout ] || fail "wrong usage printed a result"
}
"$RANKSCOPE" demo 'my démo'
misuse "unknown command 'reprot'; did you mean 'report'?" reprot
misuse "did you mean 'parse'?" darshan parser log
misuse "my démo: put a command before it" 'my démo'
misuse 'name a command before --json' --json report
misuse 'unknown option --speedy' report --speedy 'my démo'
lacks stderr 'did you mean'
misuse 'unknown option --wrokers; did you mean --workers?' report 'my démo' --wrokers=2
misuse 'unknown option -json; did you mean --json?' report -q 'my démo' -json
misuse 'unknown option -x' report -qx 'my démo'
misuse 'info needs INPUT' info
misuse "unexpected argument 'b'" demo a b
misuse '--html needs FILE' report 'my démo' --html
misuse 'give a size' convert 'my démo' --memory lots
misuse 'give one of png' export 'my démo' --to gif -o out
misuse '--domains is for' report 'my démo' --domains map.txt

# failure MESSAGE ARGUMENT...
failure() {
    expect 1 "$RANKSCOPE" "${@:2}"
    contains stderr "$1"
    equal "$(wc -l <stderr)" 1
}
mkdir folder
mkfifo pipe
: >empty
echo 'shopping list' >notes.txt
failure 'missing: cannot open: No such file' report missing
failure 'folder: holds no OTF2 anchor' view folder
failure 'pipe: is a folder, pipe or device' info pipe
failure 'empty: is empty' convert empty
failure 'notes.txt: is not an OTF2 anchor' report notes.txt
echo '{"traceEvents": []}' | iconv -t UTF-16 >wide.json
failure 'wide.json: is text in UTF-16' report wide.json
failure 'a?[2Jb: cannot open' info $'a\e[2Jb'
failure '--tmp nowhere: give a folder' convert 'my démo' --tmp nowhere
failure 'nowhere/page.html: cannot create' report 'my démo' --ranks 0 --html nowhere/page.html

if "$RANKSCOPE" info 'my démo' >/dev/full 2>stderr; then fail "a full disk went unnoticed"; fi
contains stderr 'No space left'

cp 'my démo/traces.otf2' anchor
misuse 'is the input' report 'my démo/traces.otf2' --html 'my démo/traces.otf2'
cmp anchor 'my démo/traces.otf2'
"$BUILD/darshan_generate" job.darshan 2 4
misuse 'is the input' report --html job.darshan
echo main >list.pv3d
misuse 'is the input' convert 'my démo' --region-list @list.pv3d -o list.pv3d
expect 0 "$RANKSCOPE" report --html page
expect 0 "$RANKSCOPE" report --html page

on_terminal() {
    TERM=xterm script -qec "$1 '$RANKSCOPE' info 'my démo'" /dev/null >terminal
}
on_terminal NO_COLOR=
contains terminal $'\e[1m'
on_terminal NO_COLOR=1
lacks terminal $'\e[1m'
