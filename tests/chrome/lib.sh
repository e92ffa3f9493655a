# shellcheck shell=bash
source "$(dirname "${BASH_SOURCE[0]}")/../support/lib.sh"

# job FOLDER [NAME=VALUE]...: simulates a job; see make_job.py.
job() {
    /usr/bin/python3 -S "$SOURCE/tests/chrome/make_job.py" "$@"
}

# reports CONDITION ARGUMENT...: the JSON report, left in ./stdout, meets a condition of jq.
# There `near(A; B; TOLERANCE)` compares numbers, and `worries` lists the findings above INFO.
reports() {
    expect 0 "$RANKSCOPE" report --json "${@:2}"
    # shellcheck disable=SC2016
    holds stdout 'def near($a; $b; $by): ($a - $b | fabs) <= $by;
        def worries: [.findings[] | select(.level | ascii_downcase | . == "high" or . == "warn")];
        near([.time_s[]] | add; .total_s; 1e-9) and ('"$1)"
}
