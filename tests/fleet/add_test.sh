#!/usr/bin/env bash
# labels: threads
# What `fleet add` takes, skips, lists and refuses.
# shellcheck source=tests/fleet/lib.sh
source "$(dirname "$0")/lib.sh"
"$BUILD/fleet_generate" logs 300
first=$(echo logs/2025/1/1/*.darshan)

add 0 a.db logs --workers 4
holds stdout '.added == 300 and .known == 0 and .complete'
equal "$(stat -c %a a.db)" 600
add 0 one.db logs --workers 1
same_stores a.db one.db
add 0 a.db "$PWD/logs/" logs/2025/../2025/1/1
holds stdout '.added == 0 and .known == 301'
same_stores a.db one.db
add 0 twice.db logs/2025/1/1 "$first"
holds stdout '.added == 1 and .known == 1'

# Copies, bad logs, other files, loops and pipes stop nothing.
mkdir -p "odd é/.snapshot"
cp "$first" "odd é/copy.DARSHAN"
cp "$first" "odd é/.snapshot/"
echo text | tee "odd é/notes.txt" >"odd é/text.darshan"
: >"odd é/empty.darshan"
mkfifo "odd é/pipe.darshan"
ln -s . "odd é/loop"
head -c -20 "$first" >"odd é/cut.darshan"
add 3 a.db "odd é"
holds stdout '[.added, .damaged, .copies, .bad, .other_files, .complete] == [1, 1, 1, 3, 1, false]'
for name in text empty pipe cut; do contains stderr "odd é/$name.darshan: "; done
add 0 a.db "odd é/text.darshan" "odd é/cut.darshan"
holds stdout '.known == 2'
report a.db
holds stdout '.totals.logs == 301 and .bad_logs == 3 and .damaged_logs == 1 and (.problems | length) == 4'

# A changed log replaces its rows, and forgetting logs keeps the running sums right.
"$BUILD/fleet_generate" new 1 777
cp new/2025/1/1/* "odd é/cut.darshan"
add 0 a.db "odd é/cut.darshan"
equal "$(ask a.db 'SELECT count(*), sum(job_id = 1777), sum(partial) FROM jobs')" "301|1|0"
ask a.db "DELETE FROM logs WHERE log <= 100"
equal "$(ask a.db "SELECT count(*) FROM logs WHERE state = 'copy'")" 0
equal "$(ask a.db 'SELECT count(*), sum(total_jobs), sum(bytes_read), sum(writes) FROM file_totals')" \
    "$(ask a.db 'SELECT count(DISTINCT file || module), count(*), sum(bytes_read), sum(writes) FROM job_files')"
equal "$(ask a.db 'SELECT min(log) FROM (SELECT log FROM jobs UNION SELECT log FROM findings
    UNION SELECT log FROM job_files UNION SELECT log FROM job_modules)')" 101

printf '\xef\xbb\xbf%s\r\n\r\nnew' "$first" >list.txt
add 0 listed.db --paths-from list.txt
holds stdout '.added == 2'
tr -d '\n' <list.txt | add 0 piped.db --paths-from -
same_stores listed.db piped.db

add 0 few.db "$first" --most-files 1
equal "$(ask few.db 'SELECT file LIKE "%part0.dat", files_left_out > 1 FROM job_files, jobs')" "1|1"
add 0 ruled.db logs/2025/1 --exclude-names part0
equal "$(ask ruled.db 'SELECT count(*) FROM findings')" 0
add 2 ruled.db logs
contains stderr "added with --exclude-names 'part0'"

# Root reads everything unless it gives up that right.
plainly=()
[ "$(id -u)" != 0 ] || plainly=(setpriv --bounding-set "-dac_override,-dac_read_search")
chmod 0 logs/2025/2 "$first"
expect 0 "${plainly[@]}" "$RANKSCOPE" fleet add closed.db logs
chmod u+rwx logs/2025/2 "$first"
grep -q 'may not read  *1 log and 1 folder$' stdout || fail "no count: $(cat stdout)"
equal "$(cat stderr)" ""
add 0 closed.db logs
holds stdout '.added > 1 and .added + .known == 300'
chmod a-w closed.db
expect 0 "${plainly[@]}" "$RANKSCOPE" fleet report closed.db
expect 1 "${plainly[@]}" "$RANKSCOPE" fleet add closed.db new
contains stderr "write access"

# refuses STORE TEXT
refuses() {
    cp "$1" before
    add 1 "$1" logs
    contains stderr "$1: $2"
    expect 1 "$RANKSCOPE" fleet report "$1"
    contains stderr "$1: $2"
    cmp "$1" before
}
ask foreign.db 'CREATE TABLE jobs (x)'
refuses foreign.db "is not a fleet store"
refuses list.txt "is not a fleet store"
echo >byte.txt
refuses byte.txt "is not a fleet store"
head -c 20000 one.db >cut.db
refuses cut.db "the store is damaged"
ask one.db 'PRAGMA user_version = 3'
refuses one.db "has schema version 3"
add 1 logs new
add 2 "$first" logs
add 2 none.db
add 1 none.db missing
expect 1 "$RANKSCOPE" fleet report none.db
[ ! -e none.db ] || fail "a store was left"
add 0 :memory: new
[ -s :memory: ] || fail "the name was interpreted"
