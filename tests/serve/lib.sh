# shellcheck shell=bash disable=SC2034
source "$(dirname "${BASH_SOURCE[0]}")/../support/lib.sh"
unset SSH_CONNECTION SSH_CLIENT SSH_TTY SLURM_JOB_ID
# Debian's CivetWeb makes the Date header with gmtime(), whose result all threads share.
echo race:gmtime >"$SCRATCH/.races"
export TSAN_OPTIONS="${TSAN_OPTIONS:-} suppressions=$SCRATCH/.races"

start() {
    rm -f url
    mkfifo url
    "$RANKSCOPE" view --no-open "$@" >url 2>messages &
    server=$!
    read -r URL <url || fail "view did not start: $(cat messages)"
    origin=${URL%/*/}
    token=$(basename "$URL")
}
stop() {
    kill -TERM "$server"
    expect "$1" wait "$server"
}
# get CODE CURL_ARGUMENT...: leaves the answer in ./body and ./headers.
get() {
    equal "$(curl -s --noproxy '*' --path-as-is -o body -D headers -w '%{http_code}' "${@:2}")" "$1"
}
cached() {
    find "$RANKSCOPE_CACHE" -name '*.pv3dbin' -printf '%i\n' | sort
}
