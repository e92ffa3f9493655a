# shellcheck shell=bash
source "$(dirname "${BASH_SOURCE[0]}")/../support/lib.sh"

job() {
    bash "$SOURCE/tests/pmon/make_job.sh" "$@"
}

tarball() {
    bash "$SOURCE/tests/pmon/make_tarball.sh" "$@"
}

# report CODE ARGUMENT...: leaves the JSON in ./stdout.
report() {
    expect "$1" "$RANKSCOPE" report --json "${@:2}"
}

# says JQ_CONDITION, of ./stdout, with some shorthands.
says() {
    holds stdout 'def near(x): (. - x | fabs) < 1e-6;
        def part(n): .components[] | select(.name == n);
        def domain(n): .domains[] | select(.name == n);
        def found(i): [.findings[] | select(.id == i)]; '"$1"
}
