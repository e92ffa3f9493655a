#!/usr/bin/env bash
# Finding a job's logs, Drishti's files and damage, on generated logs.
# shellcheck source=tests/support/lib.sh
source "$(dirname "$0")/../support/lib.sh"
unset DARSHAN_LOGPATH

expect 2 "$RANKSCOPE" report
contains stderr "no Darshan log"
"$BUILD/darshan_generate" old.darshan 2 40
"$BUILD/darshan_generate" "néw run.darshan" 8 2000
cp "néw run.darshan" job.log
touch -d yesterday old.darshan
expect 0 "$RANKSCOPE" report --json
holds stdout '.kind == "darshan" and .ranks == 8'
expect 0 "$RANKSCOPE" report --json --read-trace job.log ./job.log
holds stdout '.ranks == 8 and any(.sections[].blocks[]; .title == "POSIX bytes, from the trace")'
contains stderr "given twice"

mkdir "twö logs" one
cp old.darshan "néw run.darshan" "twö logs"
cp old.darshan one
touch one/._old.darshan one/notes.txt
expect 0 "$RANKSCOPE" report --json "twö logs"
holds stdout '.ranks == 10 and .job.logs == 2'
expect 0 "$RANKSCOPE" diff --json one/ "twö logs"
holds stdout '.counts[0] | .before == 2 and .after == 10'
expect 1 "$RANKSCOPE" darshan parse one
contains stderr "name one log"

"$BUILD/darshan_generate" wide.log 20000 4 --no-dxt
expect 1 "$RANKSCOPE" report --memory 20M wide.log
contains stderr "what --memory allows"
expect 0 "$RANKSCOPE" report --memory 20M --exclude-names input wide.log

me=$(id -un)
mkdir -p site/2025/{9/30,10/1,10/2}
cp old.darshan "site/2025/9/30/${me}_a_id11-5_9-30-1-1_1.darshan"
cp old.darshan "site/2025/9/30/${me}_a_id112-6_9-30-1-1_1.darshan"
cp job.log "site/2025/10/1/${me}_a_id112-7_10-1-1-1_1.darshan"
cp job.log "site/2025/10/2/${me}x_b_id11_id13-7_10-2-1-1_1.darshan"
expect 0 "$RANKSCOPE" report --json --job 11.server --log-root site
holds stdout '.ranks == 2'
DARSHAN_LOGPATH=site expect 0 "$RANKSCOPE" report --json --last
holds stdout '.ranks == 10 and .job.logs == 2'
expect 1 "$RANKSCOPE" report --job 1 --log-root site
contains stderr "no log of job 1"
expect 2 "$RANKSCOPE" report --job 11_3 --log-root site
expect 2 "$RANKSCOPE" report --last
contains stderr DARSHAN_LOGPATH

expect 0 "$RANKSCOPE" report --json --drishti --csv codes.csv job.log
holds stdout '.drishti | index("P05")'
equal "$(cut -d, -f1,2,7,33 codes.csv | head -n 1)" $'JOB,S01,P05,M10\r'
equal "$(cut -d, -f2,7 codes.csv | tail -n 1)" False,True
printf '\xef\xbb\xbf{"small":\r\n {"requests_absolute": 1e9}}\r\n\r\n' >limits.json
expect 0 "$RANKSCOPE" report --json --drishti --config limits.json job.log
holds stdout '.drishti | index("P05") | not'
for wrong in '{"small": {"requests": 2}}' '{"small": {"typo": 1}}' '{"small": 1}' '{} {}' '{' ''; do
    echo "$wrong" >limits.json
    expect 1 "$RANKSCOPE" report --drishti --config limits.json --csv none.csv job.log
    contains stderr limits.json
    [ ! -e none.csv ]
done
expect 2 "$RANKSCOPE" report --drishti --csv job.log job.log
cmp job.log "néw run.darshan"

head -c 1700 job.log >cut.log
expect 3 "$RANKSCOPE" report --json cut.log
holds stdout '(.complete or .verdict.negligible) | not'
expect 2 "$RANKSCOPE" diff job.log job.log job.log
expect 0 "$RANKSCOPE" diff job.log job.log --fail-over 0 --html diff.html
contains diff.html "is the same"
