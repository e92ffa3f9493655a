#!/usr/bin/env bash
# A store of the first release is migrated, and its logs are judged anew in place.
# shellcheck source=tests/fleet/lib.sh
source "$(dirname "$0")/lib.sh"

"$BUILD/fleet_generate" logs 30
add 0 new.db logs
tables() {
    ask "$1" 'SELECT * FROM jobs; SELECT * FROM findings; SELECT * FROM job_files; SELECT * FROM file_totals'
}

# The released file's schema, with these logs under verdicts that no longer hold.
cp "$SOURCE/tests/data/fleet/version-1.db" first.db
ask first.db "DELETE FROM logs; ATTACH 'new.db' AS new;
    INSERT INTO logs SELECT * FROM new.logs; INSERT INTO job_modules SELECT * FROM new.job_modules;
    INSERT INTO job_files SELECT * FROM new.job_files; INSERT INTO file_totals SELECT * FROM new.file_totals;
    INSERT INTO jobs SELECT log, job_id, uid, program, processes, start_time, run_seconds, 7, 7, bytes_read,
        bytes_written, file_system, 'imbalance', 0, partial, files_left_out FROM new.jobs;
    INSERT INTO findings SELECT 'imbalance', log, 'high', 7, 7 FROM new.jobs;
    CREATE TABLE notes AS SELECT log, path FROM logs"

cp first.db a.db
report a.db
holds stdout '.outdated_logs == 30 and any(.findings[]; .id == "outdated_logs")'
cmp a.db first.db

add 0 a.db --rejudge
holds stdout '.rejudged == 30 and .added == 0 and .outdated == 0'
equal "$(ask a.db 'PRAGMA user_version; SELECT count(*) FROM notes JOIN logs USING (log, path)')" $'2\n30'
same_output 'tables a.db' 'tables new.db'
add 0 a.db logs --rejudge
holds stdout '.rejudged == 0 and .known == 30'

# The nightly command does the same for the logs that it meets.
cp first.db b.db
add 0 b.db logs
holds stdout '.rejudged == 30 and .added == 0'
same_output 'tables b.db' 'tables new.db'

# A full disk stops it at any point without harm, and the next run ends the work.
for part in 10 50 90; do
    cp first.db full.db
    expect 1 prlimit --fsize=$(($(stat -c %s first.db) * part / 100)) "$RANKSCOPE" fleet add full.db --rejudge
    equal "$(ask full.db 'PRAGMA integrity_check; SELECT count(*) FROM jobs')" $'ok\n30'
    add 0 full.db --rejudge
    same_output 'tables full.db' 'tables new.db'
done

# A log that is gone keeps its verdict, until it turns up elsewhere.
mv "$(ask first.db 'SELECT path FROM logs WHERE log = 5')" moved.darshan
cp first.db c.db
add 0 c.db --rejudge
holds stdout '.rejudged == 29 and .outdated == 1 and .bad == 0'
equal "$(ask c.db 'SELECT io_seconds, rules FROM jobs WHERE log = 5')" '7.0|1'
add 0 c.db moved.darshan
holds stdout '.rejudged == 1 and .copies == 1 and .outdated == 0'
same_output 'tables c.db' 'tables new.db'

expect 1 "$RANKSCOPE" fleet add missing.db --rejudge
[ ! -e missing.db ] || fail "a store was made"
